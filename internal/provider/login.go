package provider

import (
	"errors"
	"fmt"

	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/provider/schema"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/provider/base"
)

type loginModel struct {
	PasswordCommand types.List `tfsdk:"password_command"`

	AWS            types.Bool   `tfsdk:"aws_rds_iam_auth"`
	AWSProfile     types.String `tfsdk:"aws_rds_iam_profile"`
	AWSRegion      types.String `tfsdk:"aws_rds_iam_region"`
	AWSRoleARN     types.String `tfsdk:"aws_rds_iam_provider_role_arn"`
	AWSEndpoint    types.String `tfsdk:"aws_rds_iam_endpoint"`
	AWSConfigFiles types.List   `tfsdk:"aws_shared_config_files"`

	Azure              types.Bool   `tfsdk:"azure_identity_auth"`
	AzureTenantID      types.String `tfsdk:"azure_tenant_id"`
	AzureClientIDFile  types.String `tfsdk:"azure_client_id_file_path"`
	AzureOIDCTokenFile types.String `tfsdk:"azure_oidc_token_file_path"`

	Google            types.Bool   `tfsdk:"gcp_iam_auth"`
	GoogleImpersonate types.String `tfsdk:"gcp_iam_impersonate_service_account"`
	GoogleCredentials types.String `tfsdk:"gcp_credentials"`
	GoogleScopes      types.List   `tfsdk:"gcp_iam_scopes"`
}

func loginAttributes() map[string]schema.Attribute {
	command := listArgument("A program and its arguments, run with no shell for each new connection. It prints the password.")
	command.Sensitive = true
	return map[string]schema.Attribute{
		"password_command": command,

		"aws_rds_iam_auth":              flagArgument("Log in to RDS or Aurora with an IAM token."),
		"aws_rds_iam_profile":           textArgument("The AWS profile that signs the token."),
		"aws_rds_iam_region":            textArgument("Defaults to the region in the server's name, then `AWS_REGION`, then the profile's."),
		"aws_rds_iam_provider_role_arn": textArgument("A role to assume before signing."),
		"aws_rds_iam_endpoint":          textArgument("The server's own `HOST:PORT`, to sign for where `host` is a DNS alias or a tunnel of your own."),
		"aws_shared_config_files":       listArgument("AWS configuration files to use in place of the runner's, such as HCP Terraform's `shared_config_file`."),

		"azure_identity_auth":        flagArgument("Log in to Azure Database for PostgreSQL with a Microsoft Entra token."),
		"azure_tenant_id":            textArgument("Defaults to `ARM_TENANT_ID`, then `AZURE_TENANT_ID`."),
		"azure_client_id_file_path":  textArgument("A file that holds the client ID, such as HCP Terraform's `client_id_file_path`."),
		"azure_oidc_token_file_path": textArgument("A file that holds an OIDC token, such as HCP Terraform's `oidc_token_file_path`."),

		"gcp_iam_auth":                        flagArgument("Log in to Cloud SQL or AlloyDB with a Google token."),
		"gcp_iam_impersonate_service_account": textArgument("The address of a service account whose token to use."),
		"gcp_credentials":                     secretArgument("A credentials file, such as HCP Terraform's `credentials`: a path, or the JSON itself. Defaults to `GOOGLE_CREDENTIALS`, then the application default credentials."),
		"gcp_iam_scopes":                      listArgument("The token's OAuth scopes. Defaults to Cloud SQL's `sqlservice.login`."),
	}
}

// login gives nil unless a cloud's token is used as the password. It reads a cloud's arguments only if its login is turned on.
func (m loginModel) login(p *base.Parser) connect.Login {
	text := func(name string, value types.String) string {
		return base.ParseString(p, path.Root(name), value, printable(name, parseTrimmed))
	}
	list := func(name string, value types.List) []string { return parseList(p, name, value) }

	var logins []connect.Login
	if p.Flag("aws_rds_iam_auth", m.AWS) {
		logins = append(logins, &connect.RDSLogin{
			Profile: text("aws_rds_iam_profile", m.AWSProfile), Region: text("aws_rds_iam_region", m.AWSRegion),
			RoleARN: text("aws_rds_iam_provider_role_arn", m.AWSRoleARN), Endpoint: text("aws_rds_iam_endpoint", m.AWSEndpoint),
			ConfigFiles: list("aws_shared_config_files", m.AWSConfigFiles),
		})
	}
	if p.Flag("azure_identity_auth", m.Azure) {
		logins = append(logins, &connect.AzureLogin{
			TenantID:      text("azure_tenant_id", m.AzureTenantID),
			ClientIDFile:  text("azure_client_id_file_path", m.AzureClientIDFile),
			OIDCTokenFile: text("azure_oidc_token_file_path", m.AzureOIDCTokenFile),
		})
	}
	if p.Flag("gcp_iam_auth", m.Google) {
		logins = append(logins, &connect.GoogleLogin{
			Credentials: base.ParseString(p, path.Root("gcp_credentials"), m.GoogleCredentials, base.ParseText),
			Impersonate: text("gcp_iam_impersonate_service_account", m.GoogleImpersonate), Scopes: list("gcp_iam_scopes", m.GoogleScopes),
		})
	}
	// In cyrilgdn/postgresql the scheme turns this argument on.
	if m.Google.IsNull() && m.GoogleImpersonate.ValueString() != "" {
		p.Warn("gcp_iam_impersonate_service_account has no effect", "Set gcp_iam_auth = true to log in as that service account, or remove the argument.")
	}
	if command := list("password_command", m.PasswordCommand); p.KnownAndValid("password_command") && !m.PasswordCommand.IsNull() {
		if len(command) == 0 || command[0] == "" {
			p.Fail(path.Root("password_command"), errors.New("it names no program; give the program and then its arguments, or null for none"))
		}
		logins = append(logins, connect.PasswordCommand(command))
	}

	if len(logins) == 0 {
		return nil
	}
	if len(logins) > 1 {
		p.Fail(path.Root(logins[1].Argument()), fmt.Errorf("%s is set as well, and a connection has one password; keep one of the two", logins[0].Argument()))
	}
	return logins[0]
}

func parseList(p *base.Parser, name string, list types.List) []string {
	if !p.Given(path.Root(name), list) {
		return nil
	}
	var texts []string
	for _, element := range list.Elements() {
		if element.IsNull() {
			p.Fail(path.Root(name), errors.New("an element is null; remove it, for instance with compact()"))
		}
		text, _ := element.(types.String)
		texts = append(texts, base.ParseString(p, path.Root(name), text, base.ParseText))
	}
	return texts
}
