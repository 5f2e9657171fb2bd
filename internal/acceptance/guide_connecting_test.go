package acceptance

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/cloudtest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// redirectBlock has an example's provider block lead to the endpoint, by an override file. The rest stays as written.
func redirectBlock(f *acctest.Fixture, block string, to pgtest.Endpoint, further string) *acctest.Fixture {
	return f.Write("provider.tf", block).Write("override.tf", fmt.Sprintf(`provider "postgresql" {
		host     = %q
		port     = %d
		database = %q
		username = %q
		%s
	}`, to.Host, to.Port, to.Database, to.User, further))
}

func guideConnecting(t *testing.T, e *acctest.Example) {
	c := newCloud(t)
	db := c.Server.NewDB(t, acctest.FeedTable)
	aws, google := awsLogins(c), googleLogins(c)["default credentials"]
	const alloyDBScope = "https://www.googleapis.com/auth/alloydb.login"
	const inRegion, notAmazon = "AWS_REGION=eu-west-1", `sslrootcert = "server-ca.pem"`
	dynamic := fmt.Sprintf(`TF_VAR_tfc_aws_dynamic_credentials={ default = { shared_config_file = %q }, aliases = {} }`, awsDynamicFile(c))
	vault := c.File("vault", "#!/bin/sh\necho "+c.Issue("vault"))
	acctest.Must(t, os.Chmod(vault, 0o700))

	for name, service := range map[string]struct {
		// identity is that of the token. Without one, the login is by password.
		identity, override string
		env                []string
	}{
		"rds.tf":                 {aws["keys, beside a password"].identity, notAmazon, []string{"AWS_ACCESS_KEY_ID=ENVKEY", "AWS_SECRET_ACCESS_KEY=" + cloudtest.AWSSecret, inRegion}},
		"dynamic-credentials.tf": {aws["dynamic credentials"].identity, notAmazon, []string{dynamic, inRegion}},
		"cloud-sql.tf":           {identity: google.identity, env: google.env},
		"alloydb.tf":             {identity: "runner for " + alloyDBScope, env: google.env},
		"azure.tf":               {identity: azureLogins(c)["OIDC file"].identity, env: azureLogins(c)["OIDC file"].env},
		"command.tf":             {identity: "vault", env: []string{"PATH=" + filepath.Dir(vault)}},
		"supabase.tf":            {},
		"neon.tf":                {},
		"aiven.tf":               {},
	} {
		block, login := e.File(name), db.Endpoint()
		if service.identity != "" {
			login.User = c.NewRole(service.identity)
		}
		t.Run(name, func(t *testing.T) {
			f := acctest.FixtureOn(t, db).Env(c.Env()...).Env(service.env...).Env("PGPASSWORD=" + login.Password)
			if hasPublicAuthority := name == "azure.tf" || name == "neon.tf"; !hasPublicAuthority {
				f.Env(c.PrivateAuthority())
			}
			redirectBlock(f, block, login, service.override).Write("server-ca.pem", c.CA.CertPEM)
			f.Config(fmt.Sprintf(`resource "postgresql_publication" "feed" {
				name   = %s
				tables = ["t"]
			}`, tfcli.Quote(name))).Apply().Quiet()
			acctest.Equal(t, db.Value("SELECT pubowner::regrole FROM pg_publication WHERE pubname = $1", name), login.User)
		})
	}
}
