package connect

import (
	"errors"
	"net"
	"strings"
	"sync/atomic"
	"testing"

	"golang.org/x/crypto/ssh"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

// serveBastion runs in this process, since only an sshd that runs as root can check a password. It answers no request
// to forward.
func serveBastion(t *testing.T, config *ssh.ServerConfig) (bastion Bastion, connections *atomic.Int32) {
	hostKey := pgtest.NewSSHKey(t)
	signer, err := ssh.NewSignerFromSigner(hostKey.Key)
	if err != nil {
		t.Fatal(err)
	}
	config.AddHostKey(signer)
	listener := listen(t)
	connections = new(atomic.Int32)
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			connections.Add(1)
			_, _, _, _ = ssh.NewServerConn(conn, config) // The client reports the outcome.
		}
	}()
	trusted := HostKeys{keys: []ssh.PublicKey{signer.PublicKey()}}
	return Bastion{Host: "127.0.0.1", Port: listener.Addr().(*net.TCPAddr).Port, User: "user", HostKeys: trusted}, connections
}

func TestBastionPassword(t *testing.T) {
	verdict := func(password string) (*ssh.Permissions, error) {
		if password != "right" {
			return nil, errors.New("wrong")
		}
		return &ssh.Permissions{}, nil
	}
	for method, config := range map[string]*ssh.ServerConfig{
		"password": {PasswordCallback: func(_ ssh.ConnMetadata, password []byte) (*ssh.Permissions, error) { return verdict(string(password)) }},
		"keyboard-interactive": {KeyboardInteractiveCallback: func(_ ssh.ConnMetadata, ask ssh.KeyboardInteractiveChallenge) (*ssh.Permissions, error) {
			answers, _ := ask("", "", []string{"Password: "}, []bool{false})
			return verdict(strings.Join(answers, ""))
		}},
	} {
		t.Run(method, func(t *testing.T) {
			bastion, connections := serveBastion(t, config)
			bastion.Password = "right"
			admitted := newJumpHost(bastion, nil)
			defer admitted.close()
			if _, err := admitted.connection(t.Context()); err != nil {
				t.Fatal(err)
			}

			bastion.Password = "mistyped"
			refused := newJumpHost(bastion, nil)
			for range 3 {
				if _, err := refused.connection(t.Context()); err == nil || !strings.Contains(err.Error(), "refused the user") {
					t.Fatal(err)
				}
			}
			if connections.Load() != 2 {
				t.Errorf("a refused login was tried again: %d connections", connections.Load())
			}
		})
	}
}
