package aztoken

import (
	"context"
	"net/http"
	"strings"
)

// AuxiliaryHeaderName is the header whose value [Credential.AuxiliaryHeader] gives.
const AuxiliaryHeaderName = "x-ms-authorization-auxiliary"

// AnswerChallenge returns the request whose token to retry with, once, after a 401 with this header.
// refused is the value of the token that request gave, or "". If the header holds claims, the new
// request carries them, and its token replaces the refused one. Otherwise that one is invalidated.
//
// A request without scopes takes its scope and tenant from the challenge, as Key Vault expects.
// Then host, which sent the 401, must be below the resource's host.
func (c *Credential) AnswerChallenge(ctx context.Context, request TokenRequest, refused string, header http.Header, host string) (TokenRequest, error) {
	if !allUTF8(request.Scopes...) || !allUTF8(request.TenantID) {
		return TokenRequest{}, notUTF8("a scope or the tenant")
	}
	args := struct {
		tokenArgs
		Challenge string `json:"www_authenticate"`
		Token     string `json:"token,omitempty"`
		Host      string `json:"host"`
	}{tokenArgs{Scopes: request.Scopes, TenantID: request.TenantID}, strings.Join(header.Values("WWW-Authenticate"), ", "), refused, host}
	var reply tokenArgs
	if err := c.withdraw(ctx, "answer_challenge", args, &reply); err != nil {
		return TokenRequest{}, err
	}
	request.Scopes, request.TenantID, request.Claims = reply.Scopes, reply.TenantID, reply.Claims
	return request, nil
}

// AuxiliaryHeader returns the value of [AuxiliaryHeaderName] to send beside the token of request.
// It has a token for each of tenants, or without any for each that [Config.AdditionalTenants]
// names, and is "" if there are none. At most three are allowed. The value is a secret.
func (c *Credential) AuxiliaryHeader(ctx context.Context, request TokenRequest, tenants ...string) (string, error) {
	if !allUTF8(request.Scopes...) || !allUTF8(request.TenantID) || !allUTF8(tenants...) {
		return "", notUTF8("a scope or a tenant")
	}
	if request.Timeout < 0 {
		return "", negativeTimeout()
	}
	request.Claims = ""
	args := struct {
		tokenArgs
		Tenants []string `json:"tenants,omitempty"`
	}{request.args(), tenants}
	var reply struct{ Header string }
	err := c.call(ctx, "auxiliary_header", args, &reply)
	return reply.Header, err
}
