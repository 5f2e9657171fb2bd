package connect

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"strings"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/oauth2"
	"golang.org/x/oauth2/google"
)

// GoogleLogin gets an OAuth token for Cloud SQL or AlloyDB.
type GoogleLogin struct {
	// Credentials is the JSON of a credentials file, or its path. If it is empty, the GOOGLE_* variables are tried, and
	// then the application default credentials.
	Credentials string
	// Impersonate is the email address of a service account.
	Impersonate string
	// Scopes default to the one that logs in to Cloud SQL and allows nothing else.
	Scopes []string

	source lazy[oauth2.TokenSource]
}

// Argument names the provider argument that turns this login on.
func (*GoogleLogin) Argument() string { return "gcp_iam_auth" }

func (*GoogleLogin) ifRefused() string {
	return "check that the instance has IAM authentication on, and this IAM user. " +
		"A service account's username is its address without .gserviceaccount.com, and AlloyDB needs gcp_iam_scopes"
}

const googleScopes = "https://www.googleapis.com/auth/"

func (g *GoogleLogin) password(ctx context.Context, conn *pgconn.Config) (string, error) {
	scopes := g.Scopes
	if len(scopes) == 0 {
		scopes = []string{googleScopes + "sqlservice.login"}
	}
	token, err := untilDone(ctx, func() (string, error) {
		// The token source outlives this connection, and so must the source's context.
		lasting := context.WithValue(context.Background(), oauth2.HTTPClient, &http.Client{Timeout: conn.ConnectTimeout})
		source, err := g.source.get(func() (oauth2.TokenSource, error) { return g.findSource(lasting, scopes) })
		if err != nil {
			return "", err
		}
		if g.Impersonate != "" {
			return g.impersonate(ctx, source, scopes)
		}
		own, err := source.Token()
		if err != nil {
			return "", err
		}
		return own.AccessToken, nil
	})
	if err != nil {
		return "", noToken(g, err, "check gcp_credentials, GOOGLE_CREDENTIALS or the application default credentials where Terraform runs")
	}
	return token, nil
}

// untilDone stops waiting for a call that takes no context.
func untilDone(ctx context.Context, call func() (string, error)) (string, error) {
	var token string
	done := make(chan error, 1)
	go func() {
		var err error
		token, err = call()
		done <- err
	}()
	select {
	case err := <-done:
		return token, err
	case <-ctx.Done():
		return "", ctx.Err()
	}
}

func (g *GoogleLogin) findSource(ctx context.Context, scopes []string) (_ oauth2.TokenSource, err error) {
	if g.Impersonate != "" {
		scopes = []string{googleScopes + "cloud-platform"}
	}
	text := cmp.Or(trimText(g.Credentials), variable("GOOGLE_CREDENTIALS", "GOOGLE_APPLICATION_CREDENTIALS"))
	if text == "" {
		return google.DefaultTokenSource(ctx, scopes...)
	}
	if !strings.HasPrefix(text, "{") {
		text, err = readSecretFile("gcp_credentials, GOOGLE_CREDENTIALS or GOOGLE_APPLICATION_CREDENTIALS", text)
		if err != nil {
			return nil, err
		}
	}
	var file struct{ Type google.CredentialsType }
	if json.Unmarshal([]byte(text), &file) != nil {
		return nil, errors.New("the credentials are not JSON")
	}
	credentials, err := google.CredentialsFromJSONWithType(ctx, []byte(text), file.Type, scopes...)
	if err != nil {
		return nil, err
	}
	return credentials.TokenSource, nil
}

// impersonate calls the IAM Credentials API over plain HTTP, since Google's client for it would link in gRPC and add megabytes.
func (g *GoogleLogin) impersonate(ctx context.Context, source oauth2.TokenSource, scopes []string) (string, error) {
	body, err := json.Marshal(map[string][]string{"scope": scopes})
	if err != nil {
		return "", err
	}
	service := cmp.Or(variable("GOOGLE_IAM_CREDENTIALS_CUSTOM_ENDPOINT"), "https://iamcredentials.googleapis.com/v1")
	address := strings.TrimSuffix(service, "/") + "/projects/-/serviceAccounts/" + url.PathEscape(g.Impersonate) + ":generateAccessToken"
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, address, bytes.NewReader(body))
	if err != nil {
		return "", err
	}
	request.Header.Set("Content-Type", "application/json")
	var answer struct{ AccessToken string }
	if err := callJSON(oauth2.NewClient(ctx, source), request, &answer); err != nil {
		return "", fmt.Errorf("cannot impersonate %s, which takes roles/iam.serviceAccountTokenCreator: %w", g.Impersonate, err)
	}
	return answer.AccessToken, nil
}
