package connect

import (
	"maps"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestWhoGetsACleartextPassword(t *testing.T) {
	t.Setenv("HOME", t.TempDir())
	t.Setenv("PGSSLMODE", "")
	ca := pgtest.NewCA(t)
	options := pgtest.Options{
		HBA:      []string{"host all by_scram 127.0.0.1/32 scram-sha-256", "host all by_md5 127.0.0.1/32 md5", "host all all 127.0.0.1/32 password"},
		Settings: map[string]string{"log_connections": "on"},
	}
	plain := pgtest.NewServer(t, options)
	options.CA = ca
	encrypted := pgtest.NewServer(t, options)
	password := pgtest.Literal(pgtest.Password)
	encrypted.Database("postgres").For(t).Exec("CREATE ROLE by_scram LOGIN REPLICATION PASSWORD " + password +
		"; SET password_encryption = md5; CREATE ROLE by_md5 LOGIN REPLICATION PASSWORD " + password)
	askOnSocket(t, plain)

	services := filepath.Join(t.TempDir(), "services")
	if err := os.WriteFile(services, []byte("[chosen]\nsslmode=require\n[unset]\nsslmode=\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	proxy := pgtest.NewProxy(t, "", "")
	route, err := ParseProxy("socks5://" + proxy.Address())
	if err != nil {
		t.Fatal(err)
	}
	own := func(params Params) (*Server, error) { return Own(params, Access{}) }
	byProxy := func(params Params) (*Server, error) { return Own(params, Access{Route: Route{Proxy: route}}) }

	const withheld, sent, hashed = "withheld", "sent", "hashed"
	for name, test := range map[string]struct {
		open     func(Params) (*Server, error)
		server   *pgtest.Server
		params   Params
		byAmazon bool
		want     string
	}{
		"unknown authority":             {open: own, server: encrypted, want: withheld},
		"require_auth is no sslmode":    {open: own, server: encrypted, params: Params{"require_auth": "password"}, want: withheld},
		"the user's root":               {open: own, server: encrypted, params: Params{"sslrootcert": ca.CertPEM, "sslsni": "0"}, want: sent},
		"Amazon's root":                 {open: own, server: encrypted, byAmazon: true, want: sent},
		"Amazon's root, another name":   {open: own, server: encrypted, byAmazon: true, params: Params{"host": "db.example", "hostaddr": "127.0.0.1"}, want: withheld},
		"the list's second name":        {open: own, server: encrypted, byAmazon: true, params: Params{"host": "db.example,127.0.0.1", "hostaddr": "127.0.0.1,127.0.0.1"}, want: sent},
		"service with an sslmode":       {open: own, server: encrypted, params: Params{"servicefile": services, "service": "chosen"}, want: sent},
		"service without one":           {open: own, server: encrypted, params: Params{"servicefile": services, "service": "unset"}, want: withheld},
		"proxy":                         {open: byProxy, server: encrypted, want: withheld},
		"proxy and root":                {open: byProxy, server: encrypted, params: Params{"sslrootcert": ca.CertPEM}, want: sent},
		"fallback to plain":             {open: Remote, server: encrypted, want: withheld},
		"fallback after a wrong root":   {open: Remote, server: encrypted, params: Params{"sslrootcert": pgtest.NewCA(t).CertPEM}, want: withheld},
		"no TLS":                        {open: Remote, server: plain, want: withheld},
		"no TLS, and prefer was chosen": {open: Remote, server: plain, params: Params{"sslmode": "prefer"}, want: sent},
		"socket":                        {open: own, server: plain, params: Params{"host": plain.SocketDir()}, want: sent},
		"SCRAM":                         {open: own, server: encrypted, params: Params{"user": "by_scram"}, want: hashed},
		"md5":                           {open: own, server: encrypted, params: Params{"user": "by_md5"}, want: hashed},
	} {
		t.Run(name, func(t *testing.T) {
			if test.byAmazon {
				builtIn := rdsRoots
				rdsRoots += ca.CertPEM
				defer func() { rdsRoots = builtIn }()
			}
			params := Params{"host": "127.0.0.1", "port": strconv.Itoa(test.server.Port), "user": pgtest.Superuser, "password": pgtest.Password}
			maps.Copy(params, test.params)
			server, err := test.open(params)
			if err != nil {
				t.Fatal(err)
			}
			logged := len(test.server.Log())
			conn, err := server.Replication(t.Context(), "postgres")
			if err == nil {
				defer conn.Close(t.Context())
			}

			log := test.server.Log()[logged:]
			received := strings.Count(log, "method=password")
			switch {
			case test.want == withheld && (received != 0 || err == nil || !strings.Contains(err.Error(), "so it was not sent")),
				test.want == sent && (received != 1 || err != nil),
				test.want == hashed && (received != 0 || err != nil || strings.Count(log, "connection received") != 1):
				t.Errorf("want the password %s, got %v, and the server logged:\n%s", test.want, err, log)
			}
		})
	}
}

// askOnSocket has the server ask for a cleartext password on its socket too.
func askOnSocket(t *testing.T, server *pgtest.Server) {
	t.Helper()
	admin := server.Database("postgres").For(t)
	rules := "local all all password\nhost all all 127.0.0.1/32 password\n"
	if err := os.WriteFile(admin.Value("SHOW hba_file"), []byte(rules), 0o600); err != nil {
		t.Fatal(err)
	}
	before := admin.Value("SELECT pg_conf_load_time()")
	admin.Exec("SELECT pg_reload_conf()")
	admin.WaitFor("SELECT pg_conf_load_time() > "+pgtest.Literal(before), "t")
}
