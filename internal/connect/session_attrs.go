package connect

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"
)

// isStandby reads what the server reported at login. pgx's own check calls a function through the role's search_path, on
// which the database's owner could put a function of that name.
func isStandby(conn *pgconn.PgConn) bool { return conn.ParameterStatus("in_hot_standby") == "on" }

// checkRecovery replaces pgx's checks for the values of target_session_attrs that depend on whether the server is a standby.
func checkRecovery(conn *pgconn.Config, targetSessionAttrs string) {
	switch targetSessionAttrs {
	case "primary":
		conn.ValidateConnect = requirePrimary
	case "standby":
		conn.ValidateConnect = requireStandby
	case "prefer-standby":
		conn.ValidateConnect = preferStandby
	}
}

func requirePrimary(_ context.Context, conn *pgconn.PgConn) error {
	if isStandby(conn) {
		return pgconn.ErrStandbyConnection
	}
	return nil
}

func requireStandby(_ context.Context, conn *pgconn.PgConn) error {
	if !isStandby(conn) {
		return pgconn.ErrPrimaryConnection
	}
	return nil
}

// preferStandby runs pgx's own check on a primary, under a safe search_path. Only pgx can create the error that makes it
// return to this server if it finds no standby.
func preferStandby(ctx context.Context, conn *pgconn.PgConn) error {
	if isStandby(conn) {
		return nil
	}
	if err := conn.Exec(ctx, "BEGIN; SET LOCAL search_path TO pg_catalog, pg_temp").Close(); err != nil {
		return err
	}
	verdict := pgconn.ValidateConnectTargetSessionAttrsPreferStandby(ctx, conn)
	if err := conn.Exec(ctx, "ROLLBACK").Close(); err != nil {
		return err
	}
	return verdict
}
