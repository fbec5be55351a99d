package aztoken

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

type seen struct{ host, authorization, body string }

// site answers in memory, so no host here is ever contacted.
type site struct {
	seen  []seen
	reply func(http.ResponseWriter, *http.Request)
}

func (s *site) RoundTrip(request *http.Request) (*http.Response, error) {
	var body []byte
	if request.Body != nil {
		body = must(io.ReadAll(request.Body))
	}
	s.seen = append(s.seen, seen{request.URL.Host, request.Header.Get("Authorization"), string(body)})
	recorder := httptest.NewRecorder()
	if s.reply != nil {
		s.reply(recorder, request)
	}
	return recorder.Result(), nil
}

func refuse(w http.ResponseWriter, _ *http.Request) { w.WriteHeader(http.StatusUnauthorized) }

func clientOf(c *Credential, base http.RoundTripper, hosts ...string) *http.Client {
	return &http.Client{Transport: must(NewTransport(c, TransportOptions{Scopes: []string{scope}, Hosts: hosts, Base: base}))}
}

func status(response *http.Response, err error) int {
	must(response, err).Body.Close()
	return response.StatusCode
}

func TestTheTransportRecoversFromARefusedToken(t *testing.T) {
	e := startEmulator(t)
	client := clientOf(e.credential(), nil, strings.TrimPrefix(e.fields["http_url"], "http://"))
	defer client.CloseIdleConnections()
	e.run("add_fault", object{"fault": object{"kind": "challenge"}, "times": 1, "matching": "/resource"}, nil)
	request := must(http.NewRequest("GET", e.fields["http_url"]+"/resource?audience="+audience, nil))
	equal(t, "status", status(client.Do(request)), 200)
	equal(t, "headers on the caller's request", len(request.Header), 0)
	e.expectRequests(4)
}

func TestTheTransportRetriesOnceWithTheSameBodyAndOnlyWithANewToken(t *testing.T) {
	s := &site{reply: refuse}
	client := clientOf(startEmulator(t).credential(), s, "api.test")
	equal(t, "status", status(client.Post("https://api.test", "", strings.NewReader("body"))), 401)
	equal(t, "requests", len(s.seen), 2)
	equal(t, "the second body", s.seen[1].body, "body")
	equal(t, "the token is new", s.seen[0].authorization != s.seen[1].authorization, true)

	// A second invalidation this soon does nothing, so the token stays the same.
	equal(t, "status", status(client.Get("https://api.test")), 401)
	equal(t, "requests", len(s.seen), 3)
}

func TestABodyThatCannotBeReplayedIsSentOnceButItsTokenIsDropped(t *testing.T) {
	s, c := &site{reply: refuse}, startEmulator(t).credential()
	equal(t, "status", status(clientOf(c, s, "api.test").Post("https://api.test", "", io.MultiReader(strings.NewReader("body")))), 401)
	equal(t, "requests", len(s.seen), 1)
	equal(t, "the next token is new", "Bearer "+tokenOf(t, c).Value != s.seen[0].authorization, true)
}

func TestOnlyListedHostsGetTheTokenEvenAfterARedirect(t *testing.T) {
	c := startEmulator(t).credential()
	for target, want := range map[string]bool{
		"https://api.test/other": true, "https://API.test:443": true, "https://second.test:8443": true,
		"https://sub.api.test": false, "https://api.test:8443": false, "https://second.test": false,
		"https://api.test.other.test": false, "https://other.test/api.test": false,
	} {
		s := &site{reply: func(w http.ResponseWriter, r *http.Request) {
			if r.URL.Path == "/start" {
				http.Redirect(w, r, target, http.StatusTemporaryRedirect)
			}
		}}
		equal(t, "status", status(clientOf(c, s, "api.test", "second.test:8443").Get("https://api.test/start")), 200)
		equal(t, "a token for "+target, s.seen[1].authorization != "", want)
	}
}

type closeRecorder struct {
	io.Reader
	closed bool
}

func (c *closeRecorder) Close() error {
	c.closed = true
	return nil
}

func TestTheTransportRefusesPlainHTTPAndClosesTheBody(t *testing.T) {
	s, body := &site{}, &closeRecorder{}
	client := clientOf(startEmulator(t).credential(), s, "api.test")
	expectError(t, errorOf(client.Post("http://api.test", "", body)), ErrConfig, "https")
	equal(t, "requests", len(s.seen), 0)
	equal(t, "closed", body.closed, true)
}

func TestBadTransportOptionsAreErrors(t *testing.T) {
	c, scopes := startEmulator(t).credential(), []string{scope}
	expectError(t, errorOf(NewTransport(nil, TransportOptions{})), ErrConfig, "credential")
	expectError(t, errorOf(NewTransport(c, TransportOptions{Hosts: []string{"api.test"}})), ErrConfig, "Scopes")
	expectError(t, errorOf(NewTransport(c, TransportOptions{Scopes: scopes})), ErrConfig, "Hosts")
	for _, host := range []string{"", "https://api.test", "api.test/path", "*.test", "user@api.test", ":443"} {
		expectError(t, errorOf(NewTransport(c, TransportOptions{Scopes: scopes, Hosts: []string{host}})), ErrConfig, "Hosts[0]")
	}
}
