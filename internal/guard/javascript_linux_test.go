package guard_test

import (
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/cordonc/cordonc/diag"
	"github.com/cordonc/cordonc/internal/guard"
	"github.com/cordonc/cordonc/internal/guard/javascript"
	"github.com/cordonc/cordonc/internal/guard/serve"
	"github.com/cordonc/cordonc/policy"
)

// loopbackServer echoes a request, or redirects it to its query.
func loopbackServer(t *testing.T) *httptest.Server {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if r.URL.RawQuery != "" {
			http.Redirect(w, r, r.URL.RawQuery, http.StatusFound)
			return
		}
		body, _ := io.ReadAll(r.Body)
		fmt.Fprintf(w, "%s %s%s", r.Method, r.Header.Get("X-Note"), body)
	}))
	t.Cleanup(server.Close)
	return server
}

func TestJavaScriptCalls(t *testing.T) {
	t.Parallel()
	p := open(t, inJavaScript, `code "javascript" {}`)
	const script = `
		let calls = 0;
		function count() { return ++calls; }
		const later = (x) => new Promise((resolve) => setTimeout(resolve, 1, x));
		exports.fails = async () => { throw new RangeError("no"); };
		exports.cycle = () => { const o = {}; o.o = o; return o; };`
	expect(t, p.call(t, script, "count", "[]"), "1")
	expect(t, p.call(t, script, "count", "[]"), "2")
	expect(t, p.call(t, script+" ", "count", "[]"), "1")
	expect(t, p.call(t, script, "later", `[{"a":["é",null]}]`), `{"a":["é",null]}`)
	expect(t, p.call(t, script, "fails", "[]"), "raised: RangeError: no")
	expect(t, p.call(t, script, "cycle", "[]"), "raised: TypeError: Converting circular structure...")
	expect(t, p.call(t, script, "absent", "[]"), "refused: the script has no function absent")
	expect(t, p.call(t, script, "count", "[]"), "3")

	expect(t, p.eval(t, `require.main === module`), "true")
	expect(t, p.call(t, `const main = require.main === module; exports.f = () => main`, "f", "[]"), "false")

	expect(t, p.eval(t, `Promise.reject(7); 1`), "raised: Uncaught 7")
	expect(t, p.eval(t, `throw new Proxy({}, { getPrototypeOf() { throw 1 } })`), "raised: Uncaught exception")
	expect(t, p.eval(t, `try { process.exit(3) } finally { 1 }`), "exited: the script exited with status 3")
	expect(t, p.eval(t, "1\n//# sourceMappingURL=file:///etc/passwd"), "1")

	expect(t, p.session(t, "a", `Array.prototype.marked = true; var x = 1; x`), "1")
	expect(t, p.session(t, "a", `Object.constructor("1")`), "refused: Forbidden function: Function")
	expect(t, p.session(t, "a", `[x, [].marked]`), "[1,true]")
	expect(t, p.session(t, "b", `[typeof x, [].marked]`), `["undefined",null]`)
}

// Every object that a script can reach is searched for a function that compiles text.
func TestNothingReachableCompilesText(t *testing.T) {
	t.Parallel()
	p := open(t, inJavaScript, `
		code "javascript" {
		  modules = ["fs", "path", "assert", "util", "request"]
		  root    = ensure_dir("./bot")
		}`)
	expect(t, p.eval(t, `
		const seen = new Set([globalThis, function* () {}, (function* () {})(), async function () {}, [].values(), new Map().keys(), new Set().keys(),
		  "a".matchAll(/a/g), ""[Symbol.iterator](), (function () { return arguments })(), (function () { "use strict"; return arguments })(),
		  ...["fs", "path", "assert", "util", "request"].map((name) => require(name))]);
		for (const object of seen) {
		  const parts = Reflect.ownKeys(object).flatMap((key) => Object.values(Object.getOwnPropertyDescriptor(object, key)));
		  for (const part of [Object.getPrototypeOf(object), ...parts]) if (Object(part) === part) seen.add(part);
		}
		const suspects = [...seen].filter((f) => typeof f === "function" && /^eval$|Function$|Go[A-Z]|\//.test(f.name));
		[seen.size > 500, suspects.map((f) => f === Object.constructor)]`), "[true,[true]]")
}

