# METADATA
# title: dangerous-mach-service
# description: The command can use a macOS system service that acts outside the sandbox.
# custom:
#   why: the service is not sandboxed, and does what any client asks
#   hint: leave it out, unless the command cannot work without it
#   needs: [mach_services]
#   flagged: |
#     platform "darwin" {
#       mach_services = ["com.apple.SecurityServer"]
#     }
#   better: |
#     platform "darwin" {
#       mach_services = ["com.apple.trustd.agent"]
#     }
package cordonc.rules.dangerous_mach_service

powers := {
	"com.apple.SecurityServer": "opens the keychain",
	"com.apple.secd": "opens the keychain",
	"com.apple.security.agent": "opens the keychain",
	"com.apple.securityd": "opens the keychain",
	"com.apple.coreservices.appleevents": "drives other applications",
	"com.apple.coreservices.launchservicesd": "starts other applications",
	"com.apple.lsd.mapdb": "starts other applications",
	"com.apple.pasteboard.1": "reads the clipboard",
	"com.apple.windowserver.active": "reaches the screen",
}

warn contains {"msg": sprintf("%s %s", [service.name, powers[service.name]]), "at": service.at} if {
	some service in input.mach_services
}
