package sensitive

import (
	"slices"
	"strings"
)

// Service returns what usually listens on a port and lets its clients control the machine, or "".
// If local is false, it leaves out what is commonly reached on another machine, with a login.
func Service(port uint16, local bool) string {
	switch port {
	case 2375, 2376, 4243:
		return "Docker's API"
	case 10250, 10255:
		return "the kubelet"
	case 9222, 9223:
		return "a browser's debugger"
	case 9229, 9230, 5858:
		return "the debugger of Node.js"
	}
	if !local {
		return ""
	}
	switch {
	case port >= 6000 && port < 6006: // Storybook and TensorBoard take 6006, and later displays are mostly virtual or forwarded.
		return "an X11 display"
	case port >= 5900 && port < 5910:
		return "a VNC desktop"
	}
	return localServices[port]
}

var localServices = map[uint16]string{
	22: "the SSH server", 23: "the Telnet server", 3389: "a remote desktop",
	5985: "WinRM", 5986: "WinRM", 9050: "Tor's proxy", 9051: "Tor's control port",
	2377: "Docker Swarm", 2379: "etcd", 2380: "etcd", 6443: "the Kubernetes API", 16443: "the Kubernetes API",
	4646: "Nomad", 8500: "Consul", 16509: "libvirt", 16514: "libvirt",
	2345: "Go's debugger", 5005: "Java's debugger", 1099: "Java's RMI registry", 5678: "Python's debugger",
	5037: "the Android debug bridge", 4369: "Erlang's port mapper", 7888: "Clojure's nREPL",
	4444: "a WebDriver server", 9515: "a WebDriver server", 4723: "Appium", 8888: "Jupyter",
}

// rentedDomains have names below them that anyone can get, though the public suffix list has only some of those, or none.
// An entry that starts with a dot stands for each domain below it too.
var rentedDomains = []string{
	".amazonaws.com", ".amazonaws.com.cn", ".on.aws", "aws.dev", "azure.com", ".cloudapp.azure.com", "azure.net", "windows.net",
	".core.windows.net", ".azurecontainerapps.io", "azurecr.io", "azurefd.net", "sharepoint.com", "google.com", "googleapis.com",
	"storage.googleapis.com", ".googleusercontent.com", ".run.app", ".cloudfunctions.net", ".appspot.com", "pkg.dev", ".aliyuncs.com",
	".myqcloud.com", "oraclecloud.com", ".oci.customer-oci.com", ".appdomain.cloud", ".digitaloceanspaces.com", ".linodeobjects.com",
	"linodeusercontent.com", ".backblazeb2.com", ".wasabisys.com", "cloudflarestorage.com", "r2.cloudflarestorage.com", "fastly.net",
	"github.dev", ".app.github.dev", "gitpod.io", "glitch.me", "repl.co", "replit.dev", "railway.app", "modal.run", "hf.space",
	"supabase.co", "webhook.office.com", "atlassian.net", "slack.com", "wordpress.com",
	// Tunnels, names for any address, and collectors of requests.
	".ngrok.io", ".ngrok.app", ".ngrok.dev", ".ngrok-free.app", ".ngrok-free.dev", "trycloudflare.com", "cfargotunnel.com",
	".devtunnels.ms", "ts.net", "loca.lt", "localtunnel.me", "serveo.net", "localhost.run", "lhr.life", ".pinggy.link", "pinggy.io",
	"pagekite.me", "tunnelmole.net", "zrok.io", ".nip.io", ".sslip.io", "traefik.me", ".pipedream.net", "beeceptor.com",
	"requestcatcher.com", "webhook.site", "oastify.com", "burpcollaborator.net", "interact.sh", "oast.fun", "oast.live", "oast.me",
	"oast.pro", "oast.site",
}

// IsRented reports whether anyone can get a name below a domain, beyond what the public suffix list says.
func IsRented(domain string) bool {
	return slices.ContainsFunc(rentedDomains, func(entry string) bool {
		return domain == strings.TrimPrefix(entry, ".") || entry[0] == '.' && strings.HasSuffix(domain, entry)
	})
}

var dropHosts = []string{
	"webhook.site", "pastebin.com", "paste.rs", "dpaste.com", "termbin.com", "transfer.sh", "file.io", "0x0.st", "catbox.moe",
	"ntfy.sh", "bore.pub", "api.telegram.org", "script.google.com", "hooks.slack.com", "discord.com", "discordapp.com", "gofile.io",
	"paste.ee", "hastebin.com", "temp.sh", "tmpfiles.org",
}

// TakesUploads reports whether a host exists to take data that anyone can then collect.
func TakesUploads(host string) bool {
	// Without a bucket in front, a name of S3 serves every bucket of its region.
	everyBucket := strings.HasSuffix(host, ".amazonaws.com") && (strings.HasPrefix(host, "s3.") || strings.HasPrefix(host, "s3-") && strings.Count(host, ".") == 2)
	return everyBucket || slices.ContainsFunc(dropHosts, func(entry string) bool { return strings.HasSuffix("."+host, "."+entry) })
}
