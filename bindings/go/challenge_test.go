package aztoken

import (
	"io"
	"net/http"
	"strings"
	"testing"
)

const revocation = `{"access_token":{"nbf":{"essential":true,"value":"1800000000"}}}`

func TestTheTransportAnswersAClaimsChallengeOnce(t *testing.T) {
	for _, test := range []struct {
		name                       string
		body                       io.Reader
		refusals, status, requests int
	}{
		{"accepted", strings.NewReader("body"), 1, 200, 4},
		{"refused again", nil, 5, 401, 4},
		{"a spent body", io.MultiReader(strings.NewReader("body")), 1, 401, 3},
	} {
		t.Run(test.name, func(t *testing.T) {
			e := startEmulator(t)
			url := e.fields["http_url"]
			options := TransportOptions{Scopes: []string{scope}, Hosts: []string{strings.TrimPrefix(url, "http://")}, EnableCAE: true}
			client := &http.Client{Transport: must(NewTransport(e.credential(), options))}
			defer client.CloseIdleConnections()
			e.run("add_fault", object{"fault": object{"kind": "challenge", "claims": revocation}, "times": test.refusals, "matching": "/resource"}, nil)
			request := must(http.NewRequest("POST", url+"/resource?audience="+audience, test.body))
			if test.body != nil {
				request.ContentLength = int64(len("body"))
			}
			equal(t, "status", status(client.Do(request)), test.status)
			e.expectRequests(test.requests)

			var sent []struct{ Body string }
			e.run("requests", object{}, &sent)
			equal(t, "CAE at first", strings.Contains(sent[0].Body, "cp1"), true)
			equal(t, "CAE and the claims", strings.Contains(sent[2].Body, "cp1") && strings.Contains(sent[2].Body, "1800000000"), true)

			e.run("clear_faults", object{}, nil)
			equal(t, "the next status", status(client.Get(url+"/resource?audience="+audience)), 200)
			e.expectRequests(test.requests + 1)
		})
	}
}

func TestAVaultNamesItsScopeOnlyFromItsOwnDomain(t *testing.T) {
	c, header := startEmulator(t).credential(), http.Header{}
	header.Add("WWW-Authenticate", "Basic realm=\"\xff\"")
	header.Add("WWW-Authenticate", `Bearer resource="https://vault.test"`)
	request := must(c.AnswerChallenge(t.Context(), TokenRequest{EnableCAE: true}, "", header, "mine.vault.test"))
	equal(t, "scopes", strings.Join(request.Scopes, " "), "https://vault.test/.default")
	equal(t, "CAE", request.EnableCAE, true)
	expectError(t, errorOf(c.AnswerChallenge(t.Context(), TokenRequest{}, "", header, "other.test")), ErrProtocol, "host")
}

func TestTheAuxiliaryHeaderHasTheAdditionalTenants(t *testing.T) {
	const other = "7e4a4700-0000-4000-8000-0000000000f1"
	e, request := startEmulator(t), TokenRequest{Scopes: []string{scope}}
	equal(t, "without tenants", must(e.credential().AuxiliaryHeader(t.Context(), request)), "")

	e.run("add_app", object{"tenant_id": other, "client_id": e.fields["client_id"]}, nil)
	config := e.config()
	config.AdditionalTenants = []string{other}
	header := must(newCredential(t, config).AuxiliaryHeader(t.Context(), request))
	equal(t, "tenant", e.claims(strings.TrimPrefix(header, "Bearer "))["tid"], any(other))
}
