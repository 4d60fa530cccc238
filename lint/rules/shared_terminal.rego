# METADATA
# title: shared-terminal
# description: new_session is off.
# custom:
#   why: the command shares the caller's controlling terminal; unless a filter stops it, it can type commands there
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
