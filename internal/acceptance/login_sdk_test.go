package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/cloudtest"
)

func TestAzureTenantArgumentGoesBeforeItsVariable(t *testing.T) {
	t.Parallel()
	c := newCloud(t)
	login := cloudLogin{
		identity:  "tenant/app by secret for " + cloudtest.AzureScope,
		arguments: []string{"azure_identity_auth = true", `azure_tenant_id = "tenant"`},
		env:       []string{"AZURE_TENANT_ID=other", "AZURE_CLIENT_ID=app", "AZURE_CLIENT_SECRET=secret"},
	}
	login.fixture(t, c, c.Server.NewDB(t)).Config(readsTheServer).Plan().Quiet()
}

func TestOutputOfAnAWSCredentialProcessIsNotShown(t *testing.T) {
	t.Parallel()
	c := newCloud(t)
	output := c.File("output", "Renewing...\n"+`{"Version": 1, "AccessKeyId": "KEY", "SecretAccessKey": "made/up/hunter2"}`)
	login := cloudLogin{
		arguments: []string{"aws_rds_iam_auth = true", `aws_rds_iam_region = "eu-west-1"`},
		env:       []string{"AWS_CONFIG_FILE=" + c.File("config", "[default]\ncredential_process = cat "+output+"\n")},
	}
	f := logEverything(login.fixture(t, c, c.Server.NewDB(t)))
	failed := f.Config(readsTheServer).Plan()
	requireNoSecret(f, failed, "hunter2")
	failed.Fails("credential_process", "JSON")
}
