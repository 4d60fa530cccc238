package main

import (
	"fmt"
	"net/http"
	"net/http/cgi"
	"os"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/internal/sandbox/trust"
	"github.com/cordonc/cordonc/internal/testenv"
)

const endpointToken = "dummy-token-0123456789"

// behindEndpoint starts an HTTPS server that takes only the token, and writes a policy.hcl with an endpoint for it.
// It returns the project with the token and the server's CA in its environment, and the server's URL.
func (p project) behindEndpoint(body string, handler http.Handler) (project, string) {
	port, company := testenv.TLSServer(p.T, http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if _, password, _ := r.BasicAuth(); password != endpointToken && r.Header.Get("Authorization") != "Bearer "+endpointToken {
			http.Error(w, "no token", http.StatusUnauthorized)
			return
		}
		handler.ServeHTTP(w, r)
	}))
	p.files("policy.hcl", fmt.Sprintf("read_write = [\".\"]\nendpoint \"localhost:%d\" {\ntls = true\n%s\n}\n", port, body))
	return p.with("TOKEN="+endpointToken, "SSL_CERT_FILE="+company), fmt.Sprint("https://localhost:", port)
}

func TestGitFetchesWherePushIsRefused(t *testing.T) {
	eachProject(t, []string{"git"}, func(p project) {
		p.outside(`cd ..; git init -q lib; git -C lib -c user.name=a -c user.email=a@example.org commit -q --allow-empty -m first
			git clone -q --bare lib lib.git; git -C lib.git config http.receivepack true; printf '[safe]\ndirectory = *\n' >gitconfig`)
		const rules = `
			allow = ["GET /lib.git/info/refs", "POST /lib.git/git-upload-pack"%s]
			credential "TOKEN" { format = "Basic x-access-token:%%s" }`
		backend := &cgi.Handler{Path: testenv.Tool(p.T, "git"), Args: []string{"http-backend"},
			Env: []string{"GIT_PROJECT_ROOT=" + p.path(""), "GIT_HTTP_EXPORT_ALL=1", "GIT_CONFIG_GLOBAL=" + p.path("gitconfig")}}
		p, url := p.behindEndpoint(fmt.Sprintf(rules, ""), backend)
		const hint = `"POST /lib.git/git-receive-pack"`
		work := "rm -rf lib; git clone -q " + url + "/lib.git; git -C lib log --format=%s; "
		p.want(p.warned("policy.hcl --backend bwrap", work+"! git -C lib push origin HEAD:new"), "first", "403", "warning: refused the request POST", hint)
		p.want(p.warned("policy.hcl --backend landlock --report", work+"! git -C lib push origin HEAD:new"), "first", "cordonc: refused\n", hint)
		p.outside("! git -C ../lib.git rev-parse -q --verify new")

		p, url = p.behindEndpoint(fmt.Sprintf(rules, ", "+hint), backend)
		p.inside("policy.hcl", "git -C lib push -q "+url+"/lib.git HEAD:new")
		p.outside("git -C ../lib.git rev-parse -q --verify new")
	})
}

