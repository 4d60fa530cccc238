package sbpl

import (
	"fmt"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/enforce"
	"github.com/cordonc/cordonc/internal/policy/hostmatch"
	"github.com/cordonc/cordonc/policy"
)

// closed denies by name what (deny default) leaves open.
const closed = `(deny default)
(deny process-info* file-map-executable file-link file-clone iokit-get-properties nvram* system-privilege)
(deny mach-lookup (xpc-service-name-prefix ""))
`

const processes = `(allow process-fork)
(allow signal process-info* (target self) (target same-sandbox))
(allow system-socket (socket-domain AF_UNIX))
(allow sysctl-read
  (sysctl-name-prefix "hw.")
  (sysctl-name-prefix "machdep.cpu.")
  (sysctl-name-prefix "kern.os")
  (sysctl-name-prefix "kern.sysv.sem") ; Python's process pools
  (sysctl-name "kern.argmax")
  (sysctl-name "kern.hostname")
  (sysctl-name "kern.maxfilesperproc")
  (sysctl-name "kern.maxproc")
  (sysctl-name "kern.secure_kernel")
  (sysctl-name "kern.usrstack64")
  (sysctl-name "kern.version")
  (sysctl-name "sysctl.proc_cputype")
  (sysctl-name "vm.loadavg"))
`

// The dynamic loader aborts unless it can list the root.
const devices = `(allow file-read* (literal "/") (literal "/dev/random") (literal "/dev/urandom"))
(allow file-read-metadata (literal "/dev") (literal "/dev/stdin") (literal "/dev/stdout") (literal "/dev/stderr"))
(allow file-read* (subpath "/dev/fd"))
(allow file-write-data (subpath "/dev/fd"))
`

// Other terminals take ioctls and stat but cannot be opened, so only an inherited one is reached.
const terminals = `(allow pseudo-tty)
(allow file-ioctl (literal "/dev/tty") (literal "/dev/ptmx") (regex "^/dev/ttys[0-9]+$"))
(allow file-read-metadata (regex "^/dev/ttys[0-9]+$"))
(allow file-read* file-write-data
  (require-all (regex "^/dev/ttys[0-9]+$") (extension "com.apple.sandbox.pty")))
`

const baseline = `(allow file-read-metadata
  (literal "/etc") (literal "/tmp") (literal "/var") (literal "/private") (literal "/private/var"))
(allow file-map-executable (subpath "/private/var/db/oah")) ; Rosetta's translations
(allow ipc-posix-sem (ipc-posix-name-prefix "/mp-")) ; Python's multiprocessing
(allow mach-lookup
  (global-name "com.apple.system.opendirectoryd.libinfo") ; user names
  (global-name "com.apple.oahd")) ; Rosetta
`

// A filter on the local end of an outbound connection would match every one, and
// a rule without a filter would open every Unix socket.
const internet = `(allow network-outbound (remote ip "*:*") (control-name "com.apple.netsrc"))
(allow network-bind network-inbound (local ip "*:*"))
(allow system-socket
  (socket-domain AF_INET) (socket-domain AF_INET6) (socket-domain AF_ROUTE)
  (require-all (socket-domain AF_SYSTEM) (socket-protocol 2)))
(allow sysctl-read (sysctl-name-prefix "net.routetable"))
(allow mach-lookup
  (global-name "com.apple.dnssd.service")
  (global-name "com.apple.SystemConfiguration.DNSConfiguration")
  (global-name "com.apple.SystemConfiguration.configd")
  (global-name "com.apple.trustd.agent")) ; verifies certificates
`

const resolverSocket = "/private/var/run/mDNSResponder"

// TIOCSTI is given by number because some releases lack the symbol.
const neverAllowed = `(deny file-ioctl (ioctl-command 2147578994)) ; TIOCSTI types into the caller's terminal
(deny system-fcntl (fcntl-command 80 110)) ; these change a file through a read-only descriptor
`

// system writes what a program needs in order to start, apart from its files.
func (c *compiler) system() {
	c.section("Nothing is allowed unless a later rule says so.")
	c.text(closed)
	c.section("Processes see and signal only each other.")
	c.text(processes)
	c.section("The standard devices, and terminals.")
	c.text(devices)
	c.allow("file-read* file-write-data", c.unprotected("/dev/null", "/dev/zero", "/dev/tty", "/dev/ptmx")...)
	c.text(terminals)
	if c.Baseline {
		c.section("The baseline's services.")
		c.text(baseline)
	}
	var services []form
	for _, service := range c.MachServices {
		services = append(services, c.filter("global-name", service.Text, service.At))
	}
	c.section("mach_services")
	c.allow("mach-lookup", services...)
}

// network opens name lookup and certificate checks only with the rest, since both can carry data out.
func (c *compiler) network() {
	if !c.AllowNetwork {
		c.ports()
		return
	}
	c.section("allow_network (" + c.Policy.AllowNetwork.At.Brief() + ")")
	c.text(internet)
	c.allow("network-outbound file-read-metadata", c.unprotected(resolverSocket)...)
}

// ports enforces the network's entries that need no proxy.
func (c *compiler) ports() {
	var outbound, inbound, published []form
	for _, port := range c.Network.LoopbackPorts {
		// A filter cannot tell the two loopback addresses apart, so a deny of either closes the port. An endpoint is reached only through the proxy.
		if to := hostmatch.Localhost(port.Number); c.Network.Deny.DenyingAny(to) == nil && c.Network.EndpointCovering(to) == nil {
			outbound = append(outbound, loopbackPort("remote", port))
		}
	}
	for _, port := range c.Network.ListenPorts {
		if c.Network.Publishes(port.Number) {
			published = append(published, form{head: fmt.Sprintf(`local tcp "*:%d"`, port.Number), at: port.At})
			continue
		}
		inbound = append(inbound, loopbackPort("local", port))
		c.diags.Add(enforce.ListenBeyondLoopback.At(port.At, "port %d could be reached from other machines", port.Number))
	}
	c.section("loopback_ports")
	c.allow("network-outbound", outbound...)
	c.section("listen_ports")
	c.allow("network-bind network-inbound", inbound...)
	c.section("publish_ports")
	c.allow("network-bind network-inbound", published...)
}

func loopbackPort(end string, port policy.Port) form {
	return form{head: fmt.Sprintf(`%s tcp "localhost:%d"`, end, port.Number), at: port.At}
}

func (c *compiler) finalDenials() {
	c.section("Never allowed.")
	c.text(neverAllowed)
}

// unprotected returns filters for those of the paths that no rule covers. It is
// for allows of specific operations, which the denies further down cannot undo.
func (c *compiler) unprotected(paths ...string) (filters []form) {
	for _, path := range paths {
		if c.Look(path).Rule == nil {
			filters = append(filters, c.literal(path, diag.Range{}))
		}
	}
	return filters
}
