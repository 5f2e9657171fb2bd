package connect

import (
	"context"
	"errors"
	"fmt"
	"net"
	"os/user"
	"strconv"
	"syscall"

	"github.com/jackc/pgx/v5/pgconn"
)

// requirePeer makes sure that the named account runs the server behind a Unix socket. As in libpq, it means nothing over TCP.
func requirePeer(conn *pgconn.Config, account string) {
	if account == "" {
		return
	}
	next := conn.AfterNetConnect
	conn.AfterNetConnect = func(ctx context.Context, config *pgconn.Config, link net.Conn) (net.Conn, error) {
		if link.RemoteAddr().Network() == "tcp" {
			return next(ctx, config, link)
		}
		return link, checkPeer(link, account)
	}
}

func checkPeer(link net.Conn, account string) error {
	peer, err := peerAccount(link)
	if err != nil {
		return fmt.Errorf("cannot check requirepeer: %w; remove it and PGREQUIREPEER, or connect with sslmode=verify-full over TCP", err)
	}
	if peer != account {
		return fmt.Errorf("requirepeer is %q, but the server on this socket runs as %q; correct host or requirepeer", account, peer)
	}
	return nil
}

func peerAccount(link net.Conn) (string, error) {
	socket, ok := link.(syscall.Conn)
	if !ok || link.RemoteAddr().Network() != "unix" {
		return "", errors.New("the socket is not on this machine")
	}
	raw, err := socket.SyscallConn()
	if err != nil {
		return "", err
	}
	var uid uint32
	var uidErr error
	err = raw.Control(func(fd uintptr) { uid, uidErr = peerUID(int(fd)) })
	if err := errors.Join(err, uidErr); err != nil {
		return "", err
	}
	account, err := user.LookupId(strconv.FormatUint(uint64(uid), 10))
	if err != nil {
		return "", err
	}
	return account.Username, nil
}
