package proxy

import (
	"bufio"
	"compress/gzip"
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/cordonc/cordonc/internal/base/lists"
	"github.com/cordonc/cordonc/internal/sandbox/mask"
	"github.com/cordonc/cordonc/policy"
)

// Secret returns the value of a credential's variable, without the byte order mark or line end that it has if it was read from a file.
func Secret(r *policy.Resolved, variable string) string {
	return strings.TrimSpace(strings.TrimPrefix(r.Host.Env[variable], "\ufeff"))
}

// headerValue returns what a credential's header is set to. "Basic USER:PASSWORD" gets its base64 encoding here.
// A login that is encoded already has no colon, and stays as it is.
func headerValue(credential policy.Credential, secret string) string {
	value := credential.HeaderValue(secret)
	if scheme, login, _ := strings.Cut(value, " "); strings.EqualFold(scheme, "Basic") && strings.Contains(login, ":") {
		return scheme + " " + base64.StdEncoding.EncodeToString([]byte(login))
	}
	return value
}

// secretsOf returns each secret of the policy in all the forms that a server gets to see.
func secretsOf(r *policy.Resolved) *mask.Secrets {
	var secrets []string
	for _, endpoint := range r.Policy.Endpoints {
		for _, credential := range endpoint.Credentials {
			secret := Secret(r, credential.Variable.Text)
			if secret == "" {
				continue
			}
			value := headerValue(credential, secret)
			secrets = append(secrets, lists.Either(len(secret) >= mask.MinLength, secret, value))
			if _, password, isBasic := (&http.Request{Header: http.Header{"Authorization": {value}}}).BasicAuth(); isBasic {
				secrets = append(secrets, strings.TrimRight(value[len("Basic "):], "="))
				if !strings.Contains(credential.Format.Text, password) {
					secrets = append(secrets, password)
				}
			}
		}
	}
	return mask.New(secrets...)
}

// addCredentials replaces whatever the client put in the credentials' headers, and reports whether there were any to add.
func addCredentials(header http.Header, endpoint *policy.ResolvedEndpoint, r *policy.Resolved) bool {
	added := map[string]bool{}
	for _, credential := range endpoint.Credentials {
		if name, secret := credential.HeaderName(), Secret(r, credential.Variable.Text); secret != "" && !added[name] {
			header.Set(name, headerValue(credential, secret))
			added[name] = true
		}
	}
	return len(added) > 0
}

// askForSearchableResponse lets the server compress only with gzip, which maskResponse can undo.
func askForSearchableResponse(header http.Header) {
	takesGzip := strings.Contains(header.Get("Accept-Encoding"), "gzip") && header["Range"] == nil
	header.Set("Accept-Encoding", lists.Either(takesGzip, "gzip", "identity"))
	header.Del("Sec-Websocket-Extensions")
	header.Del("Grpc-Accept-Encoding")
}

// maskResponse keeps the secrets out of every part of a response. It fails if it cannot search the body.
func maskResponse(response *http.Response, secrets *mask.Secrets) error {
	response.Status = secrets.Text(response.Status)
	secrets.Header(response.Header)
	secrets.Header(response.Trailer)
	if socket, upgraded := response.Body.(io.ReadWriteCloser); upgraded {
		response.Body = struct {
			io.Reader
			io.WriteCloser
		}{secrets.WebSocket(socket), socket}
		return nil
	}
	var body io.Reader = response.Body
	encoding := strings.Join(response.Header.Values("Content-Encoding"), ", ")
	if response.ContentLength == 0 || response.Request.Method == http.MethodHead || response.StatusCode == http.StatusNotModified {
		encoding = "" // It describes a body that is not there.
	}
	switch name := strings.ToLower(encoding); {
	case name == "" || name == "identity":
	case (name == "gzip" || name == "x-gzip") && !hasByteUnit(response.Header.Get("Content-Range")):
		body, response.ContentLength = &gunzipper{source: body}, -1
		response.Header.Del("Content-Encoding")
		response.Header.Del("Content-Length")
	default:
		return fmt.Errorf("the response cannot be searched for the credential, because the server encoded it as %.40q unasked", encoding)
	}
	response.Body = &maskedBody{Reader: secrets.Reader(body), Closer: response.Body, response: response, secrets: secrets}
	return nil
}

// maskedBody masks the trailer too, which arrives with the end of the body.
type maskedBody struct {
	io.Reader
	io.Closer
	response *http.Response
	secrets  *mask.Secrets
}

func (b *maskedBody) Read(p []byte) (int, error) {
	n, err := b.Reader.Read(p)
	if err != nil {
		b.secrets.Header(b.response.Trailer)
	}
	return n, err
}

// gunzipper starts on its first Read, so that a response's header need not wait for its body.
type gunzipper struct {
	source io.Reader
	reader *gzip.Reader
}

func (g *gunzipper) Read(p []byte) (_ int, err error) {
	if g.reader == nil {
		if g.reader, err = gzip.NewReader(bufio.NewReaderSize(g.source, bodyBufferSize)); err != nil {
			return 0, err
		}
	}
	return g.reader.Read(p)
}
