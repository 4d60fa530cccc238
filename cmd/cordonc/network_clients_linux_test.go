package main

import (
	"fmt"
	"net"
	"net/http"
	"net/http/httptest"
	"testing"
)

// registry serves the directory of that name, and returns its port.
func (p project) registry() int {
	server := httptest.NewServer(http.FileServer(http.Dir(p.path("registry"))))
	p.Cleanup(server.Close)
	return server.Listener.Addr().(*net.TCPAddr).Port
}

// fetchesThroughProxy checks that a script which downloads from registry.localhost, a name that
// is never looked up, is refused by the proxy until the name is allowed.
func (p project) fetchesThroughProxy(flags string, port int, script string) {
	p.Helper()
	flags += fmt.Sprint(" --rw . --unset-env no_proxy --unset-env NO_PROXY --allow-host 127.0.0.1:", port)
	out, err := p.sandboxed(flags, script).CombinedOutput()
	if p.want(string(out), fmt.Sprintf(`allow_hosts = ["registry.localhost:%d"]`, port)); err == nil {
		p.Errorf("%s succeeded without its host", script)
	}
	p.inside(flags+" --allow-host registry.localhost", script+" 2>&1")
}

func TestGoUsesTheProxy(t *testing.T) {
	p := callersProject(t, "go")
	p.files("go.mod", "module app\n", "../registry/example.org/greet/@v/v1.0.0.info", `{"Version": "v1.0.0"}`,
		"../registry/example.org/greet/@v/v1.0.0.mod", "module example.org/greet\n")
	port := p.registry()
	const flags, query = "--use go --env GOSUMDB=off", "GOPROXY=http://%s:%d go list -m example.org/greet@v1.0.0"
	p.fetchesThroughProxy(flags, port, fmt.Sprintf(query, "registry.localhost", port))

	// Go never asks a proxy for localhost. Another directory has another cache.
	p.files("../second/go.mod", "module app\n")
	p.in("second").inside(fmt.Sprint(flags, " --rw . --allow-host localhost:", port), fmt.Sprintf(query, "localhost", port))
}

func TestCargoUsesTheProxy(t *testing.T) {
	p := callersProject(t, "cargo")
	p.files("Cargo.toml", "[package]\nname = 'app'\nversion = '0.1.0'\n[dependencies]\ngreet = { version = '1', registry = 'own' }\n", "src/lib.rs", "",
		"../registry/greet-1.0.0/Cargo.toml", "[package]\nname = 'greet'\nversion = '1.0.0'\n", "../registry/greet-1.0.0/src/lib.rs", "")
	port := p.registry()
	url := fmt.Sprint("http://registry.localhost:", port)
	sum := p.in("registry").outside("tar czf greet.crate greet-1.0.0; sha256sum greet.crate | cut -c-64")
	p.files("../registry/config.json", `{"dl": "`+url+`/{crate}.crate"}`,
		"../registry/gr/ee/greet", `{"name": "greet", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "`+sum+`"}`)
	p.fetchesThroughProxy("--use rust", port, "CARGO_REGISTRIES_OWN_INDEX=sparse+"+url+"/ cargo fetch")
	p.outside("ls ~/.cache/cordonc/*/cargo/registry/cache/*/greet-1.0.0.crate")
}