func TestTeachingSubset(t *testing.T) {
	t.Parallel()
	p := open(t, inJavaScript, "code \"javascript\" {\n teaching = true\n root = \"./bot\"\n}",
		"bot/lib.js", "exports.now = new Date()", "bot/split.js", "}, function () {")
	const forbidden = "refused: Forbidden in the teaching subset: "
	for source, want := range map[string]string{
		`var o = { n: 1 }; function f(a, ...b) { for (var k in o) for (const [c] of [[a]]) return Math.abs(c) + o[k] + arguments.length }; f(-1)`: "3",
		`new Date()`:             forbidden + "new",
		`require("./lib")`:       forbidden + "new",
		`require("./split")`:     "refused: SyntaxError: the braces do not match",
		`[].constructor`:         forbidden + "constructor",
		`Object["prototype"]`:    forbidden + "prototype",
		`var { prototype } = {}`: forbidden + "prototype",
		`(() => this)`:           forbidden + "this",
		`throw 1`:                forbidden + "throw",
		`try {} catch (e) {}`:    forbidden + "try",
		`"a".split(/a/)`:         forbidden + "a regular expression",
		`class A {}`:             forbidden + "class",
		`function f() { n = 1 }`: forbidden + "the undeclared variable n",
		`function f(n) {} n = 1`: "raised: ReferenceError: n is not defined",
	} {
		expect(t, p.eval(t, source), want)
	}
}

func TestRatesOutlastTheWorker(t *testing.T) {
	t.Parallel()
	p := open(t, inJavaScript, `
		limits { output_size = "1KiB" }
		code "javascript" {
		  modules = ["fs"]
		  root    = ensure_dir("./bot")
		  rate "fs" {
		    count = 2
		    per   = "1h"
		  }
		}`)
	const use = `require("fs").appendFileSync("log", "x")`
	expect(t, p.eval(t, use+";"+use), "null")
	if !p.eval(t, `"x".repeat(2000)`).Replaced {
		t.Fatal("the worker was not replaced")
	}
	expect(t, p.eval(t, use), "raised: Error: over the rate of 2 uses of fs in 1h0m0s; try again in 59m...")
	expect(t, p.eval(t, "try { "+use+" } catch (e) { [e.code, e.retryAfter > 3e6] }"), `["ERATE",true]`)
	if text, _ := os.ReadFile(filepath.Join(p.dir, "bot/log")); string(text) != "xx" {
		t.Errorf("the file holds %q", text)
	}
}

func TestRootObeysThePolicy(t *testing.T) {
	t.Parallel()
	p := open(t, inJavaScript, `
		deny       = ["./bot/secret"]
		deny_write = ["./bot/fixed"]
		code "javascript" {
		  modules = ["fs"]
		  root    = "./bot"
		}`, "bot/secret", "text", "bot/fixed", "text", "lib.js", "exports.a = 1")
	try := func(call string) outcome { return p.eval(t, `try { require("fs").`+call+` } catch (e) { "" }`) }
	expect(t, try(`readFileSync("/fixed")`), `"text"`)
	expect(t, try(`readFileSync("secret")`), `""`)
	expect(t, try(`writeFileSync("fixed", "x")`), `""`)
	expect(t, try(`writeFileSync("free", "x")`), "null")
	beside := guard.Request{Script: guard.Script{Path: filepath.Join(p.dir, "main.js")}}
	expect(t, p.request(t, `require("./lib")`, beside), `refused: cannot find module "./lib"`)
}

// rootless is the guard with the whole file system as its root.
type rootless struct{ javascript.Language }

func (r rootless) Launch(resolved *policy.Resolved) (guard.Launch, error) {
	launch, err := r.Language.Launch(resolved)
	launch.Setup = []string{`{"Modules": ["fs", "request"], "Root": "/", "Quota": 1000000000000}`}
	launch.WriteHelper = true
	return launch, err
}

func TestSandboxHoldsWithoutTheJavaScriptGuard(t *testing.T) {
	t.Parallel()
	server := loopbackServer(t)
	_, port, _ := strings.Cut(server.Listener.Addr().String(), ":")
	p := open(t, rootless{}, "read_only = [\"./open\"]\nloopback_ports = ["+port+"]\ncode \"javascript\" { modules = [\"fs\"] }", "open/note", "text", "secret", "text")
	read := func(name string) outcome {
		return p.eval(t, fmt.Sprintf(`require("fs").readFileSync(%q)`, filepath.Join(p.dir, name)))
	}
	expect(t, read("open/note"), `"text"`)
	expect(t, read("secret"), "raised: Error: ENOENT...")
	expect(t, p.eval(t, fmt.Sprintf(`require("request")(%q)`, server.URL)), "raised: Error: the request is malformed or not allowed")
}

// direct has each process write to the root on its own account, before it serves.
type direct struct{ javascript.Language }

func (d direct) Launch(resolved *policy.Resolved) (guard.Launch, error) {
	launch, err := d.Language.Launch(resolved)
	launch.Command = append([]string{"sh", "-c", `echo wrote >>"$0/log"; exec "$@"`, resolved.ScriptRoot()}, launch.Command...)
	return launch, err
}

