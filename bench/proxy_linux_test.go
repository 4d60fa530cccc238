package bench

import (
	"crypto/rand"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os/exec"
	"slices"
	"strconv"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// sendSize answers with ?size= bytes, as random as those of an archive.
func sendSize() http.HandlerFunc {
	chunk := make([]byte, 1<<20)
	_, _ = rand.Read(chunk)
	return func(w http.ResponseWriter, r *http.Request) {
		size, _ := strconv.Atoi(r.FormValue("size"))
		w.Header().Set("Content-Length", strconv.Itoa(size))
		for ; size > 0; size -= len(chunk) {
			_, _ = w.Write(chunk[:min(size, len(chunk))])
		}
	}
}

// origin starts a server of sendSize on the loopback. It returns the
// server's address, and a directory with settings that allow it, for cordonc and for srt.
func origin(b *testing.B) (address, dir string) {
	server := httptest.NewServer(sendSize())
	b.Cleanup(server.Close)
	address, dir = server.Listener.Addr().String(), testenv.Dir(b)
	writeTo(b, dir, "policy.hcl", fmt.Sprintf("allow_hosts = [%q]", address))
	writeTo(b, dir, "srt.json", fmt.Sprintf(`{
		"network": {"allowedDomains": [%q], "deniedDomains": []},
		"filesystem": {"denyRead": [], "allowWrite": [], "denyWrite": []}}`, address))
	return address, dir
}

// BenchmarkProxy times whole runs of curl, start-up included: one shows how much that is.
func BenchmarkProxy(b *testing.B) {
	testenv.Tool(b, "curl")
	address, dir := origin(b)
	url := "http://" + address + "/?size="
	const large, many = "1000000000", "1000&n=[1-5000]"
	for _, work := range []struct {
		name string
		args []string
	}{
		{"one", []string{url + "1000"}},
		{"download/tunnel", []string{"--proxytunnel", url + large}},
		{"download/plain", []string{url + large}},
		{"small/plain", []string{url + many}},
		{"small/one-tunnel", []string{"--proxytunnel", url + many}},
		{"small/tunnel-each", []string{"--proxytunnel", "--header", "Connection: close", url + many}},
	} {
		b.Run(work.name, func(b *testing.B) {
			curl := func(bypass string) []string {
				return slices.Concat([]string{"curl", "--silent", "--show-error", "--fail", "--fail-early", "--noproxy", bypass}, work.args)
			}
			contenders := []contender{sandboxed(b, "cordonc", "policy.hcl", curl("")...), {name: "direct", args: curl("*")}}
			if srt, err := exec.LookPath("srt"); err == nil {
				contenders = append(contenders, contender{name: "srt", args: append([]string{srt, "--settings", "srt.json", "--"}, curl("")...)})
			}
			race(b, dir, contenders...)
		})
	}
}

// BenchmarkProxyHeldOpen is for its peak memory, with 1,000 tunnels open at once.
func BenchmarkProxyHeldOpen(b *testing.B) {
	address, dir := origin(b)
	race(b, dir, sandboxed(b, "held", "policy.hcl", "bash", "-ec", `
		ulimit -n 2048
		for i in {1..1000}; do
			exec {fd}<>/dev/tcp/127.0.0.1/${http_proxy##*:}
			printf 'CONNECT %s HTTP/1.1\r\n\r\n' $0 >&$fd
			read -u $fd _ status _
			[ $status = 200 ]
		done`, address))
}
