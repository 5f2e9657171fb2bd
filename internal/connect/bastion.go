package connect

import (
	"context"
	"errors"
	"fmt"
	"net"
	"strconv"
	"strings"
	"time"

	"github.com/jackc/pgx/v5/pgconn"
	"golang.org/x/crypto/ssh"
)

// Bastion is an SSH jump host.
type Bastion struct {
	Host string
	Port int
	User string
	// PrivateKey and Certificate are each the text itself or a path.
	PrivateKey, Passphrase, Certificate string
	Password                            string
	Agent                               bool
	// HostKeys are the keys to trust. Without any, known_hosts decides.
	HostKeys HostKeys
}

func (b Bastion) address() string { return net.JoinHostPort(b.Host, strconv.Itoa(b.Port)) }

// A firewall may drop a connection without telling either end. Keepalives at these times detect that within the default
// connect_timeout.
const (
	keepAliveInterval = 5 * time.Second
	keepAliveTimeout  = 15 * time.Second
)

// jumpHost carries all connections to a server over one SSH connection, which it opens on first use and again if it breaks.
type jumpHost struct {
	Bastion
	dialBastion pgconn.DialFunc
	// lock guards the fields below. It is a channel so that a caller can stop waiting for it.
	lock    chan struct{}
	current *sshConn
	// refusal is the error of a failed login or host key check. It is not retried, since a bastion may ban an address from
	// which every resource repeats the same bad login.
	refusal error
}

type sshConn struct {
	*ssh.Client
	// open is cancelled when the SSH connection ends.
	open context.Context
}

// newJumpHost takes a nil dialBastion for a direct connection.
func newJumpHost(bastion Bastion, dialBastion pgconn.DialFunc) *jumpHost {
	if dialBastion == nil {
		dialBastion = new(net.Dialer).DialContext
	}
	return &jumpHost{Bastion: bastion, dialBastion: dialBastion, lock: make(chan struct{}, 1)}
}

func (j *jumpHost) dial(ctx context.Context, network, address string) (net.Conn, error) {
	for attempt := 1; ; attempt++ {
		conn, err := j.connection(ctx)
		if err != nil {
			return nil, err
		}
		channel, err := conn.DialContext(ctx, network, address)
		if err == nil {
			return newTunnel(conn.open, channel, farAddress{network, address}), nil
		}
		_, declined := errors.AsType[*ssh.OpenChannelError](err)
		if declined || ctx.Err() != nil || attempt > 1 {
			return nil, advise(fmt.Errorf("the bastion %s did not connect to %s: %w", j.address(), address, textOf(err)),
				"give host and port as the bastion knows them, and check its AllowTcpForwarding, its PermitOpen and the firewall behind it")
		}
		// The SSH connection broke before its keepalive noticed.
		conn.close()
	}
}

func (j *jumpHost) connection(ctx context.Context) (*sshConn, error) {
	select {
	case j.lock <- struct{}{}:
		defer func() { <-j.lock }()
	case <-ctx.Done():
		return nil, j.unreachable(ctx.Err())
	}
	if j.refusal != nil {
		return nil, j.refusal
	}
	if j.current != nil && j.current.open.Err() == nil {
		return j.current, nil
	}
	client, err := j.logIn(ctx)
	if err != nil {
		return nil, err
	}
	j.current = keepAlive(client)
	return j.current, nil
}

func (j *jumpHost) logIn(ctx context.Context) (*ssh.Client, error) {
	config := &ssh.ClientConfig{User: j.User}
	if err := j.checkHostKey(config); err != nil {
		return nil, err
	}
	closeAgent, err := j.offerCredentials(ctx, config)
	if err != nil {
		return nil, err
	}
	defer closeAgent()

	conn, err := j.dialBastion(ctx, "tcp", j.address())
	if err != nil {
		return nil, j.unreachable(err)
	}
	// The handshake takes no context.
	stopWatching := context.AfterFunc(ctx, func() { conn.Close() })
	secured, channels, requests, err := ssh.NewClientConn(conn, j.address(), config)
	if !stopWatching() {
		return nil, j.unreachable(ctx.Err())
	}
	if err == nil {
		return ssh.NewClient(secured, channels, requests), nil
	}
	if untrusted, ok := errors.AsType[*AdvisedError](err); ok {
		j.refusal = untrusted
	} else if strings.Contains(strings.ToLower(err.Error()), "authenticat") { // The library has no type for a refused login.
		j.refusal = advise(fmt.Errorf("the bastion %s refused the user %q: %w", j.address(), j.User, err),
			"check the bastion's user, and its private_key, certificate, password or agent")
	} else {
		return nil, j.unreachable(err)
	}
	return nil, j.refusal
}

func (j *jumpHost) unreachable(cause error) error {
	return advise(fmt.Errorf("no SSH connection to the bastion %s: %w", j.address(), textOf(cause)),
		"check its host and port, and that it can be reached from where Terraform runs")
}

func (j *jumpHost) close() {
	j.lock <- struct{}{}
	defer func() { <-j.lock }()
	if j.current != nil {
		j.current.close()
	}
}

// keepAlive closes the connection once the bastion stops answering, which ends every read and write on its tunnels.
func keepAlive(client *ssh.Client) *sshConn {
	open, ended := context.WithCancel(context.Background())
	conn := &sshConn{client, open}
	go func() {
		_ = client.Wait() // Whatever ended it, the next dial opens another.
		ended()
	}()
	go func() {
		for {
			select {
			case <-open.Done():
				return
			case <-time.After(keepAliveInterval):
			}
			giveUp := time.AfterFunc(keepAliveTimeout, conn.close)
			_, _, _ = client.SendRequest("keepalive@openssh.com", true, nil) // Any answer will do.
			giveUp.Stop()
		}
	}()
	return conn
}

func (c *sshConn) close() {
	_ = c.Close() // It may be closed already.
	<-c.open.Done()
}
