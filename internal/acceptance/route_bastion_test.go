//go:build extras

package acceptance

import (
	"encoding/pem"
	"fmt"
	"net"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"golang.org/x/crypto/ssh"
	"golang.org/x/crypto/ssh/agent"
	"golang.org/x/crypto/ssh/knownhosts"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// farHost is the only spelling that newBastion forwards to, so a name that the provider had resolved would be refused.
const farHost = `host = "localhost"`

func newBastion(t *testing.T, server *pgtest.Server) *pgtest.Bastion {
	t.Helper()
	acctest.VersionIndependent(t)
	return pgtest.NewBastion(t, fmt.Sprint("localhost:", server.Port))
}

// bastionHCL takes further arguments as pairs of a name and a text.
func bastionHCL(at pgtest.Endpoint, pairs ...string) string {
	arguments := []string{fmt.Sprintf("host = %q, port = %d, user = %q", at.Host, at.Port, at.User)}
	for i := 0; i < len(pairs); i += 2 {
		arguments = append(arguments, pairs[i]+" = "+tfcli.Quote(pairs[i+1]))
	}
	return "bastion = { " + strings.Join(arguments, ", ") + " }"
}

func bastionByKey(b *pgtest.Bastion, at pgtest.Endpoint) string {
	return bastionHCL(at, "private_key", b.UserKey.Private, "host_key", b.HostKeys[0].Public)
}

func throughBastion(t *testing.T, server *pgtest.Server) ([]string, *pgtest.Relay) {
	b := newBastion(t, server)
	network := pgtest.NewRelay(t, b.Endpoint, 0)
	return []string{farHost, bastionByKey(b, network.Endpoint)}, network
}

func TestFaultsThroughABastion(t *testing.T) {
	t.Parallel()
	pgtest.Long(t)
	testFaultsOnRoute(t, throughBastion)
}

func serveAgent(t *testing.T, key pgtest.SSHKey) string {
	keys := agent.NewKeyring()
	acctest.Must(t, keys.Add(agent.AddedKey{PrivateKey: key.Key}))
	dir, err := pgtest.TempDir("agent")
	acctest.Must(t, err)
	listener, err := net.Listen("unix", filepath.Join(dir, "socket"))
	acctest.Must(t, err)
	t.Cleanup(func() { listener.Close() })
	go func() {
		for {
			conn, err := listener.Accept()
			if err != nil {
				return
			}
			go func() { _ = agent.ServeAgent(keys, conn) }() // It ends when the provider hangs up.
		}
	}()
	return listener.Addr().String()
}

func TestBastionLoginsAndHostKeys(t *testing.T) {
	t.Parallel()
	b, stranger := newBastion(t, pgtest.Shared(t)), pgtest.NewSSHKey(t)
	key, hostKey, listed := b.UserKey.Private, b.HostKeys[0].Public, knownhosts.Normalize(b.Address())+" "
	locked, err := ssh.MarshalPrivateKeyWithPassphrase(b.UserKey.Key, "", []byte("hunter2"))
	acctest.Must(t, err)
	lockedKey, userCertificate := string(pem.EncodeToMemory(locked)), b.Authority.Certify(t, stranger, ssh.UserCert, b.User)
	for name, test := range map[string]struct {
		arguments       []string
		knownHosts, env string
		fails           string
	}{
		"pasted key, RSA host key": {arguments: []string{"private_key", "\ufeff  " + strings.ReplaceAll(key, "\n", "\r\n  "), "host_key", b.HostKeys[2].Public}},
		"key file, ssh-keyscan":    {arguments: []string{"private_key", "~/.ssh/id", "host_key", "# a comment\n" + listed + stranger.Public + listed + hostKey}},
		"passphrase, known_hosts":  {arguments: []string{"private_key", lockedKey, "passphrase", "hunter2"}, knownHosts: knownhosts.HashHostname(strings.TrimSpace(listed)) + " " + hostKey},
		"certificates both ways":   {arguments: []string{"private_key", stranger.Private, "certificate", userCertificate, "host_key", "@cert-authority * " + b.Authority.Public}},
		"agent, known authority":   {env: "SSH_AUTH_SOCK=" + serveAgent(t, b.UserKey), knownHosts: "@cert-authority " + listed + b.Authority.Public},

		"wrong host key":       {arguments: []string{"private_key", key, "host_key", stranger.Public}, knownHosts: listed + hostKey, fails: "not the one in host_key"},
		"wrong authority":      {arguments: []string{"private_key", key, "host_key", "@cert-authority * " + stranger.Public}, fails: "is not trusted"},
		"changed host key":     {arguments: []string{"private_key", key}, knownHosts: listed + stranger.Public, fails: "known_hosts has another key"},
		"revoked host key":     {arguments: []string{"private_key", key}, knownHosts: listed + hostKey + "@revoked * " + hostKey, fails: "revoked"},
		"unknown host":         {arguments: []string{"private_key", key}, fails: "does not list the bastion"},
		"wrong user key":       {arguments: []string{"private_key", stranger.Private, "host_key", hostKey}, fails: "refused the user"},
		"no passphrase":        {arguments: []string{"private_key", lockedKey, "host_key", hostKey}, fails: "passphrase"},
		"key without its ends": {arguments: []string{"private_key", strings.Split(key, "-----")[2], "host_key", hostKey}, fails: "whole text"},
		"no agent":             {arguments: []string{"host_key", hostKey}, fails: "SSH_AUTH_SOCK is not set"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := logEverything(acctest.NewFixture(t))
			f.Write(".ssh/id", key).Write(".ssh/known_hosts", test.knownHosts).Env("HOME="+f.TF.Dir, test.env)
			r := f.Provider(farHost, bastionHCL(b.Endpoint, test.arguments...)).Config(readsTheServer).Plan()
			requireNoSecret(f, r, "hunter2", strings.Split(key, "\n")[3], strings.Split(lockedKey, "\n")[4])
			// The server could be reached directly as well, so a failure shows that it was not.
			if test.fails != "" {
				r.Fails(test.fails)
			} else {
				r.Quiet()
			}
		})
	}
}

