package bench

import (
	"fmt"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// BenchmarkEndpoint is BenchmarkProxy over HTTPS, through an endpoint that adds a credential and so searches each response.
func BenchmarkEndpoint(b *testing.B) {
	testenv.Tool(b, "curl")
	port, company := testenv.TLSServer(b, sendSize())
	dir := testenv.Dir(b)
	writeTo(b, dir, "policy.hcl", fmt.Sprintf("endpoint \"localhost:%d\" {\ntls = true\nallow = [\"GET /**\"]\ncredential \"TOKEN\" {}\n}\n", port))
	b.Setenv("TOKEN", "dummy-token-0123456789-0123456789-012345")
	b.Setenv("CURL_CA_BUNDLE", company)
	for _, work := range []struct{ name, version, size string }{
		{"one", "--http2", "1000"},
		{"download/http1", "--http1.1", "1000000000"},
		{"download/http2", "--http2", "1000000000"},
		{"small/http1", "--http1.1", "1000&n=[1-5000]"},
		{"small/http2", "--http2", "1000&n=[1-5000]"},
	} {
		b.Run(work.name, func(b *testing.B) {
			curl := []string{"curl", "--silent", "--show-error", "--fail", "--fail-early", "--noproxy", "*", work.version,
				fmt.Sprintf("https://localhost:%d/?size=%s", port, work.size)}
			race(b, dir, sandboxed(b, "cordonc", "policy.hcl", curl...), contender{name: "direct", args: curl})
		})
	}
}
