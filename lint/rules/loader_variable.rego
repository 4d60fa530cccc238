# METADATA
# title: loader-variable
# description: The policy passes or sets an environment variable that makes programs load extra code, such as LD_PRELOAD.
# custom:
#   why: every program in the sandbox runs code that the variable names
#   hint: leave it out; a search path can be set to a fixed value in env
#   needs: ["env.name=LD_*|DYLD_*|BASH_ENV", "pass_env.name=LD_*|DYLD_*|BASH_ENV|GCONV_PATH"]
#   flagged: |
#     pass_env = ["LD_PRELOAD"]
#   better: |
#     env = { LD_LIBRARY_PATH = "/opt/app/lib" }
package cordonc.rules.loader_variable

preloads := {"LD_PRELOAD", "LD_AUDIT", "DYLD_INSERT_LIBRARIES", "BASH_ENV"}

searches := {"LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH", "DYLD_FRAMEWORK_PATH", "GCONV_PATH", "LD_*", "DYLD_*"}

warn contains {"msg": sprintf("%s lets the caller's environment load code into every program", [entry.name]), "at": entry.at} if {
	some entry in input.pass_env
	true in {entry.name in preloads, entry.name in searches}
	not entry.unset_by
}

warn contains {"msg": sprintf("%s loads code into every program", [variable.name]), "at": variable.at} if {
	some variable in input.env
	variable.name in preloads
	variable.value != ""
	not variable.unset_by
}
