package javascript

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"github.com/cordonc/cordonc/internal/guard/javascript/service"
	"github.com/cordonc/cordonc/internal/policy/jsmodule"
	"github.com/cordonc/cordonc/internal/sandbox/proxy"
)

const (
	maxResponse  = 8 << 20
	maxRedirects = 5
)

// fetch makes a request. Each redirect is checked, and counted, as a request of its own.
func (h *host) fetch(ctx context.Context, r service.HTTPRequest) (*service.HTTPResponse, *service.Error) {
	over := h.rates.take(jsmodule.Request)
	if over != nil {
		return nil, over
	}
	client := http.Client{Transport: h.transport, CheckRedirect: func(_ *http.Request, before []*http.Request) error {
		if over = h.rates.take(jsmodule.Request); over != nil || len(before) > maxRedirects {
			return fmt.Errorf("more than %d redirects", maxRedirects)
		}
		return nil
	}}
	response, err := send(ctx, client, r)
	if refusal, refused := errors.AsType[*proxy.Refusal](err); refused {
		return nil, &service.Error{Code: "EACCES", Message: refusal.Error(), Hint: cmp.Or(refusal.Hint, refusal.Remedy.String())}
	} else if err != nil {
		return nil, cmp.Or(over, &service.Error{Code: "EREQUEST", Message: err.Error()})
	}
	return response, nil
}

func send(ctx context.Context, client http.Client, r service.HTTPRequest) (*service.HTTPResponse, error) {
	request, err := http.NewRequestWithContext(ctx, r.Method, r.URL, strings.NewReader(r.Body))
	if err != nil {
		return nil, err
	} else if request.Method == http.MethodConnect {
		return nil, errors.New("CONNECT is not supported")
	}
	for name, value := range r.Headers {
		request.Header.Set(name, value)
	}
	response, err := client.Do(request)
	if err != nil {
		return nil, err
	}
	defer response.Body.Close()
	// After a switch of protocols, reading the body would not end with the context.
	if response.StatusCode == http.StatusSwitchingProtocols {
		return nil, errors.New("a switch of protocols is not supported")
	}
	body, err := io.ReadAll(io.LimitReader(response.Body, maxResponse+1))
	if len(body) > maxResponse {
		err = fmt.Errorf("the response is larger than the limit of %d MiB", maxResponse>>20)
	}
	headers := map[string]string{}
	for name, values := range response.Header {
		headers[strings.ToLower(name)] = strings.Join(values, ", ")
	}
	return &service.HTTPResponse{StatusCode: response.StatusCode, Headers: headers, Body: string(body)}, err
}
