package cloudtest

import (
	"crypto/rand"
	"crypto/rsa"
	"crypto/x509"
	"encoding/base64"
	"encoding/json"
	"encoding/pem"
	"fmt"
	"math/big"
	"net/http"
	"strings"
	"sync"
	"time"
)

// GoogleScope is the one that logs in to Cloud SQL.
const GoogleScope = "https://www.googleapis.com/auth/sqlservice.login"

// DeniedAccount cannot be impersonated.
const DeniedAccount = "denied@project.iam.gserviceaccount.com"

// serveGoogle gives identities such as "ACCOUNT for SCOPE" and "CALLER as ACCOUNT for SCOPE".
func (c *Cloud) serveGoogle(mux *http.ServeMux) {
	mux.HandleFunc("POST /google/token", func(w http.ResponseWriter, r *http.Request) {
		claims := struct{ Iss, Scope string }{r.FormValue("subject_token"), r.FormValue("scope")}
		if parts := strings.Split(r.FormValue("assertion"), "."); len(parts) == 3 {
			payload, _ := base64.RawURLEncoding.DecodeString(parts[1]) // What does not decode is an identity that no role has.
			_ = json.Unmarshal(payload, &claims)
		}
		w.Header().Set("Content-Type", "application/json")
		fmt.Fprintf(w, `{"access_token": %q, "token_type": "Bearer", "expires_in": 5}`, c.Issue(claims.Iss+" for "+claims.Scope))
	})
	mux.HandleFunc("POST /google/v1/projects/-/serviceAccounts/{call}", func(w http.ResponseWriter, r *http.Request) {
		account := strings.TrimSuffix(r.PathValue("call"), ":generateAccessToken")
		bearer := c.identityOf(strings.TrimPrefix(r.Header.Get("Authorization"), "Bearer "))
		caller, mayCall := strings.CutSuffix(bearer, " for https://www.googleapis.com/auth/cloud-platform")
		var request struct{ Scope []string }
		if json.NewDecoder(r.Body).Decode(&request) != nil || !mayCall || account == DeniedAccount {
			http.Error(w, `{"error": {"status": "PERMISSION_DENIED"}}`, http.StatusForbidden)
			return
		}
		token := c.Issue(fmt.Sprintf("%s as %s for %s", caller, account, strings.Join(request.Scope, " ")))
		fmt.Fprintf(w, `{"accessToken": %q, "expireTime": %q}`, token, time.Now().Add(5*time.Second).Format(time.RFC3339))
	})
}

// RSAIdentity is a PEM key and its certificate, for a Google service account or an Azure application.
var RSAIdentity = sync.OnceValues(func() (key, certificate string) {
	private, _ := rsa.GenerateKey(rand.Reader, 2048) // None of these fails on such input.
	encoded, _ := x509.MarshalPKCS8PrivateKey(private)
	template := &x509.Certificate{SerialNumber: big.NewInt(1), NotAfter: time.Now().Add(time.Hour)}
	signed, _ := x509.CreateCertificate(rand.Reader, template, template, private.Public(), private)
	return string(pem.EncodeToMemory(&pem.Block{Type: "PRIVATE KEY", Bytes: encoded})), string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: signed}))
})

// GoogleKey is the JSON key of a service account.
func (c *Cloud) GoogleKey(account string) string {
	key, _ := RSAIdentity()
	return fmt.Sprintf(`{"type": "service_account", "client_email": %q, "private_key": %q, "token_uri": "%s/google/token"}`, account, key, c.URL)
}

// GoogleFederation is the JSON with which a workload, as HCP Terraform's runs do, trades its assertion for an account's token.
func (c *Cloud) GoogleFederation(assertion, account string) string {
	return fmt.Sprintf(`{"type": "external_account", "audience": "pool", "subject_token_type": "urn:ietf:params:oauth:token-type:jwt",
		"token_url": "%[1]s/google/token", "credential_source": {"file": %[2]q},
		"service_account_impersonation_url": "%[1]s/google/v1/projects/-/serviceAccounts/%[3]s:generateAccessToken"}`,
		c.URL, c.File("google-"+assertion, assertion), account)
}
