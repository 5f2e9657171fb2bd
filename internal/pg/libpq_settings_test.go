package pg_test

import (
	"crypto/tls"
	"fmt"
	"io"
	"net"
	"os"
	"os/user"
	"strconv"
	"syscall"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

func testClientKeys(j judge) {
	client, middle := j.ca.Client(j.t, "holder"), j.ca.Intermediate(j.t)
	below := middle.Client(j.t, "holder")
	for name, text := range map[string]string{
		"cert": client.CertPEM, "key": client.KeyPEM, "shared": client.KeyPEM, "pair": client.KeyPEM + client.CertPEM,
		"below": below.CertPEM, "below-key": below.KeyPEM, "both": middle.CertPEM + j.ca.CertPEM,
	} {
		j.write(name, text)
	}
	must(j.t, os.Chmod("shared", 0o644))
	const encrypt = " -in key -passout pass:key-secret -out "
	j.openssl("pkcs8 -topk8" + encrypt + "pkcs8")
	j.openssl("pkcs8 -topk8 -v2 des3" + encrypt + "des3")
	j.openssl("pkcs8 -topk8 -scrypt -scrypt_N 16" + encrypt + "scrypt")
	j.openssl("pkcs8 -topk8 -v1 PBE-SHA1-3DES" + encrypt + "pbes1")
	j.openssl("pkcs8 -topk8 -outform DER" + encrypt + "pkcs8-der")
	j.openssl("pkey -traditional -aes128" + encrypt + "legacy")
	j.openssl("pkey -outform DER -in key -out der")
	j.openssl("pkcs12 -export -in cert -inkey key -passout pass:key-secret -out pkcs12")

	const holder, passphrase = "user=holder sslcert=cert ", " sslpassword=key-secret"
	for _, key := range []string{"pkcs8", "legacy"} {
		j.compare([]attempt{
			{given: holder + "sslkey=" + key + passphrase, want: tls13},
			{given: holder + "sslkey=" + key + " sslpassword=wrong-secret", want: "sslpassword does not decrypt"},
			{given: holder + "sslkey=" + key, want: "give its passphrase"},
		})
		j.t.Run("inline "+key, func(t *testing.T) {
			expect(t, ownServer, j.arrange(t, holder+passphrase)+" sslkey='"+savedOnWindows(j.read(key))+"'", tls13)
		})
	}
	j.compare([]attempt{
		{given: holder + "sslkey=des3" + passphrase, want: tls13},
		{given: holder + "sslkey=scrypt" + passphrase, want: tls13},
		{given: holder + "sslkey=der", want: tls13},
		{given: holder + "sslkey=key" + passphrase, want: tls13},
		{given: holder + "sslkey=below-key", want: "not the key of"},
		{given: holder + "sslkey=pkcs12" + passphrase, want: "PKCS#12"},
		{given: holder + "~/.postgresql/postgresql.key=key", want: tls13},
		{given: holder, want: "go together"},
		{given: "user=holder ~/.postgresql/postgresql.crt=cert ~/.postgresql/postgresql.key=pkcs8" + passphrase, want: tls13},
		{given: "user=holder PGSSLCERT=pair PGSSLKEY=pair", want: tls13},
		{given: "user=holder sslcert=below sslkey=below-key sslrootcert=both", want: tls13},
		{given: holder + "sslkey=key PGSSLCERTMODE=disable", want: "client certificate"},
		{given: holder + "sslkey=key sslcertmode=require", want: tls13},
		{given: "PGSSLCERTMODE=require", want: "without a valid SSL certificate"},
		{given: "sslcertmode=disable sslcert=cert sslkey=absent", want: tls13},
		{given: holder + "sslkey=shared", want: tls13, libpq: refused},
		{given: holder + "sslkey=pkcs8-der" + passphrase, want: tls13, libpq: refused},
		{given: holder + "sslkey=pkcs8 PGSSLPASSWORD=key-secret", want: tls13, libpq: refused},
		{given: holder + "sslkey=pbes1" + passphrase, want: "convert it with openssl pkcs8", libpq: tls13},
		{given: "sslcert=absent sslkey=key", want: "sslcert (absent) is neither", libpq: tls13},
	})
}

func testRestrictions(j judge) {
	info, err := os.Stat(j.server.SocketDir())
	must(j.t, err)
	owner, err := user.LookupId(strconv.Itoa(int(info.Sys().(*syscall.Stat_t).Uid)))
	must(j.t, err)
	const socket = "host=SOCKET hostaddr='' "
	j.compare([]attempt{
		{given: "PGGSSENCMODE=require", want: "GSSAPI"},
		{given: "PGGSSENCMODE=required", want: "gssencmode is invalid"},
		{given: "PGGSSENCMODE=require gssencmode=disable", want: tls13},
		{given: "PGSSLMODE=disable PGREQUIRESSL=1", want: plaintext},
		{given: "sslmode=disable requiressl=1", want: tls13},
		{given: "PGSSLMODE=verify_full", want: "sslmode is invalid"},
		{given: socket + "requirepeer=" + owner.Username, want: plaintext},
		{given: socket + "PGREQUIREPEER=someone", want: "runs as"},
		{given: "requirepeer=someone", want: tls13},
		{given: "host=SOCKET", want: tls13},
		{given: "PGREQUIREAUTH=scram-sha-256", want: tls13},
		{given: "PGREQUIREAUTH=md5", want: "require_auth"},
		{given: socket + "require_auth=!none", want: "require_auth"},
		{given: "PGCHANNELBINDING=require", want: tls13},
		{given: "PGCHANNELBINDING=require sslmode=disable", want: "channel binding"},
		{given: "PGTARGETSESSIONATTRS=standby", want: "standby"},
		{given: "PGTARGETSESSIONATTRS=read-write", want: tls13},
		{given: "PGSSLNEGOTIATION=direct", want: tls13},
		{given: "PGSSLNEGOTIATION=direct sslrootcert=stranger", want: "unknown authority"},
		{given: "PGSSLNEGOTIATION=direct sslmode=allow", want: "asks for TLS"},
		{given: "PGSSLNEGOTIATION=direct sslmode=prefer", want: tls13, libpq: refused},
		{given: "sslnegotiation=Direct", want: "sslnegotiation is invalid"},
		{given: "ssl_min_protocol_version=TLSv1.2", want: tls13},
		{given: "ssl_min_protocol_version=TLSv1 PGSSLMAXPROTOCOLVERSION=tlsv1.2", want: tls12},
		{given: "ssl_min_protocol_version=TLSv1 ssl_max_protocol_version=TLSv1.1", want: "widen that range"},
		{given: "ssl_max_protocol_version=TLSv1.1", want: "is below"},
		{given: "PGSSLMINPROTOCOLVERSION=TLSv1.3 ssl_max_protocol_version=TLSv1.2", want: "is below"},
		{given: "PGSSLMINPROTOCOLVERSION=1.2", want: "ssl_min_protocol_version is invalid"},
		{given: "connect_timeout=-1 keepalives_idle=5 tcp_user_timeout=9000 PGLOADBALANCEHOSTS=random", want: tls13},
	})

	port, names := j.handshakeOnly(j.ca.Issue(j.t, certificateFor("db.test")))
	for given, want := range map[string]string{"PGSSLSNI=1": "db.test", "PGSSLSNI=0": ""} {
		j.t.Run(given, func(t *testing.T) {
			text := j.arrange(t, "sslmode=verify-full sslrootcert=ca host=db.test "+port+" "+given)
			j.psql(text)
			equal(t, <-names, want)
			_, err := reach(t, ownServer, text)
			says(t, err, "failed to receive message")
			equal(t, <-names, want)
		})
	}
	j.compare([]attempt{{given: port + " PGSSLMINPROTOCOLVERSION=TLSv1.3", want: "widen that range"}})
}

// handshakeOnly listens for what PostgreSQL neither does nor tells. It speaks TLS 1.2, reports the server name that each
// client asks for, and hangs up. setting is port=N.
func (j judge) handshakeOnly(pair pgtest.KeyPair) (setting string, names <-chan string) {
	certificate, err := tls.X509KeyPair([]byte(pair.CertPEM), []byte(pair.KeyPEM))
	must(j.t, err)
	listener, err := net.Listen("tcp", "127.0.0.1:0")
	must(j.t, err)
	j.t.Cleanup(func() { listener.Close() })
	seen := make(chan string, 16)
	go func() {
		for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
			// A failure on the way shows in the client's outcome.
			_, _ = io.ReadFull(conn, make([]byte, 8))
			_, _ = conn.Write([]byte("S"))
			encrypted := tls.Server(conn, &tls.Config{Certificates: []tls.Certificate{certificate}, MaxVersion: tls.VersionTLS12})
			_, _ = encrypted.Read(make([]byte, 1024))
			seen <- encrypted.ConnectionState().ServerName
			encrypted.Close()
		}
	}()
	return fmt.Sprintf("port=%d gssencmode=disable", listener.Addr().(*net.TCPAddr).Port), seen
}

