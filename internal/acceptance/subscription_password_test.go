package acceptance

import (
	"archive/zip"
	"io/fs"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// Every password here holds this, which no escaping changes.
const subscriptionSecret = "tr0ub4dor"

func TestSubscriptionPasswordIsRotatedInPlaceAndNeverShown(t *testing.T) {
	t.Parallel()
	l := newLink(t)
	role := l.replicator()
	l.via(role).set("password_wo = var.password", "password_wo_version = 1", "check_publisher = true")
	l.provider("show_sql = true").env("TF_LOG=TRACE", "TF_LOG_PATH=trace.log").
		write("variables.tf", "variable \"password\" {\ntype = string\nephemeral = true\n}")
	var shown strings.Builder
	run := func(r result) result {
		shown.WriteString(r.Stdout + r.Stderr + l.read("terraform.tfstate"))
		return r
	}
	rotate := func(password string) {
		l.publisher.Exec("ALTER ROLE " + role.User + " PASSWORD " + pgtest.Literal(password))
		l.env("TF_VAR_password=" + password)
	}

	rotate(subscriptionSecret + ` it's \ "one"`)
	shown.WriteString(l.plan("-out=plan").ok().says("CREATE SUBSCRIPTION", "password=********").lacks("subscription-password-in-state").lacks("publisher-unreachable").Stdout)
	shown.WriteString(unzipSavedPlan(t, filepath.Join(l.tf.Dir, "plan")))
	run(l.run("apply", "-json", "plan")).ok()
	before := l.streams("t").catalog("oid, subconninfo")

	l.env("TF_VAR_password=" + subscriptionSecret + " wrong")
	run(l.set("password_wo_version = 2").apply()).warns("publisher-unreachable").fails("password authentication failed", "Nothing was changed")
	equal(t, l.streams("t").catalog("oid, subconninfo"), before)

	rotate(subscriptionSecret + "-two")
	run(l.apply()).plans(linkUpdate).says("CONNECTION")
	l.publisher.Exec("SELECT pg_terminate_backend(active_pid, 60000) FROM pg_replication_slots WHERE slot_name = $1", l.name)
	equal(t, l.streams("t").catalog("oid"), strings.Split(before, "|")[0])

	trace := l.read("trace.log")
	equal(t, holds(trace, "ALTER SUBSCRIPTION", "password=********"), true)
	equal(t, strings.Contains(shown.String()+trace, subscriptionSecret), false)
}

func unzipSavedPlan(t *testing.T, path string) string {
	t.Helper()
	archive, err := zip.OpenReader(path)
	must(t, err)
	defer archive.Close()
	var all strings.Builder
	for _, file := range archive.File {
		content, err := fs.ReadFile(archive, file.Name)
		must(t, err)
		all.Write(content)
	}
	return all.String()
}

func TestSubscriptionPasswordInConnInfoIsWarnedOfAndCanLeaveTheState(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	l := newLink(t)
	role := l.replicator()
	role.Password = subscriptionSecret
	l.publisher.Exec("ALTER ROLE " + role.User + " PASSWORD " + pgtest.Literal(role.Password))
	l.provider("show_sql = true").env("TF_LOG=TRACE", "TF_LOG_PATH=trace.log")
	hidden := func(r result) result {
		t.Helper()
		return r.require(!strings.Contains(r.Stdout+r.Stderr+l.read("trace.log"), subscriptionSecret), "no password in the output or the log")
	}

	l.set("password_wo", "check_publisher = true", "conninfo = "+tfcli.Quote(role.ConnInfo()+" sslmode=sometimes"))
	hidden(l.apply()).warns("publisher-unreachable").fails("sslmode")
	// These mean something to libpq alone.
	l.set("conninfo = " + tfcli.Quote(role.ConnInfo()+" keepalives=1 keepalives_idle=30 gssencmode=disable fallback_application_name=x replication=database"))
	hidden(l.run("apply", "-auto-approve")).ok().warns("subscription-password-in-state", "password_wo").lacks("publisher-unreachable")

	l.streams("t").db.Exec("ALTER SUBSCRIPTION " + l.name + " CONNECTION " + pgtest.Literal(l.publisher.Endpoint().ConnInfo()))
	hidden(l.apply("-refresh-only")).ok()
	equal(t, strings.Contains(l.read("terraform.tfstate"), pgtest.Password), false)

	hidden(l.via(role).apply()).plans(linkUpdate).lacks("subscription-password-in-state")
	equal(t, strings.Contains(l.streams("t").read("terraform.tfstate"), subscriptionSecret), false)
}
