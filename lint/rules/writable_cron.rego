# METADATA
# title: writable-cron
# description: The command can add or change scheduled jobs, such as cron jobs.
# custom:
#   why: cron runs them outside the sandbox, often as root
#   hint: grant something narrower, or add these paths to deny_write
#   needs: [watched.writable-cron.paths.writable]
#   paths: [
#     /etc/crontab, /etc/anacrontab, /etc/cron.d/, /etc/cron.hourly/, /etc/cron.daily/, /etc/cron.weekly/,
#     /etc/cron.monthly/, /var/spool/cron/, /var/spool/at/, /var/at/
#   ]
#   flagged: |
#     read_write = ["/var/spool"]
#   better: |
#     read_write = ["/var/spool/myapp"]
package cordonc.rules.writable_cron

warn contains {
	"msg": sprintf("write access to %q includes scheduled jobs: %s", [found.grant.written, concat(", ", array.slice(paths, 0, 3))]),
	"at": found.grant.at,
} if {
	some found in input.watched["writable-cron"]
	not found.grant.holds_home
	paths := [item.path | some item in found.paths; item.writable]
	paths != []
}
