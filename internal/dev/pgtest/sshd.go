package pgtest

import (
	"crypto"
	"crypto/ecdsa"
	"crypto/ed25519"
	"crypto/elliptic"
	"crypto/rand"
	"crypto/rsa"
	"encoding/pem"
	"errors"
	"fmt"
	"os"
	"os/user"
	"strings"

	"golang.org/x/crypto/ssh"
)

// SSHKey is a key pair, as ssh-keygen would write it.
type SSHKey struct {
	Private, Public string
	Key             crypto.Signer
}

// NewSSHKey makes an Ed25519 key.
func NewSSHKey(t TB) SSHKey {
	t.Helper()
	_, key, err := ed25519.GenerateKey(rand.Reader)
	must(t, err)
	return sshKeyOf(t, key)
}

func sshKeyOf(t TB, key crypto.Signer) SSHKey {
	t.Helper()
	block, err := ssh.MarshalPrivateKey(key, "")
	must(t, err)
	public, err := ssh.NewPublicKey(key.Public())
	must(t, err)
	return SSHKey{string(pem.EncodeToMemory(block)), string(ssh.MarshalAuthorizedKey(public)), key}
}

// Certify has the authority sign the key for a user or a host, by ssh.UserCert or ssh.HostCert.
func (authority SSHKey) Certify(t TB, key SSHKey, kind uint32, principal string) string {
	t.Helper()
	signer, err := ssh.NewSignerFromSigner(authority.Key)
	must(t, err)
	public, err := ssh.NewPublicKey(key.Key.Public())
	must(t, err)
	certificate := &ssh.Certificate{Key: public, CertType: kind, ValidPrincipals: []string{principal}, ValidBefore: ssh.CertTimeInfinity}
	certificate.Extensions = map[string]string{"permit-port-forwarding": ""}
	must(t, certificate.SignCert(rand.Reader, signer))
	return string(ssh.MarshalAuthorizedKey(certificate))
}

// Bastion is a real sshd on a loopback port.
type Bastion struct {
	// Endpoint has its host, its port and the one user that it admits.
	Endpoint
	// UserKey logs in, and so does a key that Authority has certified. Authority has certified the Ed25519 host key too.
	UserKey, Authority SSHKey
	// HostKeys holds an Ed25519, an ECDSA and an RSA key.
	HostKeys []SSHKey

	home home
}

const sshdConfig = `ListenAddress 127.0.0.1:%[2]d
HostKey %[1]s/host0
HostKey %[1]s/host1
HostKey %[1]s/host2
HostCertificate %[1]s/host0-cert.pub
AuthorizedKeysFile %[1]s/authorized_keys
TrustedUserCAKeys %[1]s/authority.pub
PidFile none
StrictModes no
PasswordAuthentication no
KbdInteractiveAuthentication no
MaxStartups 100
MaxSessions 0
PermitOpen %[3]s
`

// NewBastion runs $PGREPL_SSHD. It forwards only to the targets, each a HOST:PORT that a client must spell just so.
func NewBastion(t TB, targets ...string) *Bastion {
	t.Helper()
	program := os.Getenv("PGREPL_SSHD")
	if program == "" {
		t.Fatalf("PGREPL_SSHD is not set: run `make test-tools`, which installs OpenSSH")
	}
	// sshd takes nobody for a locked account where systemd describes that user.
	const unprivileged = "daemon"
	h, err := newHomeOf(unprivileged)
	must(t, err)
	account, err := user.Current()
	must(t, err)
	b := &Bastion{Endpoint: Endpoint{Host: loopback, User: account.Username}, UserKey: NewSSHKey(t), Authority: NewSSHKey(t), home: h}
	if h.account != nil {
		b.User = unprivileged
	}
	curveKey, err := ecdsa.GenerateKey(elliptic.P256(), rand.Reader)
	must(t, err)
	rsaKey, err := rsa.GenerateKey(rand.Reader, 2048)
	must(t, err)
	b.HostKeys = []SSHKey{NewSSHKey(t), sshKeyOf(t, curveKey), sshKeyOf(t, rsaKey)}
	must(t, h.write(map[string]string{
		"host0": b.HostKeys[0].Private, "host1": b.HostKeys[1].Private, "host2": b.HostKeys[2].Private,
		"host0-cert.pub":  b.Authority.Certify(t, b.HostKeys[0], ssh.HostCert, loopback),
		"authorized_keys": b.UserKey.Public, "authority.pub": b.Authority.Public,
	}))

	// From OpenSSH 9.8, a few failed logins lock their address out. Earlier versions do not know the setting.
	command := []string{program, "-D", "-e", "-f", h.path("sshd_config")}
	if defaults, _ := h.run(program, "-T", "-f", "/dev/null", "-h", h.path("host0")); strings.Contains(strings.ToLower(defaults), "persourcepenalties") {
		command = append(command, "-o", "PerSourcePenalties=no")
	}
	ready := func() error {
		if !strings.Contains(h.log(), "Server listening") {
			return errors.New("not listening")
		}
		return nil
	}
	must(t, onFreePort(func(port int) error {
		b.Port = port
		err := h.write(map[string]string{"log": "", "sshd_config": fmt.Sprintf(sshdConfig, h.dir, port, strings.Join(targets, " "))})
		if err != nil {
			return err
		}
		d, err := h.launch(ready, "KILL", command...)
		if err == nil {
			t.Cleanup(d.stop)
		}
		return err
	}))
	return b
}

// Logins counts those that the bastion has accepted.
func (b *Bastion) Logins() int { return strings.Count(b.home.log(), "Accepted ") }
