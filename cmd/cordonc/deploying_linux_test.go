package main

import (
	"fmt"
	"io"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
)

// The engines run the page's commands in a guest, by internal/testenv/vm/testdata/deploy.sh.

func (p project) withServiceExample() project {
	for _, name := range []string{"policy.hcl", "server.py"} {
		p.files(name, p.read("examples/service/"+name))
	}
	return p.with("API_TOKEN=dummy-api-token")
}

// deployingCommands returns the commands under a heading of the page.
func (p project) deployingCommands(heading string) string {
	return regexp.MustCompile("(?s)## " + heading + "\n.*?```sh\n(.*?)```").FindStringSubmatch(p.read("docs/deploying.md"))[1]
}

func TestServiceExample(t *testing.T) {
	p := callersProject(t, "/usr/bin/python3").withServiceExample()
	api, ca := testenv.TLSServer(t, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprint(w, r.URL.Path, " authorized=", r.Header.Get("Authorization") == "Bearer dummy-api-token")
	}))
	p.outside(fmt.Sprintf(`sed -i 's/api.example.org:443" {/api.example.org" {\ntls = true/; s/api.example.org/localhost:%d/' policy.hcl server.py`, api))
	address := p.freeAddress()
	_, port, _ := strings.Cut(address, ":")
	p.with("SSL_CERT_FILE=" + ca).ready(strings.Fields(fmt.Sprintf("%s run policy.hcl --var port=%s -- /usr/bin/python3 server.py", p.path("cordonc"), port))...)
	for path, want := range map[string]string{"/Oslo": "/v1/forecast/Oslo authorized=true", "/Oslo/keys": "403"} {
		response, err := http.Get("http://" + address + path)
		p.must(err)
		page, err := io.ReadAll(response.Body)
		p.must(err)
		p.must(response.Body.Close())
		p.want(string(page), want)
	}
	p.want(p.outside("cat data/cities.log"), "Oslo")
}

// deploysServiceExample needs a project with a cluster.
func deploysServiceExample(p project) {
	p = p.in("service").withServiceExample()
	p.outside(p.deployingCommands("In Kubernetes"))
	p.want(p.outside("kubectl get pod forecast -o json"), `"name": "forecast-env"`, `"--wrapped"`)
}
