package connect

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"os"
	"strconv"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azidentity"
)

// azureApplication is the Entra application that logs in, with its tenant and cloud.
type azureApplication struct {
	tenant, client string
	options        azcore.ClientOptions
	noDiscovery    bool
}

// findCredential chooses a credential from the arguments and from the azurerm provider's ARM_* variables, which the SDK
// does not read.
func (a *AzureLogin) findCredential(where azureCloud) (_ azcore.TokenCredential, err error) {
	app := azureApplication{
		tenant:      cmp.Or(a.TenantID, variable("ARM_TENANT_ID", "AZURE_TENANT_ID")),
		options:     azcore.ClientOptions{Cloud: cloud.Configuration{ActiveDirectoryAuthorityHost: where.authority}},
		noDiscovery: where.privateAuthority,
	}
	// An identity in the SDK's AZURE_* variables takes precedence over one in the ARM_* variables, which may be a different one.
	sdkHasItsOwn := variable("AZURE_CLIENT_SECRET", "AZURE_CLIENT_CERTIFICATE_PATH", "AZURE_FEDERATED_TOKEN_FILE") != ""
	if sdkHasItsOwn && a.ClientIDFile == "" && a.OIDCTokenFile == "" {
		app.tenant = a.TenantID
		return app.bySDK()
	}
	if a.ClientIDFile != "" {
		app.client, err = readSecretFile("azure_client_id_file_path", a.ClientIDFile)
	} else {
		app.client, err = variableOrFile("ARM_CLIENT_ID")
	}
	if err != nil {
		return nil, err
	}
	managed, _ := strconv.ParseBool(variable("ARM_USE_MSI")) // What is not true is off.
	federated, _ := strconv.ParseBool(variable("ARM_USE_OIDC"))

	var create func() (azcore.TokenCredential, error)
	switch {
	case a.OIDCTokenFile != "":
		create = app.byAssertion(func(context.Context) (string, error) {
			return readSecretFile("azure_oidc_token_file_path", a.OIDCTokenFile)
		})
	case variable("ARM_CLIENT_CERTIFICATE", "ARM_CLIENT_CERTIFICATE_PATH") != "":
		create = app.byCertificate
	case variable("ARM_CLIENT_SECRET", "ARM_CLIENT_SECRET_FILE_PATH") != "":
		create = app.bySecret
	case variable("ARM_OIDC_TOKEN", "ARM_OIDC_TOKEN_FILE_PATH") != "":
		create = app.byAssertion(func(context.Context) (string, error) { return variableOrFile("ARM_OIDC_TOKEN") })
	case federated && variable("ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL") != "":
		create = app.byAssertion(requestOIDCToken)
	case a.ClientIDFile != "":
		return nil, errors.New("azure_client_id_file_path is set without azure_oidc_token_file_path")
	case managed:
		return app.byManagedIdentity()
	default:
		return app.bySDK()
	}
	app.client = cmp.Or(app.client, variable("AZURE_CLIENT_ID"))
	switch {
	case app.tenant == "":
		return nil, errors.New("neither azure_tenant_id nor ARM_TENANT_ID is set")
	case app.client == "":
		return nil, errors.New("neither azure_client_id_file_path nor ARM_CLIENT_ID is set")
	}
	return create()
}

// variableOrFile reads the environment variable NAME, or else the file that NAME_FILE_PATH names.
func variableOrFile(name string) (string, error) {
	path := variable(name + "_FILE_PATH")
	if variable(name) != "" || path == "" {
		return variable(name), nil
	}
	return readSecretFile(name+"_FILE_PATH", path)
}

func (app *azureApplication) bySDK() (azcore.TokenCredential, error) {
	options := &azidentity.DefaultAzureCredentialOptions{TenantID: app.tenant, ClientOptions: app.options, DisableInstanceDiscovery: app.noDiscovery}
	if app.tenant != "" {
		// The credential of the AZURE_* variables disregards TenantID, and serves another tenant only if that is allowed.
		options.AdditionallyAllowedTenants = []string{app.tenant}
	}
	return azidentity.NewDefaultAzureCredential(options)
}

func (app *azureApplication) byManagedIdentity() (azcore.TokenCredential, error) {
	options := &azidentity.ManagedIdentityCredentialOptions{ClientOptions: app.options}
	if app.client != "" {
		options.ID = azidentity.ClientID(app.client)
	}
	return azidentity.NewManagedIdentityCredential(options)
}

func (app *azureApplication) bySecret() (azcore.TokenCredential, error) {
	secret, err := variableOrFile("ARM_CLIENT_SECRET")
	if err != nil {
		return nil, err
	}
	return azidentity.NewClientSecretCredential(app.tenant, app.client, secret,
		&azidentity.ClientSecretCredentialOptions{ClientOptions: app.options, DisableInstanceDiscovery: app.noDiscovery})
}

func (app *azureApplication) byCertificate() (azcore.TokenCredential, error) {
	bundle, err := base64.StdEncoding.DecodeString(variable("ARM_CLIENT_CERTIFICATE"))
	if err == nil && len(bundle) == 0 {
		bundle, err = os.ReadFile(expandHome(variable("ARM_CLIENT_CERTIFICATE_PATH")))
	}
	if err != nil {
		return nil, fmt.Errorf("cannot read ARM_CLIENT_CERTIFICATE, which is base64, or ARM_CLIENT_CERTIFICATE_PATH: %w", err)
	}
	certificates, key, err := azidentity.ParseCertificates(bundle, []byte(os.Getenv("ARM_CLIENT_CERTIFICATE_PASSWORD")))
	if err != nil {
		return nil, fmt.Errorf("the client certificate must be PEM text with its key, or PKCS #12 as openssl's -legacy writes it: %w", err)
	}
	return azidentity.NewClientCertificateCredential(app.tenant, app.client, certificates, key,
		&azidentity.ClientCertificateCredentialOptions{ClientOptions: app.options, DisableInstanceDiscovery: app.noDiscovery})
}

// byAssertion calls read for each new token, since the CI platform replaces the OIDC token during a long run.
func (app *azureApplication) byAssertion(read func(context.Context) (string, error)) func() (azcore.TokenCredential, error) {
	return func() (azcore.TokenCredential, error) {
		return azidentity.NewClientAssertionCredential(app.tenant, app.client, read,
			&azidentity.ClientAssertionCredentialOptions{ClientOptions: app.options, DisableInstanceDiscovery: app.noDiscovery})
	}
}

// requestOIDCToken asks GitHub Actions for the job's assertion.
func requestOIDCToken(ctx context.Context) (string, error) {
	address, err := url.Parse(variable("ARM_OIDC_REQUEST_URL", "ACTIONS_ID_TOKEN_REQUEST_URL"))
	if err != nil {
		return "", err
	}
	query := address.Query()
	query.Set("audience", cmp.Or(query.Get("audience"), "api://AzureADTokenExchange"))
	address.RawQuery = query.Encode()
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address.String(), nil)
	if err != nil {
		return "", err
	}
	request.Header.Set("Authorization", "Bearer "+variable("ARM_OIDC_REQUEST_TOKEN", "ACTIONS_ID_TOKEN_REQUEST_TOKEN"))
	var answer struct{ Value string }
	err = callJSON(http.DefaultClient, request, &answer)
	return answer.Value, err
}
