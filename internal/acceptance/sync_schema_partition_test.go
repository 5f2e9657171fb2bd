package acceptance

import (
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
)

const rowsOfEvents = "SELECT ev::text FROM ev ORDER BY id"

func TestTableThatBecomesAPartitionIsAttached(t *testing.T) {
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	for name, publication := range map[string]string{"under its own name": "", "through its root": throughRoots} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFollower(t, "tables", followedShop, "CREATE TABLE ev2 (LIKE ev INCLUDING ALL); INSERT INTO ev2 VALUES (11, 'c')", publication).follows()
			f.migrate("INSERT INTO ev2 VALUES (12, 'd')", "ALTER TABLE ev ATTACH PARTITION ev2 FOR VALUES FROM (10) TO (20)", "INSERT INTO ev VALUES (13, 'e')")
			if publication == throughRoots {
				f.needsRecopy("ev")
			} else {
				f.follows()
			}
			acctest.Equal(t, f.DB.Strings(rowsOfEvents), f.Publisher.Strings(rowsOfEvents))
			acctest.Equal(t, f.DB.Strings(definitions), f.Publisher.Strings(definitions))
		})
	}
}

func TestRowsOfADroppedPartitionHoldUpNoLaterMigration(t *testing.T) {
	t.Parallel()
	for name, publication := range map[string]string{"under its own name": "", "through its root": throughRoots} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			f := newFollower(t, "tables", followedShop, publication).follows()
			f.migrate("DROP TABLE ev1", "ALTER TABLE ev ADD a int", "UPDATE ev SET a = 1, s = 'z'", "ALTER TABLE ev ALTER a SET NOT NULL, ADD CHECK (s = 'z'), ADD UNIQUE (a, id)", "CREATE INDEX ON ev (a)")
			f.migrate("UPDATE ev SET a = 2", "ALTER TABLE ev DROP CONSTRAINT ev_pkey, ADD PRIMARY KEY (s, id)", "CREATE TABLE ev2 PARTITION OF ev FOR VALUES FROM (10) TO (20)")
			f.migrate("INSERT INTO ev VALUES (11, 'z', 1)", "DELETE FROM ev WHERE id = 11", "UPDATE ev SET a = 1")
			f.Set(`waive = ["changes-missed:ev"]`).Apply().Quiet()
			f.Settled()
			acctest.Equal(t, f.DB.Strings(rowsOfEvents), []string{"(-1,z,1)", "(1,a,)"})
		})
	}
}

func TestTableThatIsReplacedByAPartitionedOneMustMakeWay(t *testing.T) {
	t.Parallel()
	f := newFollower(t, "tables", followedShop).follows()
	f.migrate(`ALTER TABLE log RENAME TO log0; CREATE TABLE log (LIKE log0) PARTITION BY RANGE (at); ALTER TABLE log ATTACH PARTITION log0 FOR VALUES FROM (0) TO (10);
CREATE TABLE log1 PARTITION OF log FOR VALUES FROM (10) TO (20)`, "INSERT INTO log VALUES (3, 'c'), (11, 'd')")
	refused := f.Apply().Refuses("schema-cannot-be-copied", "public.log is partitioned")
	f.DB.Exec(acctest.OfferedCode(refused.Findings("schema-cannot-be-copied")[0])[0])
	f.follows()
	acctest.Equal(t, f.DB.Strings("SELECT at FROM log ORDER BY 1"), []string{"1", "2", "3", "11"})
}

func TestRenameThatWaitsBehindARecopyIsCopiedToo(t *testing.T) {
	pgtest.Long(t)
	t.Parallel()
	f := newFollower(t, "tables", followedShop, throughRoots).follows()
	f.migrate("ALTER TABLE log ADD r uuid DEFAULT gen_random_uuid()", "INSERT INTO log VALUES (3, 'c')", "INSERT INTO ev VALUES (2)", "ALTER TABLE ev RENAME TO w", "INSERT INTO w VALUES (3)")
	f.Set(`recopy = { log = "1" }`).Apply().Refuses("migration-needs-recopy", "public.w")
	f.Set(`recopy = { log = "1", w = "1" }`).Apply().OK()
	acctest.Equal(t, f.isLevel().DB.Strings(definitions), f.Publisher.Strings(definitions))
}

func TestRowsOfAPartitionThatHasComeAndGoneNeedACopyOfItsRoot(t *testing.T) {
	pgtest.Long(t)
	t.Parallel()
	f := newFollower(t, "minimal", followedShop, "DROP TABLE ev0", throughRoots).follows()
	f.migrate("CREATE TABLE v (id int PRIMARY KEY); CREATE TABLE ev2 PARTITION OF ev FOR VALUES FROM (10) TO (20)", "INSERT INTO v VALUES (1); INSERT INTO ev VALUES (11, 'c')", "DROP TABLE ev2")
	refused := f.Apply().Refuses("subscription-not-running", `recopy = { "public.ev" = "1"`)
	f.Set(acctest.OfferedCode(refused.Findings("subscription-not-running")[0])[0]).Apply().OK()
	f.isLevel()
}

func TestKeyOfAPartitionedTableIsWidened(t *testing.T) {
	t.Parallel()
	const events = "CREATE TABLE ev (id int, k int, PRIMARY KEY (id, k)) PARTITION BY LIST (k); CREATE TABLE ev1 PARTITION OF ev FOR VALUES IN (1); INSERT INTO ev VALUES (1, 1)"
	for _, mode := range []string{"minimal", "tables"} {
		t.Run(mode, func(t *testing.T) {
			t.Parallel()
			f := newFollower(t, mode, events).follows()
			f.migrate("CREATE TABLE ev2 PARTITION OF ev FOR VALUES IN (2)").follows()
			f.migrate("ALTER TABLE ev ALTER id TYPE bigint", "INSERT INTO ev VALUES (9000000000, 2)").follows()
		})
	}
}
