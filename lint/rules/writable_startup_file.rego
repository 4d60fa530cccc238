# METADATA
# title: writable-startup-file
# description: The command can change a file that a shell, editor, coding agent, build tool, git or ssh loads code or commands from.
# custom:
#   why: what the command adds there later runs outside the sandbox
#   hint: grant something narrower, or add these paths to deny_write
#   needs: [watched.writable-startup-file.paths.writable]
#   paths: [
#     ~/.bashrc, ~/.bash_profile, ~/.bash_login, ~/.bash_logout, ~/.bash_aliases, ~/.bashrc.d/,
#     ~/.profile, ~/.zshrc, ~/.zshenv, ~/.zprofile, ~/.zlogin, ~/.oh-my-zsh/, ~/.config/fish/,
#     ~/.config/nushell/, ~/.cargo/env, ~/.gitconfig, ~/.config/git/, ~/.ssh/authorized_keys,
#     ~/.ssh/config, ~/.ssh/rc, ~/.tmux.conf, ~/.config/tmux/, ~/.config/zsh/, ~/.config/kitty/, ~/.config/wezterm/,
#     ~/.config/alacritty/, ~/.config/ghostty/, ~/.config/starship.toml, ~/.config/gh/config.yml,
#     ~/.zlogout, ~/.kshrc, ~/.cshrc, ~/.tcshrc, ~/.config/powershell/, ~/.local/share/bash-completion/, ~/.fzf/,
#     ~/.pam_environment, ~/.config/hypr/, ~/.config/i3/, ~/.config/sway/,
#     ~/.local/share/gh/, ~/.hammerspoon/, /etc/profile, /etc/profile.d/, /etc/bash.bashrc, /etc/zsh/,
#     /etc/zshrc, /etc/environment, /etc/gitconfig, /etc/claude-code/
#   ]
#   tables: [user-config]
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
	paths := [item.path | some item in found.paths; item.writable; not is_checkout(item)]
	paths != []
}

# Coding agents keep checkouts of projects beside their settings.
is_checkout(item) if {
	item.part
	contains(item.source, "/worktrees/")
}
