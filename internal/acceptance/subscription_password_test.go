package acceptance

import (
	"archive/zip"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// Every password here holds this, which no escaping changes.
const subscriptionSecret = "tr0ub4dor"

func TestSubscriptionPasswordIsRotatedInPlaceAndNeverShown(t *testing.T) {
	t.Parallel()
	l := acctest.NewLink(t)
	role := l.Replicator()
	l.Via(role).Set("password_wo = var.password", "password_wo_version = 1", "check_publisher = true")
	l.Provider("show_sql = true").Env("TF_LOG=TRACE", "TF_LOG_PATH=trace.log").
		Write("variables.tf", "variable \"password\" {\ntype = string\nephemeral = true\n}")
	var shown strings.Builder
	run := func(r acctest.Result) acctest.Result {
		shown.WriteString(r.Stdout + r.Stderr + l.Read("terraform.tfstate"))
		return r
	}
	rotate := func(password string) {
		l.Publisher.Exec("ALTER ROLE " + role.User + " PASSWORD " + pgtest.Literal(password))
		l.Env("TF_VAR_password=" + password)
	}

	rotate(subscriptionSecret + ` it's \ "one"`)
	shown.WriteString(l.Plan("-out=plan").OK().Says("CREATE SUBSCRIPTION", "password=********").Lacks("subscription-password-in-state").Lacks("publisher-unreachable").Stdout)
	shown.WriteString(unzipSavedPlan(t, filepath.Join(l.TF.Dir, "plan")))
	run(l.Run("apply", "-json", "plan")).OK()
	before := l.Streams("t").Catalog("oid, subconninfo")

	l.Env("TF_VAR_password=" + subscriptionSecret + " wrong")
	run(l.Set("password_wo_version = 2").Apply()).Warns("publisher-unreachable").Fails("password authentication failed", "Nothing was changed")
	acctest.Equal(t, l.Streams("t").Catalog("oid, subconninfo"), before)

	rotate(subscriptionSecret + "-two")
	run(l.Apply()).Plans(acctest.LinkUpdate).Says("CONNECTION")
	l.Publisher.Exec("SELECT pg_terminate_backend(active_pid, 60000) FROM pg_replication_slots WHERE slot_name = $1", l.Name)
	acctest.Equal(t, l.Streams("t").Catalog("oid"), strings.Split(before, "|")[0])

	trace := l.Read("trace.log")
	acctest.Equal(t, acctest.Holds(trace, "ALTER SUBSCRIPTION", "password=********"), true)
	acctest.Equal(t, strings.Contains(shown.String()+trace, subscriptionSecret), false)
}

func unzipSavedPlan(t *testing.T, path string) string {
	t.Helper()
	archive, err := zip.OpenReader(path)
	acctest.Must(t, err)
	defer archive.Close()
	var all strings.Builder
	for _, file := range archive.File {
		content, err := fs.ReadFile(archive, file.Name)
		acctest.Must(t, err)
		all.Write(content)
	}
	return all.String()
}

func TestSubscriptionPasswordInConnInfoIsWarnedOfAndCanLeaveTheState(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	l := acctest.NewLink(t)
	role := l.Replicator()
	role.Password = subscriptionSecret
	l.Publisher.Exec("ALTER ROLE " + role.User + " PASSWORD " + pgtest.Literal(role.Password))
	l.Provider("show_sql = true").Env("TF_LOG=TRACE", "TF_LOG_PATH=trace.log")
	hidden := func(r acctest.Result) acctest.Result {
		t.Helper()
		return r.Require(!strings.Contains(r.Stdout+r.Stderr+l.Read("trace.log"), subscriptionSecret), "no password in the output or the log")
	}

	l.Set("password_wo", "check_publisher = true", "conninfo = "+tfcli.Quote(role.ConnInfo()+" sslmode=sometimes"))
	hidden(l.Apply()).Warns("publisher-unreachable").Fails("sslmode")
	// These mean something to libpq alone.
	l.Set("conninfo = " + tfcli.Quote(role.ConnInfo()+" keepalives=1 keepalives_idle=30 gssencmode=disable fallback_application_name=x replication=database"))
	hidden(l.Run("apply", "-auto-approve")).OK().Warns("subscription-password-in-state", "password_wo").Lacks("publisher-unreachable")

	l.Streams("t").DB.Exec("ALTER SUBSCRIPTION " + l.Name + " CONNECTION " + pgtest.Literal(l.Publisher.Endpoint().ConnInfo()))
	hidden(l.Apply("-refresh-only")).OK()
	acctest.Equal(t, strings.Contains(l.Read("terraform.tfstate"), pgtest.Password), false)

	hidden(l.Via(role).Apply()).Plans(acctest.LinkUpdate).Lacks("subscription-password-in-state")
	acctest.Equal(t, strings.Contains(l.Streams("t").Read("terraform.tfstate"), subscriptionSecret), false)
}
