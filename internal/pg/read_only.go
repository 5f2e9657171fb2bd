package pg

import (
	"context"

	"terraform-provider-postgresql/internal/ir"
)

// ReadOnlyByFence is true in a session that is read-only by default only because a switchover has made its database so,
// or had done when the session began. The provider goes on writing there. Any other read-only role or database stays so.
const ReadOnlyByFence = `(EXISTS (SELECT FROM pg_settings WHERE name = 'default_transaction_read_only' AND source = 'database')
  AND (EXISTS (SELECT FROM pg_proc WHERE pronamespace = (SELECT oid FROM pg_namespace WHERE nspname = '` + string(ir.OwnSchema) + `')
      AND starts_with(proname, 'switchover_') AND strpos(split_part(prosrc, chr(10), 1), '"read_only":true') > 0)
    OR NOT ` + DatabaseIsReadOnly + `))`

// DatabaseIsReadOnly is true if the current database has default_transaction_read_only on among its own settings.
const DatabaseIsReadOnly = `EXISTS (SELECT FROM pg_db_role_setting, unnest(setconfig) setting
  WHERE setrole = 0 AND setdatabase = (SELECT oid FROM pg_database WHERE datname = current_database())
    AND CASE WHEN starts_with(setting, 'default_transaction_read_only=') THEN split_part(setting, '=', 2)::bool END)`

// askWhyReadOnly takes a round trip only once on a connection, and only if the server has reported it to be read-only.
func (t *Tx) askWhyReadOnly(ctx context.Context) error {
	if t.prepared.readOnlyAsked || t.conn.PgConn().ParameterStatus("default_transaction_read_only") != "on" {
		return nil
	}
	ask := Query("SELECT "+ReadOnlyByFence, func(row struct{ ByFence bool }) error {
		t.prepared.readOnlyAsked, t.prepared.readOnlyByFence = true, row.ByFence
		if row.ByFence {
			t.cluster.NoteReadOnlyByFence(t.database)
		}
		return nil
	})
	return t.send(ctx, batch{messages: []message{{useBuiltInPath, ask}}})
}

// NoteReadOnlyByFence is also for a caller that has read the fence, since the provider's role may have a setting of its own.
func (c *Cluster) NoteReadOnlyByFence(database string) {
	c.readOnlyDatabases.Store(database, struct{}{})
}

// WasReadOnlyByFence reports whether the database has been noted so. It does not connect.
func (c *Cluster) WasReadOnlyByFence(database string) bool {
	_, was := c.readOnlyDatabases.Load(database)
	return was
}

// accessMode ends the statement that begins a transaction which may write.
func (t *Tx) accessMode() string {
	if t.prepared.readOnlyByFence {
		return ", READ WRITE"
	}
	return ""
}

// beginWriting gives the statements that begin a transaction which may write.
func (t *Tx) beginWriting() []Statement { return t.begin(beginWrite + t.accessMode()) }
