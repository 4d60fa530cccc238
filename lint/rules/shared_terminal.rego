# METADATA
# title: shared-terminal
# description: The policy sets new_session = false, so the command shares your terminal session.
# custom:
#   why: unless a syscall filter stops it, the command can type into your terminal, and your shell then runs what it typed
#   hint: 'remove the line: cordonc run gives the command a terminal of its own'
#   needs: [new_session.at]
#   flagged: |
#     new_session = false
#   better: |
#     new_session = true
package cordonc.rules.shared_terminal

warn contains {"msg": "new_session = false leaves the command in the caller's terminal session", "at": input.new_session.at} if {
	input.new_session.value == false
}
