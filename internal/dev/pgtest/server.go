// Package pgtest runs disposable PostgreSQL servers for tests, the demo and benchmarks.
//
// Functions that take a [TB], and the methods of [DB] and [Conn], fail the test and clean up after it. The rest return
// errors. Whatever is still running when the process ends is stopped and removed, even if the process is killed.
package pgtest

import (
	"fmt"
	"maps"
	"os"
	"strconv"
	"strings"
	"time"
)

// Every server has this superuser.
const (
	Superuser = "postgres"
	Password  = "pgtest-superuser-secret"
)

const (
	loopback = "127.0.0.1"
	// patience bounds every wait. It is long because it only matters when something is broken.
	patience = 2 * time.Minute
)

var defaultSettings = map[string]string{
	"listen_addresses":                loopback,
	"wal_level":                       "logical",
	"fsync":                           "off",
	"full_page_writes":                "off",
	"shared_buffers":                  "64MB",
	"dynamic_shared_memory_type":      "mmap",
	"max_connections":                 "300",
	"max_replication_slots":           "100",
	"max_wal_senders":                 "100",
	"max_logical_replication_workers": "60",
	"max_worker_processes":            "80",
	"wal_retrieve_retry_interval":     "200ms",
	"wal_receiver_status_interval":    "1s",
	"log_line_prefix":                 "%m [%p] %q%u@%d ",
}

// Options adjust a server. The zero value gives wal_level=logical, SCRAM over TCP and no TLS.
type Options struct {
	// BinDir holds the programs. The default is $PGREPL_PG_BIN, else the installed PostgreSQL.
	BinDir string
	// Settings are added to postgresql.conf.
	Settings map[string]string
	// HBA lines come before the one that admits everyone by SCRAM.
	HBA []string
	// CA turns on TLS, with a certificate for 127.0.0.1 only, and is trusted for client certificates.
	CA *CA
}

// Server is a PostgreSQL cluster on a loopback port.
type Server struct {
	Port int

	options Options
	install *installation
	home    home
	daemon  *daemon
	// test is the test that asked for the server, unless it chose the version itself.
	test TB
}

// Start runs a new, empty server.
func Start(options Options) (*Server, error) {
	if InUnitSuite() {
		return nil, ErrUnitSuite
	}
	install, err := installationIn(options.BinDir)
	if err != nil {
		return nil, err
	}
	return startFrom(install, options, func(h home) error {
		_, err := h.run("cp", "-Rp", install.template, "data")
		return err
	})
}

// HasClients is false for a build of the server alone, which lacks pg_dump, pg_basebackup and psql.
func (s *Server) HasClients() bool {
	_, err := os.Stat(s.Program("pg_dump"))
	return err == nil
}

// startFrom runs a server on the data directory that fill makes.
func startFrom(install *installation, options Options, fill func(home) error) (*Server, error) {
	h, err := newHome()
	if err != nil {
		return nil, err
	}
	s := &Server{options: options, install: install, home: h}
	err = fill(h)
	if err == nil {
		err = s.configure()
	}
	if err == nil {
		err = onFreePort(func(port int) error {
			s.Port = port
			return s.Restart()
		})
	}
	if err != nil {
		s.Stop()
		return nil, err
	}
	return s, nil
}

func (s *Server) configure() error {
	settings := maps.Clone(defaultSettings)
	settings["unix_socket_directories"] = s.home.dir
	if s.UncheckedMajor() >= 18 {
		settings["max_active_replication_origins"] = settings["max_replication_slots"]
	}
	hba := append([]string{"local all all trust", "local replication all trust"}, s.options.HBA...)
	files := map[string]string{"data/pg_hba.conf": strings.Join(hba, "\n") + "\nhost all all 127.0.0.1/32 scram-sha-256\n"}
	if ca := s.options.CA; ca != nil {
		pair, err := ca.issueServer()
		if err != nil {
			return err
		}
		files["data/server.crt"], files["data/server.key"], files["data/ca.crt"] = pair.CertPEM, pair.KeyPEM, ca.CertPEM
		settings["ssl"], settings["ssl_ca_file"] = "on", "ca.crt"
	}
	maps.Copy(settings, s.options.Settings)
	var conf strings.Builder
	for name, value := range settings {
		fmt.Fprintf(&conf, "%s = %s\n", name, quoteValue(value))
	}
	files["data/postgresql.conf"] = conf.String()
	return s.home.write(files)
}

// SocketDir holds the server's Unix socket, on which every role is trusted.
func (s *Server) SocketDir() string { return s.home.dir }

// Program is the path of a program that is installed with the server, such as psql.
func (s *Server) Program(name string) string { return s.install.program(name) }

// Present makes a server with TLS show another certificate, followed by those of the given authorities.
func (s *Server) Present(t TB, pair KeyPair, authorities ...*CA) {
	t.Helper()
	chain := []string{pair.CertPEM}
	for _, ca := range authorities {
		chain = append(chain, ca.CertPEM)
	}
	must(t, s.home.write(map[string]string{"data/server.crt": strings.Join(chain, ""), "data/server.key": pair.KeyPEM}))
	db := s.Database("postgres").For(t)
	before := db.Value("SELECT pg_conf_load_time()")
	db.Exec("SELECT pg_reload_conf()")
	db.WaitFor("SELECT pg_conf_load_time() > "+Literal(before), "t")
}

// Log is all that the server has logged.
func (s *Server) Log() string { return s.home.log() }

// Crash stops the server without a checkpoint, and keeps its data for Restart.
func (s *Server) Crash() {
	if s.daemon != nil {
		s.daemon.stop()
		s.daemon = nil
	}
}

// Restart crashes the server if it is running, and returns once it has recovered on the same port.
func (s *Server) Restart() error {
	s.Crash()
	ready := func() error { return s.Database("postgres").TryExec("SELECT") }
	var err error
	s.daemon, err = s.home.launch(ready, "QUIT", s.install.program("postgres"), "-D", "data", "-p", strconv.Itoa(s.Port))
	return err
}

// Stop ends the server and removes its data.
func (s *Server) Stop() {
	s.Crash()
	_ = os.RemoveAll(s.home.dir) // What is left goes when the process ends.
}
