package schema_test

import (
	"flag"
	"fmt"
	"os"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/schematest"
	"terraform-provider-postgresql/internal/reconcile/schema"
)

var (
	serverBins = flag.String("schema.servers", "", "the bin `directories`, with commas, of the servers between all pairs of which to restore")
	schemaFile = flag.String("schema.file", "", "a `file` of SQL to restore in place of the test's own schema; statements that fail are skipped")
)

func TestRestoreIsQuiet(t *testing.T) {
	pgtest.AlsoOn(t, 14, 19)
	t.Parallel()
	servers := []*pgtest.Server{schematest.NewServer(t, "")}
	bins := []string{os.Getenv("PGREPL_PG14_BIN"), os.Getenv("PGREPL_PG18_BIN")}
	if *serverBins != "" {
		bins = strings.Split(*serverBins, ",")
	}
	majors := map[int]bool{servers[0].UncheckedMajor(): true}
	for _, bin := range bins {
		if bin == "" {
			continue
		}
		if server := schematest.NewServer(t, bin); !majors[server.UncheckedMajor()] {
			servers, majors[server.UncheckedMajor()] = append(servers, server), true
		}
	}
	// A build without clients is restored into with another's psql, and its own schema stands in for a dump of it.
	clients := servers[0]
	for _, server := range servers {
		if server.HasClients() && (!clients.HasClients() || server.UncheckedMajor() > clients.UncheckedMajor()) {
			clients = server
		}
	}
	needsClients(t, clients)
	open := func(t *testing.T, server *pgtest.Server) side {
		s := sideOf(t, server.NewDB(t))
		if !server.HasClients() {
			s.client.Programs = clients
		}
		return s
	}

	for _, from := range servers {
		t.Run(fmt.Sprint("from ", from.UncheckedMajor()), func(t *testing.T) {
			original := open(t, from)
			load(original)
			for _, to := range servers {
				t.Run(fmt.Sprint("to ", to.UncheckedMajor()), func(t *testing.T) {
					restored := open(t, to)
					if from.HasClients() {
						restore(original, restored)
					} else {
						load(restored)
					}
					requireAlike(t, original, restored)
					if *schemaFile == "" {
						requireChangesShow(t, original, restored)
					}
				})
			}
		})
	}
}

func load(s side) {
	s.t.Helper()
	if *schemaFile == "" {
		s.Exec(schematest.EveryKind)
		s.Exec(schematest.PrintedForms)
		return
	}
	sql, err := os.ReadFile(*schemaFile)
	acctest.Must(s.t, err)
	failures := s.client.PasteLeniently(string(sql))
	s.t.Logf("%d objects; %d statements failed", len(s.read().Objects), len(failures))
}

func restore(from, to side) {
	from.t.Helper()
	dump := from.client.DumpFor(to.Server)
	if *schemaFile == "" {
		to.client.Paste(dump)
	} else if failures := to.client.PasteLeniently(dump); len(failures) > 0 {
		to.t.Logf("the restore is not faithful: %.1500s", strings.Join(failures, "\n"))
	}
}

// requireAlike compares both ways, as a role without rights.
func requireAlike(t *testing.T, a, b side) {
	t.Helper()
	first, second := a.read("stranger"), b.read("stranger")
	if differences := slices.Concat(schema.Compare(first, second, schema.Options{}).Differences, schema.Compare(second, first, schema.Options{}).Differences); len(differences) > 0 {
		t.Fatal(explain(differences))
	}
}

// requireChangesShow makes changes that are close to what versions print differently. Each must refuse, and be mended.
func requireChangesShow(t *testing.T, original, restored side) {
	t.Helper()
	restored.Exec(`
CREATE OR REPLACE VIEW buyers AS SELECT a.name, total(o.quantity) AS bought FROM adults a JOIN shop.orders o ON o.customer = o.id GROUP BY a.name;
CREATE OR REPLACE VIEW from_function AS SELECT g::smallint::int AS g, ordinality FROM generate_series(1, 3) WITH ORDINALITY g;
CREATE OR REPLACE VIEW sampled AS SELECT n AS id FROM ONLY p TABLESAMPLE system (1) FOR UPDATE SKIP LOCKED;
CREATE OR REPLACE FUNCTION returning_one(a varchar DEFAULT 'x', b int DEFAULT -1) RETURNS bool LANGUAGE sql RETURN a IN ('a', 'B') AND b BETWEEN 1 AND 2;
ALTER TABLE p DROP CONSTRAINT p_n_check, ADD CONSTRAINT p_n_check CHECK (n >= -1 AND (n <= 9 OR n <> 5)), ALTER m SET DEFAULT 1.5, ALTER code SET NOT NULL;
REVOKE TRUNCATE ON shop.orders FROM "Odd ""one"", =/"; GRANT CREATE ON SCHEMA public TO app`)
	acctest.Equal(t, describe(compare(original, restored).Differences), []string{
		"schema public: grants", "view public.buyers: query", "view public.from_function: query", "column public.p.code: NOT NULL", "default public.p.m: default",
		"constraint public.p.p_n_check: definition", "function public.returning_one(character varying,integer): body or attributes", "view public.sampled: query",
		"table shop.orders: grants",
	})
	mend(original, restored)

	// Under default privileges, a repair takes all privileges from a new table before it grants the model's.
	restored.Exec("DROP MATERIALIZED VIEW kept_fresh")
	mend(original, restored)
	restored.Exec("SET LOCAL ROLE keeper; REFRESH MATERIALIZED VIEW kept_fresh")
}

func TestRepairsBuildAndRemoveEveryKind(t *testing.T) {
	pgtest.AlsoOn(t, 14)
	t.Parallel()
	server := schematest.NewServer(t, "")
	needsClients(t, server)
	model, other, empty := sideOf(t, server.NewDB(t)), sideOf(t, server.NewDB(t)), sideOf(t, server.NewDB(t))
	load(model)
	mend(model, other)

	// A server prints some definitions otherwise once it has read them back, so the oracle is a restore of the model.
	restored := sideOf(t, server.NewDB(t))
	restore(model, restored)
	acctest.Equal(t, schematest.Unlike(restored.client.Entries(), other.client.Entries()), nil)
	mend(empty, other)
	acctest.Equal(t, schematest.Unlike(empty.client.Entries(), other.client.Entries()), nil)
}
