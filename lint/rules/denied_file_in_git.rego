# METADATA
# title: denied-file-in-git
# description: A denied file is tracked by git, so the command can still read it from the repository's history.
# custom:
#   why: git show prints the file from history; also, git diff and git add -A fail because they cannot read the file
#   hint: >-
#     replace the secret and untrack the file with git rm --cached, or deny ".git" too;
#     if it is no secret, add it to deny_except, or to secrets_except in the secrets preset
#   needs: [repositories.denied]
#   given: [.env, .git/index]
#   flagged: |
#     read_only = ["."]
#     deny      = [".env"]
#   better: |
#     read_only = ["."]
#     deny      = [".env", ".git"]
package cordonc.rules.denied_file_in_git

warn contains {"msg": sprintf("git's history still contains what is denied here: %s", [listed(paths)]), "at": at} if {
	some repository in input.repositories
	some at in {file.by.at | some file in repository.denied}
	paths := [file.path | some file in repository.denied; file.by.at == at]
}

listed(paths) := concat(", ", paths) if count(paths) <= 3

else := sprintf("%s and more", [concat(", ", array.slice(paths, 0, 3))])
