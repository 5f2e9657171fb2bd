// Package cloudtest stands in, on loopback, for the token services of AWS, Azure and Google, before a real PostgreSQL
// that takes their tokens as passwords.
package cloudtest

import (
	"crypto/rand"
	"encoding/pem"
	"fmt"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

// Cloud issues tokens that say who asked for them and how, and lets each role in only with the identity that it was
// made for. It calls every token short-lived, so that no SDK keeps one, but honours it until ExpireTokens.
type Cloud struct {
	// Server takes a token from the roles that NewRole makes, with TLS or without.
	Server *pgtest.Server
	CA     *pgtest.CA
	// URL is that of every token service.
	URL string

	t            *testing.T
	dir, trapURL string

	mu sync.Mutex
	// identities holds who each valid token or AWS key stands for.
	identities map[string]string
	allowed    map[string]string
	secrets    []string
	received   int
}

// tokenUsers is the role whose members log in by token, as rds_iam's do.
const tokenUsers = "token_users"

// New starts the services and the server.
func New(t *testing.T) *Cloud {
	t.Helper()
	c := &Cloud{t: t, dir: t.TempDir(), CA: pgtest.NewCA(t), identities: map[string]string{}, allowed: map[string]string{}}
	mux := http.NewServeMux()
	c.serveAWS(mux)
	c.serveAzure(mux)
	c.serveGoogle(mux)
	services := httptest.NewTLSServer(mux)
	t.Cleanup(services.Close)
	c.URL = services.URL
	servicesRoot := string(pem.EncodeToMemory(&pem.Block{Type: "CERTIFICATE", Bytes: services.Certificate().Raw}))
	c.File("roots.pem", c.CA.CertPEM+servicesRoot)
	c.File("services.pem", servicesRoot)

	trap := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("an SDK tried to leave this machine, for %s", r.Host)
		w.WriteHeader(http.StatusForbidden)
	}))
	t.Cleanup(trap.Close)
	c.trapURL = trap.URL

	rule := fmt.Sprintf(`host all +%s 127.0.0.1/32 ldap ldapserver=127.0.0.1 ldapport=%d ldapprefix=""`, tokenUsers, c.serveDirectory())
	c.Server = pgtest.NewServer(t, pgtest.Options{CA: c.CA, HBA: []string{rule}})
	c.Server.Database("postgres").For(t).Exec("CREATE ROLE " + tokenUsers)
	return c
}

// Env keeps every SDK from the metadata addresses and the real clouds. It is for an otherwise empty environment and home.
func (c *Cloud) Env() []string {
	return []string{
		"AWS_EC2_METADATA_DISABLED=true", "AWS_ENDPOINT_URL=" + c.URL + "/aws/",
		"AZURE_TOKEN_CREDENTIALS=EnvironmentCredential", "AZURE_AUTHORITY_HOST=" + c.URL + "/",
		"GOOGLE_APPLICATION_CREDENTIALS=" + filepath.Join(c.dir, "absent.json"), "GCE_METADATA_HOST=" + strings.TrimPrefix(c.trapURL, "http://"),
		"GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT=" + c.URL + "/google/v1/",
		// Go sends no request for a loopback address to a proxy, and every other one.
		"HTTP_PROXY=" + c.trapURL, "HTTPS_PROXY=" + c.trapURL, "SSL_CERT_FILE=" + filepath.Join(c.dir, "roots.pem"),
	}
}

// PrivateAuthority is an entry to add after Env. With it the system trusts the token services, and not the server's CA.
func (c *Cloud) PrivateAuthority() string {
	return "SSL_CERT_FILE=" + filepath.Join(c.dir, "services.pem")
}

// File writes a file for the provider to read, and gives its path.
func (c *Cloud) File(name, text string) string {
	c.t.Helper()
	path := filepath.Join(c.dir, name)
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		c.t.Fatal(err)
	}
	return path
}

// NewRole makes a superuser that can log in only with a token of this identity.
func (c *Cloud) NewRole(identity string) string {
	return c.NamedRole(pgtest.UniqueName("iam"), identity)
}

// NamedRole is NewRole with a given name.
func (c *Cloud) NamedRole(name, identity string) string {
	c.t.Helper()
	c.Server.Database("postgres").For(c.t).Exec("CREATE ROLE " + pgtest.Ident(name) + " LOGIN SUPERUSER IN ROLE " + tokenUsers)
	c.mu.Lock()
	defer c.mu.Unlock()
	c.allowed[name] = identity
	return name
}

// Issue gives a new token for the identity.
func (c *Cloud) Issue(identity string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	token := rand.Text()
	c.identities[token] = identity
	c.secrets = append(c.secrets, token)
	return token
}

func (c *Cloud) identityOf(token string) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.identities[token]
}

// ExpireTokens ends every token and temporary AWS key that has been issued.
func (c *Cloud) ExpireTokens() {
	c.mu.Lock()
	defer c.mu.Unlock()
	clear(c.identities)
}

// Secrets gives every token that was issued, and every password that the server was sent.
func (c *Cloud) Secrets() []string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.secrets
}

// TokensReceived counts the passwords that the server was sent.
func (c *Cloud) TokensReceived() int {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.received
}

func (c *Cloud) admits(role, password string) bool {
	identity := c.identityOf(password)
	if strings.Contains(password, "X-Amz-Signature") {
		identity = c.signerOf(password, role)
	}
	c.mu.Lock()
	defer c.mu.Unlock()
	c.secrets = append(c.secrets, password)
	c.received++
	if identity != c.allowed[role] {
		c.t.Logf("%s is for %q, and the token is for %q", role, c.allowed[role], identity)
	}
	return identity == c.allowed[role]
}
