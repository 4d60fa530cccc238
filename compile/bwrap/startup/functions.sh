# The system's own tools come first: the caller's PATH may start in a directory that the command can write.
cordonc_tools=/usr/bin:/bin:/run/current-system/sw/bin:${PATH-}
cordonc_has() { [ -e "$1" ] && [ ! -L "$1" ]; }
cordonc_lacks() {
  [ ! -e "$1" ] && [ ! -L "$1" ] || return
  until [ -e "$1/" ] || [ -e "$1" ] || [ -L "$1" ]; do set -- "${1%/*}"; done
  [ ! -L "$1" ] && [ -x "$1/" ]
}
# cordonc_real sets cordonc_path to a directory's path without links.
cordonc_real() { cordonc_path=$(cd -P "$1" 2>/dev/null && printf %s. "$PWD") && cordonc_path=${cordonc_path%.} && cordonc_path=${cordonc_path%/}; }

# cordonc_self is this file, which the command must not change.
cd -P . 2>/dev/null && cordonc_cwd=$PWD || cordonc_cwd=/
case $0 in /*) cordonc_self=$0 ;; *) cordonc_self=${cordonc_cwd%/}/${0#./} ;; esac
if [ -f "$cordonc_self" ]; then
  while [ -L "$cordonc_self" ]; do
    cordonc_path=$(PATH=$cordonc_tools readlink -n "$cordonc_self" && echo .) || cordonc_fail "cannot read the link $cordonc_self"
    case $cordonc_path in /*) cordonc_self=${cordonc_path%.} ;; *) cordonc_self=${cordonc_self%/*}/${cordonc_path%.} ;; esac
  done
  if [ "${cordonc_self%/*}" != "$cordonc_cwd" ]; then
    cordonc_real "${cordonc_self%/*}/" && cordonc_self=$cordonc_path/${cordonc_self##*/} || cordonc_self=
  fi
else
  cordonc_self=
fi

cordonc_find_home() {
  case ${HOME-} in /*) cordonc_home=${HOME%/} ;; *) cordonc_home= ;; esac
  [ -n "$cordonc_home" ] || cordonc_fail 'HOME must be the absolute path of a directory other than /'
}

# The project is the directory in which this script has the place $1. Nothing is searched for, so no
# file that a command makes can move it. $2 is a file of the project, and only catches a script that has strayed.
cordonc_find_project() {
  cordonc_project=${cordonc_self%/*}
  case $cordonc_project in ?*"$1") cordonc_project=${cordonc_project%"$1"} ;; *) cordonc_project= ;; esac
  [ -n "$cordonc_project" ] && { [ -e "$cordonc_project$2" ] || [ -e "$cordonc_project/.git" ]; } ||
    cordonc_fail "this script must lie in PROJECT$1/, where PROJECT has ${2#/}; move it there, or build it again with -o"
  cordonc_real "${HOME:-/}" || cordonc_path=
  case $cordonc_path/ in "$cordonc_project"/*) cordonc_fail "$cordonc_project contains the home directory, and cannot be a project" ;; esac
  case $cordonc_project/ in /tmp/ | /run/ | */@cordonc-cache/*) cordonc_fail "$cordonc_project cannot be a project" ;; esac
}

# The protections of the git preset are those of an ordinary checkout at $1, with the policy in $2.
cordonc_check_git() {
  cordonc_remedy='which needs protections that only cordonc can work out; use cordonc run, or build the script here without --portable'
  [ -e "$1/.git" ] || [ -L "$1/.git" ] || cordonc_fail "$1 is not a git checkout, $cordonc_remedy"
  [ -d "$1/.git" ] && [ ! -L "$1/.git" ] && [ ! -e "$1/.git/commondir" ] ||
    cordonc_fail "$1 is a linked worktree or a submodule, $cordonc_remedy"
  for cordonc_path in "$1"/.git/modules/* "$1"/.git/modules/.[!.]*; do
    [ ! -e "$cordonc_path" ] || cordonc_fail "$1 has submodules, $cordonc_remedy"
  done
  for cordonc_path in "$1"/.git/worktrees/*/gitdir; do
    [ -f "$cordonc_path" ] || continue
    IFS= read -r cordonc_line <"$cordonc_path" || :
    case $cordonc_line in "$1"/* | [!/]*) cordonc_fail "$1 has a linked worktree inside it, $cordonc_remedy" ;; esac
  done
  cordonc_path=$2
  while case $cordonc_path in "$1"/*) ;; *) false ;; esac; do
    [ ! -e "$cordonc_path/.git" ] || cordonc_fail "$cordonc_path is a repository inside another, $cordonc_remedy"
    cordonc_path=${cordonc_path%/*}
  done
  set -- "$1/.git/config" "$1/.git/config.worktree" "${XDG_CONFIG_HOME:-${HOME-}/.config}/git/config" "${GIT_CONFIG_GLOBAL-}" "${GIT_CONFIG_SYSTEM-}" \
    /usr/local/etc/gitconfig /etc/gitconfig "${HOME-}/.gitconfig"
  for cordonc_path; do
    [ -f "$cordonc_path" ] || continue
    # The sandbox is shown these two whole.
    case $cordonc_path in /etc/gitconfig | "${HOME-}/.gitconfig") cordonc_set=1 ;; *) cordonc_set=0 ;; esac
    cordonc_line=$(PATH=$cordonc_tools LC_ALL=C awk -v shown=$cordonc_set '
      { line = tolower($0) }
      line ~ /^[ \t]*[#;]/ { next }
      line ~ /hookspath[ \t]*=/ { print "sets core.hooksPath"; exit }
      line ~ /templatedir[ \t]*=/ { print "sets init.templateDir"; exit }
      line ~ /fsmonitor[ \t]*=/ && line ~ "[/\\\\]" { print "sets core.fsmonitor"; exit }
      line ~ /\[[ \t]*include/ { print "includes other files"; exit }
      shown && (line ~ /(extraheader|token|pass|password|secret|apikey)[ \t]*=/ && line !~ /askpass[ \t]*=/ ||
        line ~ "://[^/]*@" && line !~ "ssh://[^/:]*@" || line ~ /gh[opsur]_|github_pat_|glpat-/) { print "may contain a credential"; exit }
    ' <"$cordonc_path") || cordonc_fail "cannot read $cordonc_path"
    [ -z "$cordonc_line" ] || cordonc_fail "$cordonc_path $cordonc_line, $cordonc_remedy"
  done
}

# cordonc_plan finds what its entries match now, and prints the mounts.
cordonc_plan() {
  [ -z "$cordonc_self" ] || set -- "$@" deny_write:policy "$cordonc_self" ''
  export PATH="$cordonc_tools" LC_ALL=C
  exec awk -- "$cordonc_planner" "$0" "$cordonc_cwd" "$@" </dev/null
}
