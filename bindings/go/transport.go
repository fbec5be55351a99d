package aztoken

import (
	"fmt"
	"io"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strings"
)

// TransportOptions says which token goes to which hosts.
type TransportOptions struct {
	// Scopes are those of the token. At least one is needed.
	Scopes []string
	// Hosts are the only ones that get the token, each as "name" or "name:port". A name alone means
	// the scheme's default port. At least one is needed.
	Hosts []string
	// EnableCAE asks for tokens that take part in continuous access evaluation.
	EnableCAE bool
	// Base sends the requests. If it is nil, [http.DefaultTransport] does.
	Base http.RoundTripper
}

// NewTransport returns a RoundTripper that adds a bearer token to requests for the listed hosts. A
// request for any other host, as after a redirect, is sent without one. Plain http to a listed host
// is an error, except on loopback.
//
// After a 401 it replaces the token as [Credential.AnswerChallenge] says. It then sends the request
// once more, if it got a different token and the request has no body or has GetBody.
func NewTransport(credential *Credential, options TransportOptions) (http.RoundTripper, error) {
	switch {
	case credential == nil:
		return nil, configError("the transport has no credential", "get one from New or FromEnv")
	case len(options.Scopes) == 0:
		return nil, configError("the transport has no scope", "set Scopes")
	case len(options.Hosts) == 0:
		return nil, configError("the transport has no host", "set Hosts to those that may get the token")
	}
	wanted := TokenRequest{Scopes: slices.Clone(options.Scopes), EnableCAE: options.EnableCAE}
	t := &transport{credential: credential, wanted: wanted, base: options.Base}
	for i, host := range options.Hosts {
		parsed, err := url.Parse("//" + host)
		if err != nil || parsed.Host != host || parsed.Hostname() == "" || strings.Contains(host, "*") {
			return nil, configError(fmt.Sprintf("Hosts[%d] is not a host", i), `write "name" or "name:port", with no scheme, path or wildcard`)
		}
		t.hosts = append(t.hosts, parsed)
	}
	return t, nil
}

type transport struct {
	credential *Credential
	wanted     TokenRequest
	hosts      []*url.URL
	base       http.RoundTripper
}

func (t *transport) RoundTrip(request *http.Request) (*http.Response, error) {
	if !t.lists(request.URL) {
		return t.next().RoundTrip(request)
	}
	token, err := t.tokenFor(request)
	if err != nil {
		if request.Body != nil {
			request.Body.Close()
		}
		return nil, err
	}
	response, err := t.send(request, request.Body, token)
	if err != nil || response.StatusCode != http.StatusUnauthorized {
		return response, err
	}
	return t.retry(request, response, token)
}

// CloseIdleConnections lets [http.Client.CloseIdleConnections] reach the base.
func (t *transport) CloseIdleConnections() {
	if base, ok := t.next().(interface{ CloseIdleConnections() }); ok {
		base.CloseIdleConnections()
	}
}

func (t *transport) retry(request *http.Request, refusal *http.Response, refused Token) (*http.Response, error) {
	hasBody := request.Body != nil && request.Body != http.NoBody
	spent := hasBody && request.GetBody == nil
	token := refused
	next, err := t.credential.AnswerChallenge(request.Context(), t.wanted, refused.Value, refusal.Header, request.URL.Host)
	// Only a fetch with the claims replaces a revoked token, so it is made even without a retry.
	if err == nil && (next.Claims != "" || !spent) {
		token, err = t.credential.TokenWith(request.Context(), next)
	}
	if err != nil {
		refusal.Body.Close()
		return nil, err
	}
	if spent || token.Value == refused.Value {
		return refusal, nil
	}
	body := request.Body
	if hasBody {
		if body, err = request.GetBody(); err != nil {
			return refusal, nil
		}
	}
	// Not drained: a server could hold the body open, and a 401 is too rare to save a connection for.
	refusal.Body.Close()
	return t.send(request, body, token)
}

func (t *transport) tokenFor(request *http.Request) (Token, error) {
	if request.URL.Scheme != "https" && !isLoopback(request.URL.Hostname()) {
		return Token{}, configError("plain http to "+request.URL.Host+" would expose the token", "use https")
	}
	return t.credential.TokenWith(request.Context(), t.wanted)
}

// send changes only a copy, so that the client has no token to carry over to a redirect.
func (t *transport) send(request *http.Request, body io.ReadCloser, token Token) (*http.Response, error) {
	authorized := request.Clone(request.Context())
	if authorized.Header == nil {
		authorized.Header = http.Header{}
	}
	authorized.Header.Set("Authorization", "Bearer "+token.Value)
	authorized.Body = body
	return t.next().RoundTrip(authorized)
}

func (t *transport) next() http.RoundTripper {
	if t.base == nil {
		return http.DefaultTransport
	}
	return t.base
}

func (t *transport) lists(target *url.URL) bool {
	return target != nil && slices.ContainsFunc(t.hosts, func(host *url.URL) bool {
		listed, wanted := address(host, target.Scheme), address(target, target.Scheme)
		// Equal lengths keep Unicode's case folding from matching another name.
		return len(listed) == len(wanted) && strings.EqualFold(listed, wanted)
	})
}

func address(u *url.URL, scheme string) string {
	port := u.Port()
	if port == "" {
		port = map[string]string{"http": "80", "https": "443"}[scheme]
	}
	return net.JoinHostPort(u.Hostname(), port)
}

func isLoopback(host string) bool {
	ip, err := netip.ParseAddr(host)
	return host == "localhost" || err == nil && ip.IsLoopback()
}
