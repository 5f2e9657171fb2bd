package pgtest

import (
	"context"

	"github.com/jackc/pgx/v5"
)

// StartStandby runs a hot standby that streams from s.
func (s *Server) StartStandby() (*Server, error) {
	if !s.HasClients() {
		return startFrom(s.install, s.options, s.backUpBySQL)
	}
	return startFrom(s.install, s.options, func(h home) error {
		_, err := h.run(s.Program("pg_basebackup"), "--pgdata", "data", "--no-sync",
			"--checkpoint", "fast", "--write-recovery-conf", "--dbname", s.Database("postgres").local().ConnInfo())
		return err
	})
}

// Files may vanish under the copy, which recovery makes up for.
const copyDataDirectory = `cp -Rp "$0" data; rm -rf data/postmaster.pid data/pg_replslot/* data/pg_wal/0*`

// backUpBySQL does the work of pg_basebackup. Its slot keeps the WAL until that has been copied too.
func (s *Server) backUpBySQL(h home) error {
	primary := s.Database("postgres").local()
	return primary.session(func(ctx context.Context, conn *pgx.Conn) error {
		_, err := conn.Exec(ctx, "SELECT pg_create_physical_replication_slot($1, true, true), pg_backup_start('standby', true)", UniqueName("backup"))
		if err != nil {
			return err
		}
		if _, err := h.run("sh", "-c", copyDataDirectory, s.home.path("data")); err != nil {
			return err
		}
		var label string
		if err := conn.QueryRow(ctx, "SELECT labelfile FROM pg_backup_stop(false)").Scan(&label); err != nil {
			return err
		}
		if _, err := h.run("sh", "-c", `cp -p "$0"/0* data/pg_wal; true`, s.home.path("data/pg_wal")); err != nil {
			return err
		}
		return h.write(map[string]string{
			"data/backup_label": label, "data/standby.signal": "", "data/postgresql.auto.conf": "primary_conninfo = " + quoteValue(primary.ConnInfo()),
		})
	})
}
