package acceptance

import (
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestStrayPasswordIsNeverPrinted(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	const secret = "hunter2"
	l := acctest.NewLink(t)
	l.Env("TF_LOG=TRACE", "TF_LOG_PATH="+filepath.Join(l.TF.Dir, "log"))
	e := l.DB.Endpoint()
	address, uri := fmt.Sprintf("host=%s port=%d sslmode=disable ", e.Host, e.Port), fmt.Sprintf("postgresql://%s:%d/", e.Host, e.Port)
	unprinted := func(r acctest.Result) {
		t.Helper()
		r.Fails("seems to hold a password").Require(!strings.Contains(r.Stdout+r.Stderr+l.Read("log"), secret), "no password in the output or the log")
	}

	subscription := l.Read("main.tf")
	l.Config(acctest.FeedConfig)
	for _, argument := range []string{
		`connection_string = "` + address + `user= password=hunter2"`,
		`connection_string = "` + address + `user=postgres;password=hunter2"`,
		`connection_string = "` + uri + `postgres&password=hunter2"`,
		`host = "postgresql://postgres:hunter2@` + e.Host + `/postgres"`,
		`username = "postgres password=hunter2"`,
		`sslmode = "disable password=hunter2"`,
	} {
		unprinted(l.Provider(argument).Plan())
	}
	unprinted(l.ProviderOnly("host = "+tfcli.Quote(e.Host), fmt.Sprint("port = ", e.Port)).Env("PGDATABASE=postgresql://postgres:hunter2@" + e.Host).Plan())

	l.Provider("show_sql = true").Config(subscription)
	unprinted(l.Set(`conninfo = "`+address+`dbname= password=hunter2"`, "password_wo").Plan())
}
