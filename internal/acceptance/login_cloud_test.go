package acceptance

import (
	"encoding/base64"
	"fmt"
	"path/filepath"
	"runtime"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/cloudtest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// readsTheServer is a configuration whose plan has to log in.
const readsTheServer = `data "postgresql_publications" "all" {}` + "\n"

func newCloud(t *testing.T) *cloudtest.Cloud {
	t.Helper()
	acctest.VersionIndependent(t)
	if runtime.GOOS != "linux" {
		t.Skip("Go reads SSL_CERT_FILE, by which the SDKs trust the stand-in, only on Linux")
	}
	return cloudtest.New(t)
}

// cloudLogin is one way to get a token, and the identity that the token must have.
type cloudLogin struct {
	identity       string
	arguments, env []string
}

// fixture has a provider that logs in as a role that takes only this identity's tokens.
func (login cloudLogin) fixture(t *testing.T, c *cloudtest.Cloud, db *pgtest.DB) *acctest.Fixture {
	t.Helper()
	f := acctest.FixtureOn(t, db).Env(c.Env()...).Env(login.env...)
	return f.Provider(append([]string{"username = " + tfcli.Quote(c.NewRole(login.identity)), "password = null", "sslmode = null"}, login.arguments...)...)
}

const awsRole = "arn:aws:iam::1:role/db"

// awsDynamicFile is the configuration file that HCP Terraform writes for a run.
func awsDynamicFile(c *cloudtest.Cloud) string {
	return c.File("aws-dynamic", "[default]\nrole_arn = "+awsRole+"\nweb_identity_token_file = "+c.File("aws-assertion", "workload")+"\n")
}

func awsLogins(c *cloudtest.Cloud) map[string]cloudLogin {
	const on, region = "aws_rds_iam_auth = true", `aws_rds_iam_region = "eu-west-1"`
	const role, endpoint = awsRole, "shop.abc.ap-south-1.rds.amazonaws.com:5432"
	here := fmt.Sprintf(" in eu-west-1 for 127.0.0.1:%d", c.Server.Port)
	keys := []string{"AWS_ACCESS_KEY_ID=ENVKEY", "AWS_SECRET_ACCESS_KEY=" + cloudtest.AWSSecret, "AWS_REGION=us-east-1"}
	assertion := c.File("aws-assertion", "workload")
	profiles := []string{keys[0], keys[1], "AWS_CONFIG_FILE=" + c.File("aws-config", fmt.Sprintf(`[profile ops]
region = eu-west-1
aws_access_key_id = OPSKEY
aws_secret_access_key = %s
[profile chained]
region = us-west-2
source_profile = ops
role_arn = arn:aws:iam::1:role/hop
`, cloudtest.AWSSecret))}
	return map[string]cloudLogin{
		"keys, beside a password": {"ENVKEY" + here, []string{on, region, `password = "unused"`}, keys},
		"profile and its region":  {"OPSKEY" + here, []string{on, `aws_rds_iam_profile = "ops"`}, profiles},
		"profile, region and role together": {
			"OPSKEY as arn:aws:iam::1:role/hop as " + role + here,
			[]string{on, region, `aws_rds_iam_profile = "chained"`, "aws_rds_iam_provider_role_arn = " + tfcli.Quote(role)}, profiles,
		},
		"web identity":        {"workload as " + role + here, []string{on}, []string{"AWS_REGION=eu-west-1", "AWS_ROLE_ARN=" + role, "AWS_WEB_IDENTITY_TOKEN_FILE=" + assertion}},
		"dynamic credentials": {"workload as " + role + here, []string{on, region, "aws_shared_config_files = " + tfcli.List(awsDynamicFile(c))}, keys},
		"behind a tunnel":     {"ENVKEY in ap-south-1 for " + endpoint, []string{on, "aws_rds_iam_endpoint = " + tfcli.Quote(endpoint)}, keys},
	}
}

func azureLogins(c *cloudtest.Cloud) map[string]cloudLogin {
	on := []string{"azure_identity_auth = true"}
	by := func(proof string) string { return "tenant/app by " + proof + " for " + cloudtest.AzureScope }
	arm := func(more ...string) []string {
		return append([]string{"ARM_TENANT_ID=tenant", "ARM_CLIENT_ID=app"}, more...)
	}
	key, certificate := cloudtest.RSAIdentity()
	assertion := c.File("azure-assertion", "workload\n")
	return map[string]cloudLogin{
		"AZURE variables before ARM's": {by("own"), append(on, `azure_tenant_id = "tenant"`), []string{
			"AZURE_TENANT_ID=tenant", "AZURE_CLIENT_ID=app", "AZURE_CLIENT_SECRET=own", "ARM_CLIENT_ID=other", "ARM_CLIENT_SECRET=other",
		}},
		"secret":      {by("secret"), append(on, `azure_tenant_id = "tenant"`), arm("ARM_TENANT_ID=other", "ARM_CLIENT_SECRET=secret")},
		"certificate": {by("certificate"), on, arm("ARM_CLIENT_CERTIFICATE=" + base64.StdEncoding.EncodeToString([]byte(key+certificate)))},
		"OIDC file":   {by("workload"), on, arm("ARM_USE_OIDC=true", "ARM_OIDC_TOKEN_FILE_PATH="+assertion)},
		"GitHub Actions": {by("Bearer job to api://AzureADTokenExchange"), on, arm(
			"ARM_USE_OIDC=true", "ACTIONS_ID_TOKEN_REQUEST_URL="+c.URL+"/github?api-version=2", "ACTIONS_ID_TOKEN_REQUEST_TOKEN=job")},
		// With both IDENTITY variables the SDK asks that endpoint, and no metadata address.
		"managed identity": {"app by managed identity for " + cloudtest.AzureScope, on, arm(
			"ARM_USE_MSI=true", "IDENTITY_ENDPOINT="+c.URL+"/azure-identity", "IDENTITY_HEADER=header")},
		"dynamic credentials": {by("workload"), append(on, "azure_oidc_token_file_path = "+tfcli.Quote(assertion),
			"azure_client_id_file_path = "+tfcli.Quote(c.File("azure-client", "\ufeffapp\r\n"))), arm("ARM_CLIENT_ID=other", "ARM_CLIENT_SECRET=other")},
		"sovereign cloud": {
			"tenant/app by secret for https://ossrdbms-aad.database.usgovcloudapi.net/.default", on, arm("ARM_CLIENT_SECRET=secret", "ARM_ENVIRONMENT=usgovernment"),
		},
	}
}

func googleLogins(c *cloudtest.Cloud) map[string]cloudLogin {
	const on, scope = "gcp_iam_auth = true", " for " + cloudtest.GoogleScope
	byDefault := []string{"GOOGLE_APPLICATION_CREDENTIALS=" + c.File("google-key", c.GoogleKey("runner"))}
	return map[string]cloudLogin{
		"default credentials": {"runner" + scope, []string{on}, byDefault},
		"GOOGLE_CREDENTIALS":  {"inline" + scope, []string{on}, append(byDefault, "GOOGLE_CREDENTIALS=\ufeff"+c.GoogleKey("inline"))},
		"impersonation":       {"runner as db@p.iam.gserviceaccount.com" + scope, []string{on, `gcp_iam_impersonate_service_account = "db@p.iam.gserviceaccount.com"`}, byDefault},
		"dynamic credentials": {"workload as db" + scope, []string{on, "gcp_credentials = " + tfcli.Quote(c.File("google-dynamic", c.GoogleFederation("workload", "db")))}, byDefault},
	}
}

func TestCloudLogins(t *testing.T) {
	t.Parallel()
	c := newCloud(t)
	db := c.Server.NewDB(t)
	for cloud, logins := range map[string]map[string]cloudLogin{"AWS": awsLogins(c), "Azure": azureLogins(c), "Google": googleLogins(c)} {
		for name, login := range logins {
			t.Run(cloud+" "+name, func(t *testing.T) {
				t.Parallel()
				login.fixture(t, c, db).Config(readsTheServer).Plan().Quiet()
			})
		}
	}
}

// logEverything has later commands write the fullest log, for requireNoSecret.
func logEverything(f *acctest.Fixture) *acctest.Fixture {
	return f.Env("TF_LOG=TRACE", "TF_LOG_PATH="+filepath.Join(f.TF.Dir, "log")).Write("terraform.tfstate", "")
}

func requireNoSecret(f *acctest.Fixture, r acctest.Result, secrets ...string) {
	f.T.Helper()
	everything := r.Stdout + r.Stderr + f.Read("log") + f.Read("terraform.tfstate")
	for _, secret := range secrets {
		r.Require(!strings.Contains(everything, secret), "%q in no output, log or state", secret)
	}
}

func TestApplyOutlivesItsToken(t *testing.T) {
	t.Parallel()
	for name, choose := range map[string]func(*cloudtest.Cloud) cloudLogin{
		"AWS":    func(c *cloudtest.Cloud) cloudLogin { return awsLogins(c)["profile, region and role together"] },
		"Azure":  func(c *cloudtest.Cloud) cloudLogin { return azureLogins(c)["dynamic credentials"] },
		"Google": func(c *cloudtest.Cloud) cloudLogin { return googleLogins(c)["dynamic credentials"] },
		"command": func(c *cloudtest.Cloud) cloudLogin {
			return cloudLogin{"vault", []string{"password_command = " + tfcli.List("cat", c.File("leased", c.Issue("vault")+"\n"))}, nil}
		},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			c := newCloud(t)
			db := c.Server.NewDB(t, acctest.FeedTable)
			f := logEverything(choose(c).fixture(t, c, db))
			holder := acctest.HoldDDL(db)
			apply := f.Config(acctest.FeedConfig + `resource "postgresql_replication_slot" "later" {
				name       = "later"
				plugin     = "pgoutput"
				database   = "made_later"
				depends_on = [postgresql_publication.feed]
			}`).StartApply()
			db.WaitFor(acctest.ProviderWaits, "1")

			// The provider cannot hold a connection to this database yet.
			db.Exec("CREATE DATABASE made_later")
			c.ExpireTokens()
			c.File("leased", c.Issue("vault")+"\r\n")
			holder.Close()
			requireNoSecret(f, f.Outcome(apply.Wait()).OK(), c.Secrets()...)
			acctest.Equal(t, db.Value("SELECT database FROM pg_replication_slots"), "made_later")
		})
	}
}

