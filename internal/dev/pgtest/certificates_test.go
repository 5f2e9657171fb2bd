package pgtest_test

import (
	"crypto/tls"
	"crypto/x509"
	"testing"

	"github.com/jackc/pgx/v5"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestClientCertificateLogsIn(t *testing.T) {
	t.Parallel()
	ca := pgtest.NewCA(t)
	db := pgtest.NewServer(t, pgtest.Options{CA: ca, HBA: []string{"hostssl all all 127.0.0.1/32 cert"}}).NewDB(t)
	connect := func(trusted *pgtest.CA, host, role string) error {
		config, err := pgx.ParseConfig(db.Endpoint().ConnInfo())
		equal(t, err, nil)
		pair := ca.Client(t, role)
		cert, err := tls.X509KeyPair([]byte(pair.CertPEM), []byte(pair.KeyPEM))
		equal(t, err, nil)
		config.TLSConfig = &tls.Config{ServerName: host, RootCAs: x509.NewCertPool(), Certificates: []tls.Certificate{cert}}
		config.TLSConfig.RootCAs.AppendCertsFromPEM([]byte(trusted.CertPEM))
		conn, err := pgx.ConnectConfig(t.Context(), config)
		if err == nil {
			conn.Close(t.Context())
		}
		return err
	}
	equal(t, connect(ca, "127.0.0.1", pgtest.Superuser), nil)
	for what, err := range map[string]error{
		"authority": connect(pgtest.NewCA(t), "127.0.0.1", pgtest.Superuser),
		"host name": connect(ca, "localhost", pgtest.Superuser),
		"role":      connect(ca, "127.0.0.1", "other"),
	} {
		if err == nil {
			t.Errorf("a wrong %s was accepted", what)
		}
	}
}
