# METADATA
# title: writable-startup-file
# description: A file from which a shell, an editor, git or ssh takes commands can be modified.
# custom:
#   why: what the command adds there later runs outside the sandbox
#   hint: grant something narrower, or add these paths to deny_write
#   needs: [watched.writable-startup-file.paths.writable]
#   paths: [
#     ~/.bashrc, ~/.bash_profile, ~/.bash_login, ~/.bash_logout, ~/.bash_aliases, ~/.bashrc.d/,
#     ~/.profile, ~/.zshrc, ~/.zshenv, ~/.zprofile, ~/.zlogin, ~/.oh-my-zsh/, ~/.config/fish/,
#     ~/.config/nushell/, ~/.cargo/env, ~/.gitconfig, ~/.config/git/, ~/.ssh/authorized_keys,
#     ~/.ssh/config, ~/.ssh/rc, ~/.vimrc, ~/.config/nvim/, ~/.tmux.conf, /etc/profile, /etc/profile.d/,
#     /etc/bash.bashrc, /etc/zsh/, /etc/zshrc
#   ]
#   flagged: |
#     read_write = ["~/.bashrc"]
#   better: |
#     read_only = ["~/.bashrc"]
package cordonc.rules.writable_startup_file

warn contains {
	"msg": sprintf("write access to %q includes start-up files: %s", [found.grant.written, concat(", ", array.slice(paths, 0, 3))]),
	"at": found.grant.at,
} if {
	some found in input.watched["writable-startup-file"]
	not found.grant.holds_home
	paths := [item.path | some item in found.paths; item.writable]
	paths != []
}