func TestCloudLoginFailures(t *testing.T) {
	t.Parallel()
	c := newCloud(t)
	db := c.Server.NewDB(t)
	aws, azure, google := awsLogins(c)["profile and its region"], azureLogins(c)["secret"], googleLogins(c)["default credentials"]
	with := func(login cloudLogin, arguments ...string) cloudLogin {
		return cloudLogin{login.identity, append(arguments, login.arguments[0]), login.env}
	}
	plain := pgtest.Shared(t)
	for name, test := range map[string]struct {
		login cloudLogin
		want  []string
	}{
		"no AWS credentials": {cloudLogin{"", []string{aws.arguments[0], `aws_rds_iam_region = "eu-west-1"`}, nil}, []string{"aws_rds_iam_auth got no token", "AWS credentials"}},
		"no region":          {with(aws), []string{"set aws_rds_iam_region"}},
		"no such profile":    {with(aws, `aws_rds_iam_profile = "opz"`), []string{"opz", "aws_rds_iam_profile"}},
		"role denied":        {with(aws, aws.arguments[1], "aws_rds_iam_provider_role_arn = "+tfcli.Quote(cloudtest.DeniedRole)), []string{"AccessDenied"}},
		"another region":     {with(aws, aws.arguments[1], `aws_rds_iam_region = "us-east-1"`), []string{"authentication failed", "rds_iam", "the region"}},
		"several hosts":      {with(aws, `host = "127.0.0.1,127.0.0.2"`), []string{"signed for one server"}},
		"wrong Azure secret": {cloudLogin{"", azure.arguments, append(azure.env, "ARM_CLIENT_SECRET="+cloudtest.WrongAzureSecret)}, []string{"AADSTS7000215"}},
		"no Azure identity":  {cloudLogin{"", azure.arguments, nil}, []string{"azure_identity_auth got no token", "ARM_*"}},
		"account denied":     {with(google, "gcp_iam_impersonate_service_account = "+tfcli.Quote(cloudtest.DeniedAccount)), []string{"serviceAccountTokenCreator"}},
		"key in base64":      {with(google, `gcp_credentials = "ewogICJ0eXBlIjo"`), []string{"cannot read the file that gcp_credentials"}},
		"without TLS":        {with(google, `sslmode = "disable"`), []string{"only over TLS"}},
		"over a socket":      {with(google, "host = "+tfcli.Quote(c.Server.SocketDir())), []string{"only over TLS"}},
		"prefer":             {with(google, `sslmode = "prefer"`, fmt.Sprint("port = ", plain.Port)), []string{"refused TLS", "only over TLS"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := logEverything(test.login.fixture(t, c, db))
			failed := f.Config(readsTheServer).Plan().Fails(test.want...)
			requireNoSecret(f, failed, append(c.Secrets(), cloudtest.AWSSecret, cloudtest.WrongAzureSecret, "ewogICJ0eXBlIjo")...)
		})
	}
}

func TestPublisherHasItsOwnLogin(t *testing.T) {
	t.Parallel()
	c := newCloud(t)
	l := acctest.LinkBetween(t, c.Server, pgtest.SharedSubscriber(t))
	login := googleLogins(c)["default credentials"]
	l.Env(c.Env()...).Env(login.env...)
	entry := func(arguments string) string {
		return fmt.Sprintf(`publishers = { source = { host = "127.0.0.1", port = %d, %s } }`, c.Server.Port, arguments)
	}
	// The subscriber's command would log in to the publisher too, if it were inherited.
	own := []string{"password = null", "password_command = " + tfcli.List("echo", pgtest.Password)}
	l.Provider(append(own, entry(`username = "postgres"`))...)
	l.Set(`publisher = "source"`).Plan().Says("authentication failed")

	l.Provider(append(own, entry("gcp_iam_auth = true, username = "+tfcli.Quote(c.NewRole(login.identity))))...)
	l.Start()
	stored := l.Catalog("subconninfo") + l.Read("terraform.tfstate")
	for _, token := range c.Secrets() {
		acctest.Equal(t, strings.Contains(stored, token), false)
	}
}