func TestBastionIsKnownInAnyLetterCase(t *testing.T) {
	t.Parallel()
	b, f := newBastion(t, pgtest.Shared(t)), acctest.NewFixture(t)
	f.Write(".ssh/known_hosts", fmt.Sprintf("[localhost]:%d %s", b.Port, b.HostKeys[0].Public)).Env("HOME=" + f.TF.Dir)
	at := b.Endpoint
	at.Host = "LocalHost"
	f.Provider(farHost, bastionHCL(at, "private_key", b.UserKey.Private)).Config(readsTheServer).Plan().Quiet()
}

func TestBastionNamesATargetThatItDoesNotReach(t *testing.T) {
	t.Parallel()
	b := newBastion(t, pgtest.Shared(t))
	acctest.NewFixture(t).Provider(bastionByKey(b, b.Endpoint)).Config(readsTheServer).Plan().Fails("did not connect to 127.0.0.1", "PermitOpen")
}

func TestOneSSHConnectionServesThePoolUntilItBreaks(t *testing.T) {
	t.Parallel()
	for name, breakIt := range map[string]func(*pgtest.Relay){"cut": (*pgtest.Relay).CutAll, "forgotten by a firewall": (*pgtest.Relay).SilenceAll} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := acctest.NewFixture(t, acctest.FeedTable)
			arguments, network := throughBastion(t, f.DB.Server)
			f.Provider(append(arguments, `lock_timeout = "1h"`)...).Config(`resource "postgresql_publication" "many" {
				count = 6
				name  = "many${count.index}"
			}
			# The pool tests a connection that has been idle for a second, and a firewall forgets no other.
			resource "terraform_data" "pause" {
				depends_on = [postgresql_publication.many]
				provisioner "local-exec" { command = "touch paused; until [ -e resume ]; do sleep 0.05; done; sleep 1" }
			}
			` + acctest.FeedWith("depends_on = [terraform_data.pause]"))
			f.Plan("-out=saved").OK()
			network.TakeTraffic()

			holder, apply := acctest.HoldDDL(f.DB), f.StartApply("saved")
			f.DB.WaitFor(acctest.ProviderWaits, "6")
			holder.Close()
			pgtest.Eventually(t, "the pause", func() bool {
				_, err := os.Stat(filepath.Join(f.TF.Dir, "paused"))
				return err == nil
			})
			acctest.Equal(t, network.TakeTraffic().Connections, 1)

			breakIt(network)
			f.Write("resume", "").Outcome(apply.Wait()).OK()
			acctest.Equal(t, network.TakeTraffic().Connections, 1)
			acctest.Equal(t, f.DB.Value("SELECT count(*) FROM pg_publication"), "7")
		})
	}
}

func TestPublisherBehindItsOwnBastionAndProxy(t *testing.T) {
	t.Parallel()
	l, proxy := acctest.NewLink(t), pgtest.NewProxy(t, "", "")
	toSubscriber, toPublisher := newBastion(t, l.DB.Server), newBastion(t, l.Publisher.Server)
	publisher, hiddenBastion := l.Publisher.Endpoint(), toPublisher.Endpoint
	publisher.Host, hiddenBastion.Host = "localhost", pgtest.HiddenHost
	route := fmt.Sprintf(`{ proxy = "socks5://%s", %s,`, proxy.Address(), bastionByKey(toPublisher, hiddenBastion))
	l.Provider(farHost, bastionByKey(toSubscriber, toSubscriber.Endpoint), "publishers = { source = "+strings.Replace(acctest.PublisherHCL(publisher), "{", route, 1)+" }")
	l.Start(`publisher = "source"`, "drain = true")
	l.Destroy().OK()
	l.LeavesNothing()
	acctest.Equal(t, toSubscriber.Logins() > 0 && toPublisher.Logins() > 0, true)
	acctest.Equal(t, proxy.TakeConnections(), toPublisher.Logins())
}

func TestBastionThatTheSameRunCreates(t *testing.T) {
	t.Parallel()
	f := acctest.NewFixture(t, acctest.FeedTable)
	b := newBastion(t, f.DB.Server)
	unknown := strings.Replace(bastionByKey(b, b.Endpoint), `host = "127.0.0.1"`, "host = terraform_data.bastion.output", 1)
	f.Provider(farHost, unknown).Config(acctest.FeedConfig + `resource "terraform_data" "bastion" { input = "127.0.0.1" }`)
	f.Plan().OK()
	acctest.Equal(t, b.Logins(), 0)
	f.Apply().OK()
	acctest.Equal(t, f.DB.Value("SELECT pubname FROM pg_publication"), "feed")
}
