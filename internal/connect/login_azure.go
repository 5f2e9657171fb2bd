package connect

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/Azure/azure-sdk-for-go/sdk/azcore"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/cloud"
	"github.com/Azure/azure-sdk-for-go/sdk/azcore/policy"
	"github.com/jackc/pgx/v5/pgconn"
)

// AzureLogin gets a token from Microsoft Entra. An empty field is taken from the ARM_* and AZURE_* environment variables.
type AzureLogin struct {
	TenantID                    string
	ClientIDFile, OIDCTokenFile string

	credential lazy[azcore.TokenCredential]
}

// Argument names the provider argument that turns this login on.
func (*AzureLogin) Argument() string { return "azure_identity_auth" }

func (*AzureLogin) ifRefused() string {
	return "check the tenant, and that username is the role of that Entra user, group or identity, letter case included"
}

func (a *AzureLogin) password(ctx context.Context, conn *pgconn.Config) (string, error) {
	const remedy = "check azure_tenant_id, and the ARM_* or AZURE_* variables or the az login where Terraform runs"
	where, err := findAzureCloud(conn.Host)
	if err != nil {
		return "", noToken(a, err, "use public, usgovernment or china")
	}
	credential, err := a.credential.get(func() (azcore.TokenCredential, error) { return a.findCredential(where) })
	if err != nil {
		return "", noToken(a, err, remedy)
	}
	scope := "https://ossrdbms-aad." + where.tokenDomain + "/.default"
	token, err := credential.GetToken(ctx, policy.TokenRequestOptions{Scopes: []string{scope}, TenantID: a.TenantID})
	if err != nil {
		return "", noToken(a, err, remedy, os.Getenv("ARM_CLIENT_SECRET"), os.Getenv("AZURE_CLIENT_SECRET"), os.Getenv("ARM_OIDC_TOKEN"))
	}
	return token.Token, nil
}

type azureCloud struct {
	// name is the cloud's value of ARM_ENVIRONMENT.
	name, authority           string
	serverDomain, tokenDomain string
	// privateAuthority is set if AZURE_AUTHORITY_HOST is none of Microsoft's clouds, so that instance discovery must be off.
	privateAuthority bool
}

// findAzureCloud identifies the cloud by ARM_ENVIRONMENT, or else AZURE_AUTHORITY_HOST, or else the server's name. The
// default is the public cloud.
func findAzureCloud(host string) (azureCloud, error) {
	clouds := []azureCloud{
		{name: "public", authority: cloud.AzurePublic.ActiveDirectoryAuthorityHost, serverDomain: ".azure.com", tokenDomain: "database.windows.net"},
		{name: "usgovernment", authority: cloud.AzureGovernment.ActiveDirectoryAuthorityHost, serverDomain: ".usgovcloudapi.net", tokenDomain: "database.usgovcloudapi.net"},
		{name: "china", authority: cloud.AzureChina.ActiveDirectoryAuthorityHost, serverDomain: ".chinacloudapi.cn", tokenDomain: "database.chinacloudapi.cn"},
	}
	name := strings.ToLower(variable("ARM_ENVIRONMENT"))
	authority := variable("AZURE_AUTHORITY_HOST")
	named := slices.IndexFunc(clouds, func(c azureCloud) bool { return c.name == name })
	if name != "" && named < 0 {
		return azureCloud{}, fmt.Errorf("ARM_ENVIRONMENT names the unknown cloud %q", name)
	}
	byAuthority := slices.IndexFunc(clouds, func(c azureCloud) bool { return c.authority == strings.TrimSuffix(authority, "/")+"/" })
	byServer := slices.IndexFunc(clouds, func(c azureCloud) bool { return strings.HasSuffix(strings.ToLower(host), c.serverDomain) })

	found := clouds[0]
	for _, i := range []int{named, byAuthority, byServer} {
		if i >= 0 {
			found = clouds[i]
			break
		}
	}
	found.authority = cmp.Or(authority, found.authority)
	found.privateAuthority = authority != "" && byAuthority < 0
	return found, nil
}
