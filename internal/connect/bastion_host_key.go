package connect

import (
	"bytes"
	"errors"
	"fmt"
	"net"
	"os"
	"slices"
	"strings"

	"github.com/skeema/knownhosts"
	"golang.org/x/crypto/ssh"
)

// HostKeys are the keys that a bastion may have, and the authorities that may certify its key.
type HostKeys struct{ keys, authorities []ssh.PublicKey }

// ParseHostKeys reads the lines of a .pub file, of ssh-keyscan's output or of known_hosts.
func ParseHostKeys(text string) (HostKeys, error) {
	var trusted HostKeys
	for line := range strings.Lines(trimText(text)) {
		line = strings.TrimSpace(line)
		if line == "" || strings.HasPrefix(line, "#") {
			continue
		}
		line, isAuthority := strings.CutPrefix(line, "@cert-authority")
		// ParseAuthorizedKey skips a host name before the key, taking it for the options of an authorized key.
		key, _, _, _, err := ssh.ParseAuthorizedKey([]byte(line))
		switch {
		case err != nil || strings.HasPrefix(line, "@"):
			return HostKeys{}, errNoHostKey
		case isAuthority:
			trusted.authorities = append(trusted.authorities, key)
		default:
			trusted.keys = append(trusted.keys, key)
		}
	}
	if trusted.none() && text != "" {
		return HostKeys{}, errNoHostKey
	}
	return trusted, nil
}

var errNoHostKey = errors.New(`host_key is not a public key; give the key itself, such as "ssh-ed25519 AAAA...", ` +
	"as the bastion's /etc/ssh/ssh_host_*_key.pub has it, not its fingerprint or a path")

func (h HostKeys) none() bool { return h.keys == nil && h.authorities == nil }

// algorithms lists the algorithms of the trusted keys, so that a bastion with several keys presents one that can be checked.
func (h HostKeys) algorithms() []string {
	var algorithms []string
	if h.authorities != nil {
		algorithms = slices.DeleteFunc(ssh.SupportedAlgorithms().HostKeys, func(name string) bool { return !isCertificate(name) })
	}
	for _, key := range h.keys {
		if key.Type() == ssh.KeyAlgoRSA {
			algorithms = append(algorithms, ssh.KeyAlgoRSASHA512, ssh.KeyAlgoRSASHA256)
		}
		algorithms = append(algorithms, key.Type())
	}
	return algorithms
}

func isCertificate(algorithm string) bool { return strings.Contains(algorithm, "-cert-") }

func hasKey(keys []ssh.PublicKey, key ssh.PublicKey) bool {
	return slices.ContainsFunc(keys, func(k ssh.PublicKey) bool { return bytes.Equal(k.Marshal(), key.Marshal()) })
}

func (h HostKeys) check(address string, remote net.Addr, key ssh.PublicKey) error {
	if hasKey(h.keys, key) {
		return nil
	}
	if _, certified := key.(*ssh.Certificate); !certified {
		return errors.New("it is not the one in host_key")
	}
	checker := ssh.CertChecker{IsHostAuthority: func(authority ssh.PublicKey, _ string) bool { return hasKey(h.authorities, authority) }}
	return checker.CheckHostKey(address, remote, key)
}

// checkHostKey makes the handshake fail, before any credential is offered, unless the bastion presents a trusted key.
func (b Bastion) checkHostKey(config *ssh.ClientConfig) error {
	check, algorithms := ssh.HostKeyCallback(b.HostKeys.check), b.HostKeys.algorithms()
	if b.HostKeys.none() {
		known, err := readKnownHosts()
		if err != nil {
			return advise(fmt.Errorf("cannot check the bastion's host key: %w", err), "mend that file, or set the bastion's host_key")
		}
		check, algorithms = known.HostKeyCallback(), known.HostKeyAlgorithms(b.address())
	}
	// The other algorithms come last, so that a key of another type is reported as an untrusted key and not as a failed negotiation.
	config.HostKeyAlgorithms = slices.Concat(algorithms, slices.DeleteFunc(ssh.SupportedAlgorithms().HostKeys, isCertificate))
	config.HostKeyCallback = func(address string, remote net.Addr, key ssh.PublicKey) error {
		err := check(address, remote, key)
		switch {
		case err == nil:
			return nil
		case knownhosts.IsHostUnknown(err):
			err = errors.New("host_key is not set, and known_hosts does not list the bastion")
		case knownhosts.IsHostKeyChanged(err):
			err = errors.New("known_hosts has another key for it")
		}
		return advise(fmt.Errorf("the host key of the bastion %s, %s %s, is not trusted: %w", address, key.Type(), ssh.FingerprintSHA256(key), err),
			"get its public key from whoever runs it, and put that in host_key")
	}
	return nil
}

func readKnownHosts() (*knownhosts.HostKeyDB, error) {
	files := slices.DeleteFunc([]string{expandHome("~/.ssh/known_hosts"), "/etc/ssh/ssh_known_hosts"}, func(path string) bool {
		_, err := os.Stat(path)
		return errors.Is(err, os.ErrNotExist)
	})
	return knownhosts.NewDB(files...)
}
