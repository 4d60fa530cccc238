# METADATA
# title: credential-in-git-config
# description: The command can read a git repository's configuration file, which contains a password or token.
# custom:
#   why: the command can copy the secret; no preset hides the file, because git cannot work without it
#   hint: 'move the secret to a credential helper; in GitHub Actions, check out with persist-credentials: false'
#   needs: [repositories.credential]
#   given: [".git/config=[http] extraHeader = Authorization: dummy"]
#   flagged: |
#     read_only = ["."]
#   better: |
#     read_only = ["."]
#     deny      = [".git/config"]
package cordonc.rules.credential_in_git_config

warn contains {
	"msg": sprintf("the git configuration of %q contains a credential: %s", [repository.grant.written, repository.credential]),
	"at": repository.grant.at,
} if {
	some repository in input.repositories
}
