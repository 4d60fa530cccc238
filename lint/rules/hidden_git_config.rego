# METADATA
# title: hidden-git-config
# description: The command can make git commits, but cannot read a hook or file that the repository's configuration refers to.
# custom:
#   why: git skips the file without a warning, so a commit in the sandbox can differ from one made outside
#   hint: if the file is yours and contains no secret, let the command read it
#   needs: [repositories.hidden]
#   given: [".git/config=[core] hooksPath = tools/hooks", tools/hooks/pre-commit]
#   flagged: |
#     read_write = ["."]
#     deny       = ["tools"]
#   better: |
#     read_write = ["."]
#     deny_write = ["tools", ".git/hooks", ".git/config"]
package cordonc.rules.hidden_git_config

warn contains {
	"msg": sprintf("git in %q will run without %s", [repository.grant.written, concat(", ", array.slice(repository.hidden, 0, 3))]),
	"at": repository.grant.at,
} if {
	some repository in input.repositories
}
