package conninfo_test

import (
	"maps"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/conninfo"
	"terraform-provider-postgresql/internal/ir"
)

var wellFormedConnInfo = map[string]ir.ConnInfo{
	"":                                     {},
	" host = db\tport=5433\nport=1 ":       {"host": "db", "port": "1"},
	`password='a \'b\' \\' user=a\ b`:      {"password": `a 'b' \`, "user": "a b"},
	"password='' user=a=b dbname=":         {"password": "", "user": "a=b", "dbname": ""},
	"sslmode=disable requiressl=1":         {"sslmode": "require"},
	"requiressl=1 sslmode=allow":           {"sslmode": "allow"},
	"postgresql://?requiressl=0":           {"sslmode": "prefer"},
	"postgresql://":                        {},
	"oauth_ca_file=/ca.pem":                {"oauth_ca_file": "/ca.pem"},
	"postgresql://?oauth_ca_file=ca":       {"oauth_ca_file": "ca"},
	"postgres://u:p%40+:x@db:1/a%20b\n":    {"user": "u", "password": "p@+:x", "host": "db", "port": "1", "dbname": "a b"},
	"postgresql://[::1]:1,b/app?ssl=true":  {"host": "::1,b", "port": "1,", "dbname": "app", "sslmode": "require"},
	"postgresql://%2Frun%2Fpg/app":         {"host": "/run/pg", "dbname": "app"},
	"postgresql://a/b?host=/run&user=x@y":  {"host": "/run", "dbname": "b", "user": "x@y"},
	"postgresql://db?password=p@ss&port=1": {"host": "db", "password": "p@ss", "port": "1"},
	"postgresql://u:what?@db":              {"user": "u", "password": "what?", "host": "db"},
}

var malformedConnInfo = []string{
	"hunter2", "password=a hunter2", "password=a hunter2=b", "password='hunter2", "password=hunter2\x00", "mysql://u:hunter2@db",
	"postgresql://u:hunter2/x@db", "postgresql://u:1/hunter2@db/app", "postgresql://u:a@hunter2@db", "postgresql://u:hunter2%@db",
	"postgresql://u:hunter2%00@db", "postgresql://u:hunter2", "postgresql://db?password=a&hunter2",
	"postgresql://u:hunter2@[::1/app", "postgresql://u:hunter2@[::1]5/app",
}

func TestParseConnInfo(t *testing.T) {
	for text, want := range wellFormedConnInfo {
		if got, err := conninfo.Parse(text); err != nil || !maps.Equal(got, want) {
			t.Errorf("%q: got %s, %v; want %s", text, got.Text(), err, want.Text())
		}
	}
	for _, text := range malformedConnInfo {
		if got, err := conninfo.Parse(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %s, %v; want an error that does not quote it", text, got.Text(), err)
		}
	}
}

func TestConnInfoPrintsNoSecret(t *testing.T) {
	info := ir.ConnInfo{"host": "db", "user": "a b", "password": "x", "sslpassword": "y"}
	if got, want := info.String(), "host=db user='a b'"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
	if got, want := info.Secrets().Text(), "password=x sslpassword=y"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func FuzzParseConnInfo(f *testing.F) {
	for text := range wellFormedConnInfo {
		f.Add(text)
	}
	for _, text := range malformedConnInfo {
		f.Add(text)
	}
	f.Fuzz(func(t *testing.T, text string) {
		info, err := conninfo.Parse(text)
		if err != nil {
			return
		}
		if again, err := conninfo.Parse(info.Text()); err != nil || !maps.Equal(again, info) {
			t.Fatalf("%q is written as %q, which reads as %q, %v", text, info.Text(), again.Text(), err)
		}
		if shown, err := conninfo.Parse(info.String()); err != nil || len(shown.Secrets()) > 0 {
			t.Fatalf("%q is shown as %q: %v", text, info, err)
		}
	})
}

func TestStraySecretIsRefusedUnprinted(t *testing.T) {
	for _, text := range []string{
		"user= password=hunter2", "host=\tpassword = hunter2", "dbname= sslpassword=hunter2", "options= password=hunter2", "user=password=hunter2",
		"user=mepassword=hunter2", "user='me password=hunter2'", "host=db;Password=hunter2", "host=db,pwd=hunter2", "port=5432password=hunter2",
		"options='-c a=b password=hunter2'", "sslrootcert=ca.pem&password=hunter2", "host=me:hunter2@db", "dbname=postgresql://me:hunter2@db/app",
		"postgresql://db/app password=hunter2", "postgresql://db/app&password=hunter2", "postgresql://db/app?user=me?password=hunter2",
		"postgresql://db/app?user=me%20password%3Dhunter2",
	} {
		if got, err := conninfo.Parse(text); err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%q: got %v, %v", text, got, err)
		}
	}
	for _, text := range []string{
		"user=me@server password='a password=b'", "user='' password=a", "password= a=b", "application_name= connect_timeout=5", "host=@socket user=password dbname=passwords",
		"options='-c app.password=a -c password_encryption=md5'", "host=::1 password=postgresql://a:b@c",
	} {
		if _, err := conninfo.Parse(text); err != nil {
			t.Errorf("%q: %v", text, err)
		}
	}
}