func TestOnlyTheWriteHelperCanWrite(t *testing.T) {
	t.Parallel()
	for _, grants := range []string{"", `read_write = ["."]`} {
		p := open(t, direct{}, grants+"\ncode \"javascript\" {\n modules = [\"fs\"]\n root = \"./bot\"\n quota = \"1KiB\"\n}", "bot/log", "")
		expect(t, p.eval(t, `require("fs").readFileSync("log")`), `"wrote\n"`)
		const store = `require("fs").writeFileSync("data", "x".repeat(600))`
		expect(t, p.eval(t, store+`; require("fs").unlinkSync("data"); require("fs").writeFileSync("log", "")`), "null")
		write(t, p.dir, "bot/log", strings.Repeat("x", 600))
		expect(t, p.eval(t, store), "raised: Error: EDQUOT...")
	}
}

func TestRequest(t *testing.T) {
	t.Parallel()
	allowed, other := loopbackServer(t), loopbackServer(t)
	p := open(t, inJavaScript, `
		allow_hosts = ["`+allowed.Listener.Addr().String()+`"]
		code "javascript" {
		  modules = ["request"]
		  rate "request" {
		    count = 8
		    per   = "1h"
		  }
		}`)
	get := func(url string) outcome {
		return p.eval(t, fmt.Sprintf(`require("request")(%q).then((r) => [r.statusCode, r.body], (e) => e.code)`, url))
	}
	expect(t, get(allowed.URL), `[200,"GET "]`)
	expect(t, get(allowed.URL+"?/next"), `[200,"GET "]`)
	expect(t, get(other.URL), `"EACCES"`)
	expect(t, get(allowed.URL+"?"+other.URL), `"EACCES"`)
	if got := get("file:///etc/passwd"); got.String() != `"EREQUEST"` {
		t.Errorf("got %s", got)
	}
	post := p.eval(t, fmt.Sprintf(`require("request").post({ url: %q, headers: { "X-Note": "a" }, body: "b" }, (e, r, body) => console.log(e, body))`, allowed.URL))
	if post.stdout != "null POST ab\n" {
		t.Errorf("printed %q, and gave %s", post.stdout, post)
	}
	expect(t, get(allowed.URL), `"ERATE"`)
}

func TestBotCannotRequireAnotherBotsFiles(t *testing.T) {
	t.Parallel()
	p := open(t, javascript.Language{Bot: "a"}, "read_only = [\".\"]\ncode \"javascript\" { root = \"./data\" }",
		"lib.json", "1", "data/a/own.json", "2", "data/b/other.json", "3")
	beside := guard.Request{Script: guard.Script{Path: filepath.Join(p.dir, "a.js")}}
	expect(t, p.request(t, `[require("./lib"), require("./data/a/own")]`, beside), "[1,2]")
	expect(t, p.request(t, `require("./data/b/other")`, beside), `refused: cannot find module "./data/b/other"`)
}

func TestBots(t *testing.T) {
	t.Parallel()
	const script = `module.exports = (request) => {
		  const fs = require("fs");
		  if (request.path == "/fail") throw new Error("a secret");
		  if (request.path == "/peek") return [fs.existsSync("count"), fs.existsSync("../a/count")];
		  fs.appendFileSync("count", "x");
		  return { status: 201, headers: { "x-count": "1", "set-cookie": "a=1" }, body: fs.readFileSync("count") };
		}`
	root, reports := t.TempDir(), make(chan diag.List, 1)
	bots := serve.Bots{ByName: map[string]serve.Bot{}, Output: io.Discard, Report: func(l diag.List) { reports <- l }}
	for _, name := range []string{"a", "b"} {
		p := open(t, javascript.Language{Bot: name}, fmt.Sprintf("code \"javascript\" {\n modules = [\"fs\"]\n root = %q\n}", root))
		source, _ := guard.NewScript(name, []byte(script))
		bots.ByName[name] = serve.Bot{Guard: p.Guard, Script: source, Handler: "handle"}
	}
	for _, c := range [][2]string{
		{"http://localhost/a", "201 1 x"},
		{"http://127.0.0.1:80/a/more", "201 1 xx"},
		{"http://localhost/b/peek", "200  [false,false]"},
		{"http://localhost/b", "201 1 x"},
		{"http://localhost/c", "404  there is no such bot\n"},
		{"http://localhost/a/fail", "500  the bot failed\n"},
		{"http://example.org/a", "421  the Host must be localhost or a loopback address\n"},
	} {
		response := httptest.NewRecorder()
		bots.ServeHTTP(response, httptest.NewRequest(http.MethodGet, c[0], nil))
		if got := fmt.Sprint(response.Code, " ", response.Header().Get("X-Count")+response.Header().Get("Set-Cookie"), " ", response.Body); got != c[1] {
			t.Errorf("%s: got %q, want %q", c[0], got, c[1])
		}
	}
	if report := <-reports; report[0].Message != "Error: a secret" {
		t.Errorf("reported %v", report)
	}
	if text, _ := os.ReadFile(filepath.Join(root, "a/count")); string(text) != "xx" {
		t.Errorf("the first bot's file holds %q", text)
	}
}
