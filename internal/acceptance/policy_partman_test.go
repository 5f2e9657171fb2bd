//go:build extras

package acceptance

import (
	"os"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

func TestPartmanMaintenanceUnderTheTrigger(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	programs := os.Getenv("PGREPL_PARTMAN_BIN")
	if programs == "" {
		t.Fatal("PGREPL_PARTMAN_BIN is not set: run `make test-tools`, which installs pg_partman")
	}
	f, _ := underTrigger(t, pgtest.NewServer(t, pgtest.Options{BinDir: programs}).NewDB(t, "CREATE PUBLICATION p FOR ALL TABLES WITH (publish_via_partition_root)"))
	f.DB.Exec(`CREATE SCHEMA partman; CREATE EXTENSION pg_partman SCHEMA partman;
		CREATE TABLE app.keyless (id int NOT NULL, s text) PARTITION BY RANGE (id); CREATE TABLE app.keyed (id int PRIMARY KEY, s text) PARTITION BY RANGE (id);
		CREATE TABLE app.indexed (id int NOT NULL UNIQUE, s text) PARTITION BY RANGE (id); ALTER TABLE app.indexed REPLICA IDENTITY USING INDEX indexed_id_key`)
	// Version 5 calls native partitioning range.
	kind := f.DB.Value("SELECT CASE WHEN extversion ^@ '4' THEN 'native' ELSE 'range' END FROM pg_extension WHERE extname = 'pg_partman'")
	const partitions = "SELECT count(*), string_agg(DISTINCT relreplident::text, '') FROM pg_partition_tree($1) JOIN pg_class ON oid = relid"
	for table, identity := range map[string]string{"app.keyless": "f", "app.keyed": "d", "app.indexed": "i"} {
		f.DB.Exec("SELECT partman.create_parent(p_parent_table => $1, p_control => 'id', p_type => $2, p_interval => '10', p_premake => 2)", table, kind)
		acctest.Equal(t, f.DB.Value(partitions, table), "5|"+identity)
		f.DB.Exec("INSERT INTO " + table + " VALUES (25); SELECT partman.run_maintenance(); INSERT INTO " + table + " VALUES (45)")
		f.DB.Exec("CALL partman.run_maintenance_proc()")
		acctest.Equal(t, f.DB.Value(partitions, table), "9|"+identity)
		acctest.RequireWrites(f, table)
	}
	f.DB.Exec("UPDATE partman.part_config SET retention = '20', retention_keep_table = false; SELECT partman.run_maintenance()")
	acctest.Equal(t, f.DB.Value(partitions, "app.keyless"), "7|f")
	f.Plan().Quiet().Empty()
}
