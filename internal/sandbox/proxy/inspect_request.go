package proxy

import (
	"net/http"
	"net/url"
	"slices"
	"strings"

	"github.com/cordonc/cordonc/internal/policy/requestmatch"
	"github.com/cordonc/cordonc/internal/remedy"
	"github.com/cordonc/cordonc/policy"
)

// judge returns the request to send in place of the client's. Its host and path are the ones that were judged.
func (in *Inspector) judge(request *http.Request) (*http.Request, *policy.ResolvedEndpoint, error) {
	r := in.dialer.Policy
	to, err := parseAuthority(authority(request.URL))
	if err != nil {
		return nil, nil, err
	}
	endpoint := r.Network.Endpoint(to)
	query := policy.Request{Method: request.Method, Host: to.Host, Port: to.Port, Path: escapedPath(request.URL)}
	if endpoint.TLS != (request.URL.Scheme == "https") {
		return nil, nil, in.refuse(to, wrongScheme(endpoint))
	}
	path, pathErr := requestmatch.ParsePath(query.Path)
	if pathErr == nil {
		query.Path = path.Escaped
	}
	for _, query.Method = range append([]string{request.Method}, overridingMethods(request)...) {
		if decision := r.Decide(query); decision.Verdict != policy.Allow {
			return nil, nil, in.dialer.refuse(Outcome{To: to, Request: query, Decision: decision, Hint: remedy.Request(r, query)})
		}
	}
	if pathErr != nil {
		return nil, nil, malformed{pathErr}
	}

	out := request.Clone(request.Context())
	out.Trailer = request.Trailer // which is filled in when the body has been read
	retarget(out, to.String())
	path.Apply(out.URL)
	out.URL.User = nil
	for name := range out.Header {
		if slices.Contains(reroutingHeaders, normalHeaderName(name)) {
			delete(out.Header, name)
		}
	}
	// After any other upgrade, such as to h2c, the connection could carry requests that are not judged.
	if out.Header.Del("Connection"); request.Method == http.MethodGet && isWebSocket(out.Header) {
		out.Header.Set("Connection", "Upgrade")
	} else {
		out.Header.Del("Upgrade")
	}
	return out, endpoint, nil
}

// escapedPath is the path as the client wrote it. EscapedPath would turn %2F into a slash if some other character needs encoding.
func escapedPath(target *url.URL) string {
	if target.RawPath != "" {
		return target.RawPath
	} else if target.Path == "" && target.Opaque == "" {
		return "/"
	}
	return target.EscapedPath()
}

// Some servers let these headers, or parameters of the query, replace the method. Others let these replace the host or the path.
var (
	methodHeaders    = []string{"x-http-method-override", "x-http-method", "x-method-override"}
	methodParameters = []string{"_method", "$httpmethod", "x-http-method-override"}
	reroutingHeaders = []string{
		"forwarded", "x-forwarded-host", "x-forwarded-server", "x-host", "x-original-host", "x-http-host-override",
		"x-forwarded-prefix", "x-forwarded-uri", "x-original-uri", "x-original-url", "x-rewrite-url",
	}
)

// normalHeaderName spells a header's name as CGI, WSGI and Rack compare it: X_HTTP_Method is x-http-method to them.
func normalHeaderName(header string) string {
	return strings.ToLower(strings.ReplaceAll(header, "_", "-"))
}

// overridingMethods returns the other methods that a server could take the request to have. The policy has to allow them too.
func overridingMethods(request *http.Request) (methods []string) {
	for name, values := range request.Header {
		if slices.Contains(methodHeaders, normalHeaderName(name)) {
			methods = append(methods, values...)
		}
	}
	for parameter := range strings.FieldsFuncSeq(request.URL.RawQuery, func(r rune) bool { return r == '&' || r == ';' }) {
		decoded, _ := url.QueryUnescape(parameter) // What is malformed names no method.
		if name, value, _ := strings.Cut(decoded, "="); slices.Contains(methodParameters, strings.ToLower(name)) {
			methods = append(methods, value)
		}
	}
	for i, method := range methods {
		methods[i] = strings.ToUpper(strings.TrimSpace(method))
	}
	return slices.DeleteFunc(methods, func(method string) bool { return method == "" })
}

func isWebSocket(header http.Header) bool {
	return len(header["Upgrade"]) == 1 && strings.EqualFold(header.Get("Upgrade"), "websocket")
}
