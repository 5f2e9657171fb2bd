package pgtest

import (
	"errors"
	"fmt"
	"os"
	"strings"
)

// Few server connections, handed out in turn, make a client that relies on its session fail.
const pgbouncerConfig = `[databases]
* = host=%s port=%d

[pgbouncer]
listen_addr = 127.0.0.1
listen_port = %d
unix_socket_dir =
auth_type = scram-sha-256
auth_file = users
pool_mode = transaction
default_pool_size = 4
server_round_robin = 1
`

// PgBouncer runs $PGREPL_PGBOUNCER in transaction mode before a server, and gives the same login through it.
func PgBouncer(t TB, target Endpoint) Endpoint {
	t.Helper()
	program := os.Getenv("PGREPL_PGBOUNCER")
	if program == "" {
		t.Fatalf("PGREPL_PGBOUNCER is not set: run `make test-tools`, which installs PgBouncer")
	}
	h, err := newHome()
	must(t, err)
	ready := func() error {
		if !strings.Contains(h.log(), "process up") {
			return errors.New("not listening")
		}
		return nil
	}
	pooled := target
	must(t, onFreePort(func(port int) error {
		err := h.write(map[string]string{
			"log":           "",
			"pgbouncer.ini": fmt.Sprintf(pgbouncerConfig, target.Host, target.Port, port),
			"users":         Ident(target.User) + " " + Ident(target.Password) + "\n",
		})
		if err != nil {
			return err
		}
		d, err := h.launch(ready, "KILL", program, "pgbouncer.ini")
		if err != nil {
			return err
		}
		t.Cleanup(d.stop)
		pooled.Host, pooled.Port = loopback, port
		return nil
	}))
	return pooled
}
