package pgtest

import (
	"errors"
	"fmt"
	"strings"
	"sync/atomic"
)

var lastName atomic.Int64

// UniqueName gives a name that is new in this process, for what a whole server shares: databases, roles and slots.
// No such name is the beginning of another.
func UniqueName(prefix string) string { return fmt.Sprintf("%s_%05d", prefix, lastName.Add(1)) }

// Database is one database of a server, seen by the superuser.
type Database struct {
	Server *Server
	Name   string
}

// Database refers to a database by name, whether or not it exists.
func (s *Server) Database(name string) *Database { return &Database{Server: s, Name: name} }

// CreateDatabase makes a database and runs each piece of setup in it.
func (s *Server) CreateDatabase(name string, setup ...string) (*Database, error) {
	if err := s.Database("postgres").TryExec("CREATE DATABASE " + Ident(name)); err != nil {
		return nil, err
	}
	d := s.Database(name)
	for _, sql := range setup {
		if err := d.TryExec(sql); err != nil {
			return nil, fmt.Errorf("setting up %s: %w\n%s", name, err, sql)
		}
	}
	return d, nil
}

// Endpoint is the superuser's way in over TCP.
func (d *Database) Endpoint() Endpoint {
	return Endpoint{Host: loopback, Port: d.Server.Port, Database: d.Name, User: Superuser, Password: Password}
}

// local is the way in that no pg_hba line or changed password can close.
func (d *Database) local() Endpoint {
	e := d.Endpoint()
	e.Host = d.Server.SocketDir()
	return e
}

// TryExec is [Endpoint.TryExec] for the superuser.
func (d *Database) TryExec(sql string, args ...any) error { return d.local().TryExec(sql, args...) }

// TryStrings is [Endpoint.TryStrings] for the superuser.
func (d *Database) TryStrings(sql string, args ...any) ([]string, error) {
	return d.local().TryStrings(sql, args...)
}

// Drop removes the database if it exists, with its sessions, slots and subscriptions. It contacts no publisher.
func (d *Database) Drop() error {
	admin := d.Server.Database("postgres")
	subscriptions, err := admin.TryStrings(
		"SELECT subname FROM pg_subscription JOIN pg_database d ON d.oid = subdbid WHERE datname = $1", d.Name)
	if err != nil {
		return err
	}
	for _, name := range subscriptions {
		err := Wait(func() error {
			return d.TryExec(fmt.Sprintf(`SET transaction_read_only = off;
				ALTER SUBSCRIPTION %[1]s DISABLE; ALTER SUBSCRIPTION %[1]s SET (slot_name = NONE); DROP SUBSCRIPTION %[1]s`, Ident(name)))
		})
		if err != nil {
			return err
		}
	}
	// FORCE does not end a walsender that holds a slot, and its subscriber may be back before the next statement.
	return Wait(func() error {
		return errors.Join(
			admin.TryExec("SELECT pg_terminate_backend(active_pid, 1000) FROM pg_replication_slots WHERE database = $1 AND active", d.Name),
			admin.TryExec("DROP DATABASE IF EXISTS "+Ident(d.Name)+" WITH (FORCE)"))
	})
}

// pgDump gives the schema as SQL, without the psql commands, which differ on every run.
func (d *Database) pgDump(flags ...string) (string, error) {
	out, err := d.Server.home.run(d.Server.install.program("pg_dump"),
		append(flags, "--schema-only", "--no-subscriptions", "--dbname", d.local().ConnInfo())...)
	var sql strings.Builder
	for line := range strings.Lines(out) {
		if !strings.HasPrefix(line, `\restrict `) && !strings.HasPrefix(line, `\unrestrict `) {
			sql.WriteString(line)
		}
	}
	return sql.String(), err
}