func testServices(j judge) {
	const service = "[app]\nssl_max_protocol_version=TLSv1.2\n"
	for name, text := range map[string]string{
		"etc/pg_service.conf": service,
		"off":                 "[app]\nsslmode=disable\n",
		"other":               "[other]\nsslmode=disable\n",
		"crlf":                savedOnWindows("# services\n" + service),
		"marked":              savedOnWindows(service),
		"utf16":               inUTF16(service),
		"untidy":              "; preamble\n[other]\nnonsense\n  [app] # ours\n\n  # old\n  ssl_max_protocol_version=TLSv1.2  \n[last]\nnonsense",
		"twice":               service + "ssl_max_protocol_version=TLSv1.3\n[app]\nsslmode=disable\n",
		"revoking":            "[app]\nsslrootcert=ca\nsslcrl=revoked\n",
		"gss":                 "[app]\ngssencmode=require\n",
		"auth":                "[app]\nrequire_auth=md5\n",
		"nested":              "[app]\nservice=other\n",
		"broken":              "[app]\npassword a-secret\n",
	} {
		j.write(name, text)
	}
	const users = "PGSERVICE=app ~/.pg_service.conf="
	j.compare([]attempt{
		{given: "PGSYSCONFDIR=etc PGSERVICE=app", want: tls12},
		{given: "PGSYSCONFDIR=etc service=app PGSERVICE=absent", want: tls12},
		{given: "PGSYSCONFDIR=etc " + users + "other", want: tls12},
		{given: "PGSYSCONFDIR=etc " + users + "off", want: plaintext},
		{given: "PGSYSCONFDIR=etc PGSERVICEFILE=other " + users + "off", want: tls12},
		{given: "PGSYSCONFDIR=etc PGSERVICEFILE=absent service=app", want: "cannot read the service file"},
		{given: "service=app", want: "set PGSYSCONFDIR"},
		{given: users + "crlf", want: tls12},
		{given: users + "untidy", want: tls12},
		{given: users + "twice", want: tls12},
		{given: users + "revoking", want: "was revoked"},
		{given: users + "gss", want: "GSSAPI"},
		{given: users + "auth PGREQUIREAUTH=scram-sha-256", want: "require_auth"},
		{given: users + "nested", want: "do not nest"},
		{given: users + "broken", want: "line 2 is not a setting"},
		{given: users + "marked", want: tls12, libpq: refused},
		{given: users + "utf16", want: tls12, libpq: refused},
	})
	j.t.Run("a publisher's", func(t *testing.T) {
		expect(t, publisherServer, j.arrange(t, "PGSYSCONFDIR=etc service=app"), tls12)
	})
}
