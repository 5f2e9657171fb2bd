package catalog_test

import (
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// The catalog is edited by hand to look as a newer server's might.
func TestStateOfANewerServerIsAnError(t *testing.T) {
	pgtest.AlsoOn(t, 19)
	acctest.NeedsPostgreSQL(t, int(ir.NewestMajor))
	db := pgtest.NewDB(t, `CREATE TABLE t (id int); CREATE PUBLICATION listed FOR TABLE t (id); CREATE PUBLICATION schemas FOR TABLES IN SCHEMA public;
		CREATE PUBLICATION excepting FOR ALL TABLES EXCEPT (TABLE t), ALL SEQUENCES; SET allow_system_table_mods = on;
		ALTER TABLE pg_publication ADD pubddl bool; ALTER TABLE pg_publication_rel ADD pronlyddl bool`)
	cluster := acctest.Cluster(t, db)
	for edit, want := range map[string]string{
		"UPDATE pg_publication SET pubddl = false":                                  "",
		"UPDATE pg_publication SET pubddl = true":                                   "pubddl",
		"UPDATE pg_publication_rel SET pronlyddl = true":                            "pronlyddl",
		"UPDATE pg_publication_rel SET prexcept = true":                             "excepts public.t from a selection",
		"UPDATE pg_publication_rel SET prattrs = '1'":                               "only in part",
		"UPDATE pg_publication SET puballsequences = true WHERE pubname = 'listed'": "also lists public.t",
		"UPDATE pg_publication SET puballtables = true WHERE pubname = 'schemas'":   "names schemas beside",
	} {
		err := cluster.WriteAndRollBack(t.Context(), db.Name, func(tx *pg.Tx) error {
			reads := catalog.ReadAllPublications(ir.NewestMajor+1, catalog.Publications{}, catalog.WithoutFilterText)
			return tx.Run(t.Context(), append([]pg.Statement{{SQL: edit}}, reads...)...)
		})
		if (err == nil) != (want == "") || err != nil && !strings.Contains(err.Error(), want) {
			t.Errorf("after %s the error is %v, want %q", edit, err, want)
		}
	}
}
