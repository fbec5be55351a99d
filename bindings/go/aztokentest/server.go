package aztokentest

import (
	"crypto/rand"
	"encoding/base64"
	"encoding/json"
	"net/http"
	"strings"
	"time"
)

const (
	managedIdentityPath = "/managed-identity"
	defaultScopeSuffix  = "/.default"
	lifeSeconds         = 3600
)

func (f *Fake) routes() http.Handler {
	routes := http.NewServeMux()
	routes.HandleFunc("POST /{tenant}/oauth2/v2.0/token", f.serveForm)
	// AD FS
	routes.HandleFunc("POST /{tenant}/oauth2/token", f.serveForm)
	routes.HandleFunc("GET /{tenant}"+managedIdentityPath, f.serveForm)
	return routes
}

// serveForm answers an authority's form or a managed identity's query.
func (f *Fake) serveForm(w http.ResponseWriter, r *http.Request) {
	scopes := strings.Fields(r.FormValue("scope"))
	if len(scopes) == 0 {
		scopes = []string{r.FormValue("resource") + defaultScopeSuffix}
	}
	request := newRequest(r.PathValue("tenant"), r.FormValue("client_id"), scopes, r.FormValue("claims"))
	request.ClientSecret, request.Assertion = r.FormValue("client_secret"), r.FormValue("client_assertion")
	request.Token = newToken(request)
	f.record(request)
	w.Header().Set("Content-Type", "application/json")
	// Writing fails only if the client has stopped.
	_ = json.NewEncoder(w).Encode(map[string]any{"access_token": request.Token, "token_type": "Bearer", "expires_in": lifeSeconds})
}

// newToken makes a JWT, since some providers read the tenant and the app from a token's claims.
func newToken(request Request) string {
	now := time.Now().Unix()
	// Strings and numbers always marshal.
	claims, _ := json.Marshal(map[string]any{
		"tid":   request.TenantID,
		"appid": request.ClientID,
		"aud":   strings.TrimSuffix(request.Scopes[0], defaultScopeSuffix),
		"iat":   now,
		"exp":   now + lifeSeconds,
		"uti":   rand.Text(),
	})
	encode := base64.RawURLEncoding.EncodeToString
	return encode([]byte(`{"alg":"none","typ":"JWT"}`)) + "." + encode(claims) + "." + encode([]byte("unsigned"))
}
