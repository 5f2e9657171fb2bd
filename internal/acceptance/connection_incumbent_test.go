package acceptance

import (
	"fmt"
	"path/filepath"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestProviderBlockOfTheIncumbent(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	ca := pgtest.NewCA(t)
	server := pgtest.NewServer(t, pgtest.Options{CA: ca, HBA: []string{"hostssl all certified 127.0.0.1/32 cert"}})
	server.Database("postgres").For(t).Exec("CREATE ROLE certified LOGIN SUPERUSER")
	fixture := func(t *testing.T) *acctest.Fixture {
		t.Parallel()
		return acctest.FixtureOn(t, server.NewDB(t, acctest.FeedTable)).Config(acctest.FeedConfig)
	}
	root, client := "sslrootcert = "+tfcli.Quote(ca.CertPEM), ca.Client(t, "certified")

	t.Run("every argument", func(t *testing.T) {
		f := fixture(t).Write("client.key", client.KeyPEM).Write("client.crt", client.CertPEM)
		applied := f.ProviderOnly(`scheme = "postgres"`, `host = "127.0.0.1"`, fmt.Sprint("port = ", server.Port), "database = "+tfcli.Quote(f.DB.Name),
			`username = "certified"`, `ssl_mode = "verify-full"`, root, "max_connections = 0", "connect_timeout = -1",
			"superuser = false", `expected_version = "14.2"`, `database_username = "certified"`,
			"aws_rds_iam_auth = false", `aws_rds_iam_profile = "unused"`, `aws_rds_iam_region = ""`, "aws_rds_iam_provider_role_arn = null",
			"azure_identity_auth = false", `azure_tenant_id = "unused"`, `gcp_iam_impersonate_service_account = ""`,
			fmt.Sprintf("clientcert {\ncert = %q\nkey = %q\n}", filepath.Join(f.TF.Dir, "client.crt"), "client.key")).Apply().OK()
		for _, notice := range []string{"Remove `superuser`", "Remove `expected_version`", "Remove `database_username`", "Rename `ssl_mode`"} {
			applied.Require(applied.Has(tfcli.Warning, "", []string{notice}), "the notice %q", notice)
		}
		acctest.Equal(t, f.DB.Value("SELECT pubowner::regrole FROM pg_publication"), "certified")
	})
	t.Run("nulls, and a certificate inline", func(t *testing.T) {
		f := fixture(t)
		f.ProviderOnly(`host = "127.0.0.1"`, fmt.Sprint("port = ", server.Port), "database = "+tfcli.Quote(f.DB.Name), `username = "certified"`,
			"superuser = null", "expected_version = null", "scheme = null", "max_connections = -1",
			fmt.Sprintf("dynamic \"clientcert\" {\nfor_each = [1]\ncontent {\ncert = %s\nkey = %s\nsslinline = true\n}\n}", tfcli.Quote(client.CertPEM), tfcli.Quote(client.KeyPEM)),
		).Apply().Quiet()
	})
	t.Run("awspostgres verifies whatever sslmode says", func(t *testing.T) {
		const scheme = `scheme = "awspostgres"`
		f := fixture(t)
		// The runner's root.crt is for other servers.
		f.Env("HOME="+f.TF.Dir).Write(".postgresql/root.crt", ca.CertPEM)
		f.Provider(scheme).Plan().Fails("certificate", "sslrootcert")
		f.Provider(scheme, root, `host = "localhost"`, `sslmode = "require"`).Plan().Fails("certificate", "localhost")
		f.Provider(scheme, root).Apply().Quiet()
	})
	t.Run("gcppostgres", func(t *testing.T) {
		fixture(t).Provider(`scheme = "gcppostgres"`, `host = "project:europe-west1:shop"`).Validate().Fails("Cloud SQL Auth Proxy", "gcp_iam_auth = true")
	})
}

func TestEmptyDatabaseIsTheProviders(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t)
	l.Start(`database = ""`)
	l.Plan("-refresh=false").Empty()
	l.Plan().Empty()

	f := acctest.NewFixture(t, acctest.FeedTable)
	slot := pgtest.UniqueName("slot")
	config := func(database string) string { return acctest.FeedWith(database) + acctest.SlotBlock(slot, database) }
	f.Converge(config(`database = ""`))
	acctest.Equal(t, f.DB.Value("SELECT database FROM pg_replication_slots WHERE slot_name = $1", slot), f.DB.Name)
	f.Config(config("")).Plan().Empty()
	f.Config(config("database = " + tfcli.Quote(f.DB.Name))).Plan().Empty()

	other := pgtest.NewDB(t, acctest.FeedTable)
	f.Config(acctest.FeedWith(`database = ""`, `waive = ["publication-in-use"]`)).ProviderAt(other.Endpoint()).Apply().OK()
	acctest.Equal(t, f.DB.Strings(shopPublished), nil)
	acctest.Equal(t, other.Strings(shopPublished), []string{"feed|t"})
}
