package cloudtest

import (
	"cmp"
	"fmt"
	"net/http"
	"strings"
	"time"
)

// WrongAzureSecret is refused, in an answer that repeats it.
const WrongAzureSecret = "wrong-azure-secret"

// AzureScope is that of PostgreSQL in the public cloud.
const AzureScope = "https://ossrdbms-aad.database.windows.net/.default"

// serveAzure is Entra, whose identities are "TENANT/CLIENT by PROOF for SCOPE". It is also App Service's source of managed
// identities at /azure-identity, and GitHub's of assertions at /github.
func (c *Cloud) serveAzure(mux *http.ServeMux) {
	mux.HandleFunc("GET /{tenant}/v2.0/.well-known/openid-configuration", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"issuer": "%[1]s/%[2]s/v2.0", "authorization_endpoint": "%[1]s/%[2]s/authorize", "token_endpoint": "%[1]s/entra/%[2]s/token"}`,
			c.URL, r.PathValue("tenant"))
	})
	mux.HandleFunc("POST /entra/{tenant}/token", func(w http.ResponseWriter, r *http.Request) {
		proof := cmp.Or(r.FormValue("client_secret"), r.FormValue("client_assertion"))
		if proof == WrongAzureSecret {
			http.Error(w, `{"error": "invalid_client", "error_description": "AADSTS7000215: `+proof+` is not the secret"}`, http.StatusUnauthorized)
			return
		}
		if strings.HasPrefix(proof, "eyJ") {
			proof = "certificate"
		}
		scope, _, _ := strings.Cut(r.FormValue("scope"), " ")
		token := c.Issue(fmt.Sprintf("%s/%s by %s for %s", r.PathValue("tenant"), r.FormValue("client_id"), proof, scope))
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 5}`, token)
	})
	mux.HandleFunc("GET /azure-identity", func(w http.ResponseWriter, r *http.Request) {
		token := c.Issue(fmt.Sprintf("%s by managed identity for %s/.default", r.FormValue("client_id"), r.FormValue("resource")))
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_on": "%d"}`, token, time.Now().Add(5*time.Second).Unix())
	})
	mux.HandleFunc("GET /github", func(w http.ResponseWriter, r *http.Request) {
		fmt.Fprintf(w, `{"value": "%s to %s"}`, r.Header.Get("Authorization"), r.FormValue("audience"))
	})
}
