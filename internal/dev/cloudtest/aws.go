package cloudtest

import (
	"crypto/hmac"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"net/http"
	"net/url"
	"strings"
	"time"
)

// AWSSecret is the secret of any access key. A key that the cloud did not issue is its own identity.
const AWSSecret = "made-up-aws-secret"

// DeniedRole cannot be assumed.
const DeniedRole = "arn:aws:iam::1:role/denied"

const assumedRole = `<%[1]sResponse><%[1]sResult><Credentials><AccessKeyId>ASIA</AccessKeyId><SecretAccessKey>%[2]s</SecretAccessKey>
<SessionToken>%[3]s</SessionToken><Expiration>%[4]s</Expiration></Credentials></%[1]sResult></%[1]sResponse>`

// serveAWS is STS. An assumed role's identity is "CALLER as ROLE", where a web identity's caller is its token.
func (c *Cloud) serveAWS(mux *http.ServeMux) {
	mux.HandleFunc("POST /aws/", func(w http.ResponseWriter, r *http.Request) {
		if r.FormValue("RoleArn") == DeniedRole {
			http.Error(w, "<ErrorResponse><Error><Code>AccessDenied</Code><Message>not trusted</Message></Error></ErrorResponse>", http.StatusForbidden)
			return
		}
		caller := r.FormValue("WebIdentityToken")
		if _, credential, signed := strings.Cut(r.Header.Get("Authorization"), "Credential="); signed {
			key, _, _ := strings.Cut(credential, "/")
			caller = c.holderOf(key, r.Header.Get("X-Amz-Security-Token"))
		}
		session := c.Issue(caller + " as " + r.FormValue("RoleArn"))
		fmt.Fprintf(w, assumedRole, r.FormValue("Action"), AWSSecret, session, time.Now().Add(30*time.Second).UTC().Format(time.RFC3339))
	})
}

func (c *Cloud) holderOf(key, session string) string {
	if session != "" {
		return c.identityOf(session)
	}
	return key
}

// signerOf checks an RDS token by the rules of Signature Version 4, and gives "HOLDER in REGION for HOST:PORT".
func (c *Cloud) signerOf(token, role string) string {
	parsed, err := url.Parse("https://" + token)
	if err != nil {
		return "malformed"
	}
	query := parsed.Query()
	signature := query.Get("X-Amz-Signature")
	query.Del("X-Amz-Signature")
	key, scope, _ := strings.Cut(query.Get("X-Amz-Credential"), "/")
	request := strings.Join([]string{"GET", "/", strings.ReplaceAll(query.Encode(), "+", "%20"), "host:" + parsed.Host + "\n", "host", digest("")}, "\n")

	steps := strings.Split(scope, "/")
	signed := []byte("AWS4" + AWSSecret)
	for _, text := range append(steps, strings.Join([]string{"AWS4-HMAC-SHA256", query.Get("X-Amz-Date"), scope, digest(request)}, "\n")) {
		mac := hmac.New(sha256.New, signed)
		mac.Write([]byte(text))
		signed = mac.Sum(nil)
	}
	if hex.EncodeToString(signed) != signature || steps[2] != "rds-db" || query.Get("Action") != "connect" || query.Get("DBUser") != role {
		return "badly signed"
	}
	return fmt.Sprintf("%s in %s for %s", c.holderOf(key, query.Get("X-Amz-Security-Token")), steps[1], parsed.Host)
}

func digest(text string) string { return fmt.Sprintf("%x", sha256.Sum256([]byte(text))) }