func TestClientsTrustAnEndpoint(t *testing.T) {
	const fetch = `fetch(process.argv[2] + "/greeting").then(r => r.text()).then(console.log)`
	for _, c := range []struct {
		tool, preset, backend string
		pinned                bool
		script                string
	}{
		{"node", "node", "landlock", false, "node fetch.js $URL"},
		{"bun", "bun", "bwrap", true, "bun fetch.js $URL"},
		{"deno", "deno", "landlock", true, "deno run -A fetch.js $URL"},
		{"npm", "node", "bwrap", false, `npm install --no-audit --fetch-retries 0 --no-update-notifier --registry $URL @team/greet; node -p 'require("@team/greet")'`},
		{"python3", "python", "landlock", false, `python3 -c "import urllib.request as r; print(r.urlopen('$URL/greeting').read())"`},
		{"pip", "python", "bwrap", false, "pip download --disable-pip-version-check -i $URL/simple greet; python3 -m zipfile -e greet*.whl .; cat greet.py"},
		{"go", "go", "bwrap", false, "GOSUMDB=off GOPROXY=$URL go list -m example.org/hello@v1.0.0"},
		{"java", "java", "landlock", false, "java -XX:TieredStopAtLevel=1 Fetch.java $URL"},
		{"cargo", "rust", "oci", false, "CARGO_REGISTRIES_OWN_INDEX=sparse+$URL/ cargo generate-lockfile; cat Cargo.lock"},
	} {
		t.Run(c.tool, func(t *testing.T) {
			var p project
			if c.pinned {
				p = oneProject(t, testenv.Prefix(t, c.tool)+"/bin")
			} else {
				p = oneProject(t, os.Getenv("PATH"), c.tool)
			}
			if c.backend == "oci" {
				testenv.OCIRuntime(t)
			}
			p, url := p.behindEndpoint("allow = [\"GET /**\"]\ncredential \"TOKEN\" {}", http.FileServer(http.Dir(p.path("served"))))
			p.files("fetch.js", fetch, ".npmrc", "cafile="+trust.SystemFile(), "go.mod", "module app\n", "package.json", "{}", "src/lib.rs", "",
				"Cargo.toml", "[package]\nname = 'app'\nversion = '0.1.0'\n[dependencies]\nhello = { version = '1', registry = 'own' }\n",
				"Fetch.java", `class Fetch { public static void main(String[] a) throws Exception {
					java.net.URI.create(a[0] + "/greeting").toURL().openStream().transferTo(System.out); } }`)
			served := p.in("served")
			served.files("greeting", "hello",
				"package/package.json", `{"name": "@team/greet", "version": "1.0.0"}`, "package/index.js", `module.exports = "hello"`,
				"@team/greet", `{"name": "@team/greet", "versions": {"1.0.0": {"name": "@team/greet", "version": "1.0.0", "dist": {"tarball": "`+url+`/greet.tgz"}}}}`,
				"simple/greet/index.html", `<a href="/greet-1-py3-none-any.whl">greet</a>`, "greet.py", "# hello",
				"greet-1.dist-info/METADATA", "Metadata-Version: 2.1\nName: greet\nVersion: 1\n", "greet-1.dist-info/WHEEL", "Wheel-Version: 1.0\n",
				"example.org/hello/@v/v1.0.0.info", `{"Version": "v1.0.0"}`, "example.org/hello/@v/v1.0.0.mod", "module example.org/hello\n",
				"config.json", `{"dl": "`+url+`"}`, "he/ll/hello", `{"name": "hello", "vers": "1.0.0", "deps": [], "features": {}, "cksum": "`+strings.Repeat("0", 64)+`"}`)
			switch c.tool {
			case "npm":
				served.outside("tar czf greet.tgz package")
			case "pip":
				served.outside("python3 -m zipfile -c greet-1-py3-none-any.whl greet.py greet-1.dist-info")
			}
			p.want(p.warned("policy.hcl --use secrets --use "+c.preset+" --backend "+c.backend+" --env URL="+url, c.script), "hello")
		})
	}
}

func TestAgentsKeysStayOutside(t *testing.T) {
	p := callersProject(t)
	const key, placeholder = "ANTHROPIC_API_KEY=dummy-key-0123", "cordonc-placeholder-ANTHROPIC_API_KEY"
	const show = `echo "${ANTHROPIC_API_KEY-none} ${SSL_CERT_FILE-plain}"`
	p.want(p.inside("--ro . --use claude", show), "none plain")
	p = p.with(key)
	p.want(p.inside("--ro . --use claude", show), placeholder+" /")
	const explain, carries = "../cordonc explain --use claude --request ", "carries ANTHROPIC_API_KEY"
	p.want(p.outside(explain+"'POST https://api.anthropic.com/v1/messages'"), carries)
	gateway := p.with("ANTHROPIC_BASE_URL=https://gateway.example.org:8443/v1")
	p.want(gateway.outside(explain+"'POST https://gateway.example.org:8443/v1/messages'"), carries)
	if answer := gateway.outside(explain + "'POST https://api.anthropic.com/v1/messages'"); strings.Contains(answer, carries) {
		t.Errorf("the gateway's key goes elsewhere too:\n%s", answer)
	}
	p.want(p.with("ANTHROPIC_BASE_URL=http://gateway.example.org").inside("--ro . --use claude", show), "dummy-key-0123 plain")
	if merged := p.quietly("merge --use claude"); strings.Contains(merged, "endpoint") {
		t.Errorf("the output depends on the caller's key:\n%s", merged)
	}

	p.files("policy.hcl", `use "claude" {}`, "ceiling.hcl", `use "claude" {}`, ".cordonc.hcl", `ceiling = "ceiling.hcl"`)
	p.want(p.inside("policy.hcl", show), placeholder)
}
