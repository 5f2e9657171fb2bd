package acctest

import (
	"terraform-provider-postgresql/internal/dev/pgtest"
)

// ProviderBackends ends a query over the provider's sessions in the database.
const ProviderBackends = "FROM pg_stat_activity WHERE datname = current_database() AND application_name = 'terraform-provider-postgresql'"

// ProviderWaits counts the provider's statements that are waiting for a lock.
const ProviderWaits = "SELECT count(*) " + ProviderBackends + " AND wait_event_type = 'Lock'"

// HoldDDL makes every ALTER and CREATE wait, once it has done its work, for the session that it returns to close.
func HoldDDL(db *pgtest.DB) *pgtest.Conn {
	db.Exec(`CREATE OR REPLACE FUNCTION hold() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN PERFORM pg_advisory_xact_lock_shared(1); END';
		DROP EVENT TRIGGER IF EXISTS hold; CREATE EVENT TRIGGER hold ON ddl_command_end EXECUTE FUNCTION hold()`)
	holder := db.Conn()
	holder.Exec("SELECT pg_advisory_lock(1)")
	return holder
}
