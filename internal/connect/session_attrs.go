package connect

import (
	"context"

	"github.com/jackc/pgx/v5/pgconn"
)

// pgx asks whether a server is a standby by calling a function that the role's search_path resolves, which the database's owner
// can choose. The server says the same at login.
func isStandby(conn *pgconn.PgConn) bool { return conn.ParameterStatus("in_hot_standby") == "on" }

// checkRecovery replaces the checks of those values of target_session_attrs.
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

// preferStandby has pgx ask a primary after all, under a safe search_path, since only pgx can make the error by which it
// comes back to a server.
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
