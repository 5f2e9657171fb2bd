package connect

import (
	"context"
	"crypto/x509"
	"encoding/pem"
	"net"
	"strings"
	"testing"
	"time"

	"golang.org/x/crypto/ssh"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestNoProxy(t *testing.T) {
	for _, test := range []struct {
		host, exceptions string
		want             bool
	}{
		{"db.internal", "", false},
		{"db.internal", "*", true},
		{"db.internal", "a, b ,DB.Internal", true},
		{"db.internal.", "internal", true},
		{"db.internal", ".internal", true},
		{"db.internal", "*.internal", true},
		{"dbinternal", "internal,,.", false},
		{"localhost", "example.com", false},
		{"10.1.2.3", "10.0.0.0/8", true},
		{"11.1.2.3", "10.0.0.0/8,2.3", false},
		{"::1", "[::1]", true},
	} {
		if got := isExcepted(test.host, test.exceptions); got != test.want {
			t.Errorf("%s under NO_PROXY=%s: got %t", test.host, test.exceptions, got)
		}
	}
}

func TestMalformedProxyIsRefusedUnprinted(t *testing.T) {
	for _, text := range []string{
		"proxy:1080", "u:hunter2@proxy:1080", "hunter2:x@proxy", "socks4://u:hunter2@proxy", "https://proxy", "socks5://", "socks5://:1080",
		"socks5://proxy:0", "socks5://proxy:65536", "socks5://proxy:port", "socks5://u:hunter2/x@proxy", "socks5://u:1#hunter2@proxy", "socks5://u:hunter2%@proxy",
	} {
		_, err := ParseProxy(text)
		if err == nil || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("%s: %v", text, err)
		}
	}
}

func TestHostKeyThatIsNoKeyIsRefused(t *testing.T) {
	const key = "ssh-ed25519 AAAAC3NzaC1lZDI1NTE5AAAAIAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAAB"
	for text, valid := range map[string]bool{
		"\ufeff " + key + " root@bastion\r\n": true, "[bastion]:2222 " + key: true, "@cert-authority *.internal " + key: true,
		" \n": false, "# only a comment": false, "SHA256:abc": false, "/etc/ssh/ssh_host_ed25519_key.pub": false, "@revoked * " + key: false, key[:40]: false,
	} {
		if _, err := ParseHostKeys(text); (err == nil) != valid {
			t.Errorf("%q: %v", text, err)
		}
	}
}

func TestRDSRootsAreAmazonsOwnRoots(t *testing.T) {
	count := 0
	for block, rest := pem.Decode([]byte(rdsRoots)); block != nil; block, rest = pem.Decode(rest) {
		count++
		root, err := x509.ParseCertificate(block.Bytes)
		if err != nil {
			t.Fatal(err)
		}
		name := root.Subject.CommonName
		if err := root.CheckSignatureFrom(root); err != nil || !strings.HasPrefix(name, "Amazon R") && !strings.HasPrefix(name, "Starfield Services") {
			t.Errorf("%s: %v", name, err)
		}
	}
	if want := strings.Count(rdsRoots, "BEGIN"); count != want || count == 0 {
		t.Errorf("read %d of %d", count, want)
	}
}

func listen(t *testing.T) *net.TCPListener {
	listener, err := net.ListenTCP("tcp", &net.TCPAddr{IP: net.IPv4(127, 0, 0, 1)})
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { listener.Close() })
	return listener
}

func TestTimeoutNamesTheRoute(t *testing.T) {
	silentProxy, err := ParseProxy("socks5://" + listen(t).Addr().String())
	if err != nil {
		t.Fatal(err)
	}
	silentBastion, _ := serveBastion(t, &ssh.ServerConfig{NoClientAuth: true})
	for want, route := range map[string]Route{
		"the proxy 127.0.0.1":   {Proxy: silentProxy},
		"the bastion 127.0.0.1": {Proxy: Proxy{given: true}, Bastion: &silentBastion},
	} {
		server, err := Publisher(Params{"host": pgtest.HiddenHost}, Access{Route: route})
		if err != nil {
			t.Fatal(err)
		}
		defer server.Close()
		if server.jump != nil {
			if _, err := server.jump.connection(t.Context()); err != nil {
				t.Fatal(err)
			}
		}
		ctx, cancel := context.WithTimeout(t.Context(), 50*time.Millisecond)
		defer cancel()
		if _, err := server.Replication(ctx, "app"); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("want %q, got %v", want, err)
		}
	}
}
