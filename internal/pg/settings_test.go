package pg_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/pg"
)

// TestMain keeps the user's own variables and files from steering any test.
func TestMain(m *testing.M) {
	for _, entry := range os.Environ() {
		if name, _, _ := strings.Cut(entry, "="); strings.HasPrefix(name, "PG") && !strings.HasPrefix(name, "PGREPL_") {
			os.Unsetenv(name)
		}
	}
	os.Setenv("HOME", os.DevNull) // Without the variable, the account's own home would be read.
	os.Exit(m.Run())
}

func ownServer(params connect.Params) (*connect.Server, error) {
	return connect.Own(params, connect.Access{})
}

func publisherServer(params connect.Params) (*connect.Server, error) {
	return connect.Publisher(params, connect.Access{})
}

const whoAmI = "SELECT concat_ws(' ', current_user, current_database(), current_setting('application_name'))"

func file(t *testing.T, dir, name, text string) string {
	t.Helper()
	path := filepath.Join(dir, name)
	must(t, os.WriteFile(path, []byte(text), 0o600))
	return path
}

func with(params, more connect.Params) connect.Params {
	params = maps.Clone(params)
	maps.Copy(params, more)
	return params
}

func TestSettingsPrecedence(t *testing.T) {
	db := pgtest.NewDB(t)
	home := t.TempDir()
	fromVariables, fromService, fromArguments := db.NewRole(""), db.NewRole(""), db.NewRole("")
	t.Setenv("HOME", home)
	t.Setenv("PGHOST", fromVariables.Host)
	t.Setenv("PGPORT", strconv.Itoa(fromVariables.Port))

	_, err := ask(t, open(t, nil), whoAmI)
	says(t, err, "server refused TLS")
	answers(t, open(t, connect.Params{"host": db.Server.SocketDir()}), whoAmI, "postgres postgres terraform-provider-postgresql")
	_, err = ask(t, open(t, connect.Params{"sslmode": ""}), whoAmI)
	says(t, err, "server refused TLS")

	t.Setenv("PGSSLMODE", "disable")
	file(t, home, ".pgpass", fmt.Sprintf("*:*:%s:postgres:wrong\n*:*:postgres:postgres:%s\n", db.Name, pgtest.Password))
	cluster := open(t, nil)
	answers(t, cluster, whoAmI, "postgres postgres terraform-provider-postgresql")
	says(t, cluster.Read(t.Context(), db.Name, func(tx *pg.Tx) error { return tx.Run(t.Context(), sql("SELECT")) }), "28P01")

	t.Setenv("PGUSER", fromVariables.User)
	t.Setenv("PGPASSWORD", fromVariables.Password)
	t.Setenv("PGDATABASE", db.Name)
	t.Setenv("PGAPPNAME", "variable")
	answers(t, open(t, nil), whoAmI, fromVariables.User+" "+db.Name+" variable")
	t.Setenv("PGOPTIONS", "-c work_mem=77MB")
	answers(t, open(t, nil), "SHOW work_mem", "77MB")

	file(t, home, ".pg_service.conf", fmt.Sprintf("[app]\nuser=%s\npassword=%s\ndbname=postgres\nkeepalives=1\n", fromService.User, fromService.Password))
	answers(t, open(t, connect.Params{"service": "app"}), whoAmI, fromService.User+" postgres variable")
	t.Setenv("PGSERVICE", "app")
	answers(t, open(t, nil), whoAmI, fromService.User+" postgres variable")
	answers(t, open(t, paramsOf(fromArguments)), whoAmI, fromArguments.User+" "+db.Name+" variable")

	t.Setenv("PGSERVICE", "other")
	_, err = ownServer(nil)
	says(t, err, `has no service "other"`)
}

func TestLibpqKeywords(t *testing.T) {
	t.Parallel()
	db := pgtest.NewDB(t)
	role := db.NewRole("")
	role.Password = `a b'c\d=é`
	db.Exec("ALTER ROLE " + role.User + " PASSWORD " + pgtest.Literal(role.Password))
	params := paramsOf(role)
	for _, more := range []connect.Params{
		{"keepalives": "1", "gssencmode": "disable", "replication": "database", "client_encoding": "LATIN1", "sslcrl": ""},
		{"host": "", "hostaddr": role.Host},
		{"host": "localhost", "hostaddr": role.Host},
	} {
		answers(t, open(t, with(params, more)), "SELECT chr(233)", "é")
	}
	for want, more := range map[string]connect.Params{
		"setting oauth_issuer":    {"oauth_issuer": "issuer"},
		"abstract socket":         {"host": "@pgtest"},
		"setting gssencmode":      {"gssencmode": "require"},
		"one address for each":    {"hostaddr": role.Host + "," + role.Host},
		"invalid connect_timeout": {"connect_timeout": "soon"},
	} {
		_, err := ownServer(with(params, more))
		says(t, err, want)
		omits(t, err, "a b")
	}
}

func TestRemoteTakesNothingFromTheRunner(t *testing.T) {
	db := pgtest.NewDB(t)
	home, role := t.TempDir(), db.NewRole("")
	passfile := file(t, home, ".pgpass", "*:*:*:*:"+role.Password+"\n")
	file(t, home, ".pg_service.conf", fmt.Sprintf("[app]\nhost=%s\nport=%d\npassword=%s\napplication_name=service\nwork_mem=77MB\nsslmode=verify-full\n",
		role.Host, role.Port, role.Password))
	for name, value := range map[string]string{
		"HOME": home, "PGHOST": role.Host, "PGPORT": strconv.Itoa(role.Port), "PGPASSWORD": role.Password, "PGPASSFILE": passfile,
		"PGSERVICE": "app", "PGUSER": role.User, "PGDATABASE": "postgres", "PGAPPNAME": "variable", "PGOPTIONS": "-c work_mem=77MB",
		"PGTZ": "Asia/Tokyo", "PGTARGETSESSIONATTRS": "standby", "PGREQUIREAUTH": "md5", "PGCHANNELBINDING": "require",
		"PGSSLMODE": "require", "PGSSLCERTMODE": "require", "PGSSLNEGOTIATION": "direct",
	} {
		t.Setenv(name, value)
	}
	own := open(t, with(paramsOf(db.Endpoint()), connect.Params{"sslnegotiation": "postgres"}), func(s *pg.Settings) { s.Role = "absent" })
	remote := func(params connect.Params) *pg.Cluster {
		server, err := connect.Remote(params)
		must(t, err)
		cluster := own.Remote(server)
		t.Cleanup(cluster.Close)
		return cluster
	}

	params := connect.Params{"host": role.Host, "port": strconv.Itoa(role.Port), "user": role.User, "dbname": db.Name}
	for _, more := range []connect.Params{nil, {"passfile": passfile}} {
		_, err := ask(t, remote(with(params, more)), whoAmI)
		says(t, err, "28P01")
	}
	cluster := remote(with(params, connect.Params{"password": role.Password}))
	answers(t, cluster, whoAmI, role.User+" "+db.Name+" terraform-provider-postgresql")
	answers(t, cluster, "SELECT count(*)::text FROM pg_settings WHERE reset_val IN ('78848', 'Asia/Tokyo')", "0")

	for _, more := range []connect.Params{{"host": ""}, {"service": "app"}} {
		_, err := connect.Remote(with(params, more))
		says(t, err, "names a service or no host")
	}
}
