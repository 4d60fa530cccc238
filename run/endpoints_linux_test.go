package run_test

import (
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"testing"

	"github.com/cordonc/cordonc/internal/testenv"
	"github.com/cordonc/cordonc/policy"
	"github.com/cordonc/cordonc/run"
)

const dummyToken = "dummy-token-0123456789"

// echoToken says whether it got the token, and repeats it.
var echoToken = http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
	fmt.Fprintf(w, "%t %s;", r.Header.Get("Authorization") == "Bearer "+dummyToken, r.Header.Get("Authorization"))
})

const maskedEcho = `true Bearer \*{22};`

func TestTheTokenStaysOutside(t *testing.T) {
	testenv.Tool(t, "curl")
	eachBackend(t, func(t *testing.T, s *sandbox) {
		port, company := testenv.TLSServer(t, echoToken)
		api := fmt.Sprint("api.localhost:", port)
		s.env = append(s.env, "TOKEN="+dummyToken, "COPY=a "+dummyToken, "SSL_CERT_FILE="+company)
		s.Policy = s.Policy.WithPassEnv("TOKEN", "COPY").
			WithEndpoints(policy.NewEndpoint(api).WithTLS(true).WithAllow("GET /open").WithCredential("TOKEN", "", ""))
		s.expect(s.command("sh", "-c", `
			echo "$TOKEN, $COPY, $1"
			curl -sS -w '%{http_version}\n' https://$0/open
			cat /proc/[0-9]*/environ /proc/[0-9]*/cmdline "${SSL_CERT_FILE%/*}"/* 2>/dev/null | grep -ac 'dummy-toke[n]\|PRIVATE KE[Y]'
			(echo >>"$SSL_CERT_FILE") 2>/dev/null || echo read-only
			curl -fs --noproxy '*' -k https://127.0.0.1:${0#*:}/open || echo "direct $?"`, api, dummyToken), 0,
			`^cordonc-placeholder-TOKEN, a cordonc-placeholder-TOKEN, cordonc-placeholder-TOKEN\n`+maskedEcho+`2\n0\nread-only\ndirect 7\n$`)
		if left := must(filepath.Glob(s.temp + "/*")); len(left) > 0 {
			t.Error("the run left", left)
		}
	})
}

func TestAnEndpointOnLocalhostIsNotForwardedAsItIs(t *testing.T) {
	testenv.Tool(t, "curl")
	eachBackend(t, func(_ *testing.T, s *sandbox) {
		server := httptest.NewServer(echoToken)
		defer server.Close()
		s.env = append(s.env, "TOKEN="+dummyToken)
		s.Policy = s.Policy.WithLoopbackPorts(portOf(server.Listener)).
			WithEndpoints(policy.NewEndpoint(server.Listener.Addr().String()).WithTLS(false).WithDeny("* /admin").WithCredential("TOKEN", "", ""))
		s.expect(s.command("sh", "-c", `curl -sS $0/open localhost:${0##*:}/open; curl -fs $0/admin`, server.URL), 22,
			maskedEcho+maskedEcho+`.*warning: refused the request GET 127.0.0.1:\d+/admin: the endpoint's deny has "\* /admin"\n`)
	})
}

func TestTheCommandsOwnServerGetsNoCredential(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	testenv.Tool(t, "curl")
	for _, backend := range []run.Backend{run.Bwrap, run.Landlock} {
		s, port := newSandbox(t, backend, testenv.Caller()), freePort(t)
		api := fmt.Sprint("api.localhost:", port)
		s.env = append(s.env, "TOKEN="+dummyToken)
		s.Policy = s.Policy.WithEndpoints(policy.NewEndpoint(api).WithTLS(false).WithCredential("TOKEN", "", ""))
		s.Policy = s.Policy.WithAllowHosts("*.localhost", "127.0.0.1")
		s.expect(s.sh(serveOnce(t, port)+fmt.Sprintf("curl -fsm 0.5 %s || printf 'none;'; curl -sS --noproxy '*' 127.0.0.1:%d", api, port)), 0, `^none;own;$`)
		s.Policy = s.Policy.WithListenPorts(port)
		s.expect(s.sh("true"), 125, `the command could receive the credential TOKEN itself`)
	}
}

func TestEndpointProblemsAreExplained(t *testing.T) {
	t.Parallel()
	testenv.Tool(t, "bwrap")
	testenv.Tool(t, "curl")
	s := newSandbox(t, run.Bwrap, testenv.Caller())
	port, company := testenv.TLSServer(t, echoToken)
	api := fmt.Sprint("localhost:", port)
	s.Policy = s.Policy.WithEndpoints(policy.NewEndpoint(api).WithTLS(true).WithAllow("GET /").WithCredential("TOKEN", "", "").WithCredential("OTHER", "", ""))
	s.expect(s.sh("true"), 125, `the credential TOKEN is not set`)
	s.env = append(s.env, "OTHER=dummy\nsecret")
	s.expect(s.sh("true"), 125, `^[^\n]*OTHER cannot go in a header[^\n]*\n$`)
	s.env = append(s.env, "OTHER="+dummyToken)
	s.expect(s.sh("curl -s https://"+api), 0, `^cordonc: tls: failed to verify certificate`)
	s.env = append(s.env, "CURL_CA_BUNDLE="+company)
	s.expect(s.sh("curl -s https://"+api+`; echo "${TOKEN-unset}"`), 0, `^`+maskedEcho+`unset\n$`)
	s.expect(s.sh("curl -fs -d '' https://"+api+"/new?private"), 22, `refused the request POST localhost:\d+/new: .*hint: add "POST /new" to the allow`)
	s.write("other.pem", string(must(os.ReadFile(company))), 0o644)
	s.expect(s.sh("curl -s --cacert other.pem https://"+api), 60, `does not trust the run's certificate`)
}

func TestTheCallersTrustHoldsInside(t *testing.T) {
	testenv.Tool(t, "curl")
	testenv.Tool(t, "openssl")
	eachBackend(t, func(t *testing.T, s *sandbox) {
		port, company := testenv.TLSServer(t, echoToken)
		s.Policy = s.Policy.WithLoopbackPorts(port)
		fetch, plain := fmt.Sprint("curl -s https://localhost:", port), s.env
		if s.Backend == run.Bwrap {
			s.expect(s.sh(fetch+` || echo "$? ${SSL_CERT_FILE-unset}"`), 0, `^(60|77) unset\n$`)
		}
		s.expect(s.outside("sh", "-c", `mkdir hashed; cp $0 hashed/$(openssl x509 -hash -noout -in $0).0; mv hashed ~`, company), 0, `^$`)
		s.env = append(plain, "SSL_CERT_FILE="+company, "NODE_EXTRA_CA_CERTS="+company)
		script := `SSL_CERT_DIR= ` + fetch + `; cat $NODE_EXTRA_CA_CERTS $SSL_CERT_DIR/*.0 | grep BEGIN; openssl verify -no-CAfile <$SSL_CERT_FILE`
		s.expect(s.outside("sh", "-c", `SSL_CERT_DIR=~/hashed $RUN sh -c "$0"`, script), 0, `^false ;(-----BEGIN CERTIFICATE-----\n){2}stdin: OK\n$`)
	})
}
