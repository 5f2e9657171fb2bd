package pg_test

import (
	"encoding/base64"
	"encoding/binary"
	"strings"
	"testing"
	"unicode/utf16"

	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestTLS(t *testing.T) {
	t.Parallel()
	ca, stranger, dir := pgtest.NewCA(t), pgtest.NewCA(t), t.TempDir()
	db := pgtest.NewServer(t, pgtest.Options{CA: ca, HBA: []string{"hostssl all holder 127.0.0.1/32 cert"}}).NewDB(t, "CREATE ROLE holder LOGIN")
	client, forged := ca.Client(t, "holder"), stranger.Client(t, "holder")
	caPath, certPath, keyPath := file(t, dir, "ca", ca.CertPEM), file(t, dir, "cert", client.CertPEM), file(t, dir, "key", client.KeyPEM)
	holder := func(cert, key string) connect.Params {
		return connect.Params{"user": "holder", "password": "", "sslrootcert": ca.CertPEM, "sslcert": cert, "sslkey": key}
	}
	params := with(paramsOf(db.Endpoint()), connect.Params{"sslmode": "verify-full"})
	otherName := connect.Params{"host": "localhost", "hostaddr": params["host"], "sslrootcert": ca.CertPEM}

	for name, c := range map[string]struct {
		params  connect.Params
		refusal string
	}{
		"require":                    {connect.Params{"sslmode": "require"}, ""},
		"channel binding":            {connect.Params{"sslmode": "require", "channel_binding": "require"}, ""},
		"CA as text":                 {connect.Params{"sslrootcert": ca.CertPEM}, ""},
		"CA in a bundle":             {connect.Params{"sslrootcert": stranger.CertPEM + ca.CertPEM}, ""},
		"CA as a path":               {connect.Params{"sslrootcert": caPath}, ""},
		"no CA":                      {nil, "unknown authority"},
		"wrong CA":                   {connect.Params{"sslrootcert": stranger.CertPEM}, "unknown authority"},
		"wrong CA under verify-ca":   {connect.Params{"sslrootcert": stranger.CertPEM, "sslmode": "verify-ca"}, "unknown authority"},
		"wrong CA under require":     {connect.Params{"sslrootcert": stranger.CertPEM, "sslmode": "require"}, "unknown authority"},
		"wrong name":                 {otherName, "localhost"},
		"wrong name under verify-ca": {with(otherName, connect.Params{"sslmode": "verify-ca"}), ""},
		"client as text":             {holder(client.CertPEM, client.KeyPEM), ""},
		"client as paths":            {holder(certPath, keyPath), ""},
		"client as both":             {holder(certPath, client.KeyPEM), ""},
		"client of another CA":       {holder(forged.CertPEM, forged.KeyPEM), "cannot connect"},
		"no client":                  {holder("", ""), "client certificate"},
	} {
		t.Run(name, func(t *testing.T) {
			encrypted, err := ask(t, open(t, with(params, c.params)), "SELECT ssl::text FROM pg_stat_ssl WHERE pid = pg_backend_pid()")
			if c.refusal != "" {
				says(t, err, c.refusal)
				return
			}
			must(t, err)
			equal(t, encrypted, "true")
		})
	}

	for name, paste := range map[string]func(string) string{
		"byte-order mark and CRLF": savedOnWindows,
		"indented":                 func(text string) string { return "  " + strings.ReplaceAll(text, "\n", "\n  ") },
		"one line":                 func(text string) string { return strings.ReplaceAll(text, "\n", " ") },
		"base64":                   func(text string) string { return base64.StdEncoding.EncodeToString([]byte(text)) },
		"base64 of UTF-16":         func(text string) string { return base64.StdEncoding.EncodeToString([]byte(inUTF16(text))) },
	} {
		t.Run(name, func(t *testing.T) {
			inline := connect.Params{
				"sslrootcert": paste(ca.CertPEM), "sslcert": paste(client.CertPEM), "sslkey": paste(client.KeyPEM), "sslcrl": paste(ca.Revoke(t, pgtest.List{})),
			}
			paths := connect.Params{}
			for keyword, text := range inline {
				paths[keyword] = file(t, dir, keyword, text)
			}
			for _, given := range []connect.Params{inline, paths} {
				answers(t, open(t, with(with(params, holder("", "")), given)), "SELECT current_user::text", "holder")
			}
		})
	}

	t.Run("malformed keys are not echoed", func(t *testing.T) {
		line := strings.Split(client.KeyPEM, "\n")[1]
		encoded := base64.StdEncoding.EncodeToString([]byte(client.KeyPEM))
		for _, key := range []string{client.KeyPEM[:120], client.KeyPEM[20:], line, encoded[:121], client.CertPEM, forged.KeyPEM, ""} {
			for _, cert := range []string{client.CertPEM, certPath} {
				_, err := ownServer(with(params, holder(cert, key)))
				says(t, err, "sslkey")
				omits(t, err, line[40:60])
				omits(t, err, encoded[40:60])
			}
		}
		for _, keyword := range []string{"sslcert", "sslrootcert", "sslcrl"} {
			for _, key := range []string{client.KeyPEM, client.KeyPEM[20:], line} {
				_, err := ownServer(with(with(params, holder(certPath, keyPath)), connect.Params{keyword: key}))
				says(t, err, keyword)
				omits(t, err, line[40:60])
			}
		}
	})
}

func savedOnWindows(text string) string { return "\ufeff" + strings.ReplaceAll(text, "\n", "\r\n") }

func inUTF16(text string) string {
	var encoded []byte
	for _, unit := range utf16.Encode([]rune(savedOnWindows(text))) {
		encoded = binary.LittleEndian.AppendUint16(encoded, unit)
	}
	return string(encoded)
}
