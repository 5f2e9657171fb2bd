package acceptance

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func listBlocks(config string) string {
	return fmt.Sprintf(`
		list "postgresql_publication" "all" {
			provider = postgresql
			config { %[1]s }
		}
		list "postgresql_replica_identity" "all" {
			provider = postgresql
			config { %[1]s }
		}`, config)
}

func TestQueryWritesConfigurationThatPlansEmpty(t *testing.T) {
	pgtest.AlsoOn(t, 14, 19)
	acctest.NeedsTerraform(t, 14)
	t.Parallel()
	f := acctest.NewFixture(t, acctest.FeedTable, `
		CREATE SCHEMA "a.b"; CREATE TABLE "a.b"."Odd" (id int NOT NULL); CREATE UNIQUE INDEX "Key" ON "a.b"."Odd" (id);
		ALTER TABLE "a.b"."Odd" REPLICA IDENTITY USING INDEX "Key";
		CREATE TABLE agreed (id int) PARTITION BY LIST (id); CREATE TABLE agreed1 PARTITION OF agreed DEFAULT;
		ALTER TABLE agreed REPLICA IDENTITY FULL; ALTER TABLE agreed1 REPLICA IDENTITY FULL;
		CREATE TABLE mixed (id int PRIMARY KEY) PARTITION BY LIST (id);
		CREATE TABLE mixed1 PARTITION OF mixed FOR VALUES IN (1); CREATE TABLE mixed2 PARTITION OF mixed FOR VALUES IN (2);
		ALTER TABLE mixed REPLICA IDENTITY FULL; ALTER TABLE mixed1 REPLICA IDENTITY NOTHING;
		CREATE PUBLICATION everything FOR ALL TABLES WITH (publish = 'insert'); CREATE PUBLICATION empty;
		CREATE PUBLICATION "My.Pub" FOR TABLE "a.b"."Odd", agreed WITH (publish_via_partition_root); COMMENT ON PUBLICATION "My.Pub" IS E'${a}\n"b"'`)
	want := []string{`"My.Pub"`, `"a.b".Odd`, "empty", "everything", "public.agreed", "public.mixed", "public.mixed1"}
	if f.DB.Server.AtLeast(15) {
		f.DB.Exec(`CREATE PUBLICATION restricted FOR TABLE t (id) WHERE (CASE WHEN id > 0 THEN id BETWEEN 1 AND 9 END);
			CREATE PUBLICATION schemas FOR TABLE t, TABLES IN SCHEMA "a.b"`)
		want = append(want, "restricted", "schemas")
	}
	if f.DB.Server.AtLeast(19) {
		f.DB.Exec(`CREATE PUBLICATION x FOR ALL TABLES EXCEPT (TABLE "a.b"."Odd", mixed), ALL SEQUENCES; CREATE PUBLICATION y FOR ALL SEQUENCES`)
		want = append(want, "x", "y")
	}
	before := f.DB.Dump()

	// The provider's own database holds none of it.
	f.Provider(`database = "postgres"`).Write("find.tfquery.hcl", listBlocks("database = "+tfcli.Quote(f.DB.Name)))
	var found []string
	for _, match := range regexp.MustCompile(`(?m) `+f.DB.Name+`\.(\S+)\s*$`).FindAllStringSubmatch(f.Run("query", "-generate-config-out=found.tf").OK().Text(), -1) {
		found = append(found, match[1])
	}
	acctest.Equal(t, slices.Sorted(slices.Values(found)), want)

	acctest.Equal(t, formerName.FindString(f.Read("found.tf")), "")

	imported := f.Apply().OK()
	acctest.Equal(t, len(imported.Changes), len(want))
	for address, action := range imported.Changes {
		imported.Require(action == tfcli.Import, "only an import of %s", address)
	}
	f.Plan().Empty()
	acctest.Equal(t, f.DB.Dump(), before)
}

func TestQueryReportsWhatItCannotSearch(t *testing.T) {
	acctest.NeedsTerraform(t, 14)
	acctest.VersionIndependent(t)
	t.Parallel()
	f := acctest.NewFixture(t).Write("find.tfquery.hcl", listBlocks(""))
	f.Run("query").OK().Says("0 results")
	f.Provider(`password = "wrong"`).Run("query").Fails("Cannot search", "28P01")
	f.Provider().Write("find.tfquery.hcl", listBlocks(`database = "absent"`)).Run("query").Fails("does not exist", "absent")
}

func TestQuerySaysWhenLimitCutsAList(t *testing.T) {
	acctest.NeedsTerraform(t, 14)
	acctest.VersionIndependent(t)
	t.Parallel()
	f := acctest.NewFixture(t, `CREATE PUBLICATION a; CREATE PUBLICATION b; DO $$ BEGIN FOR i IN 1..130 LOOP
		EXECUTE format('CREATE TABLE t%s (); ALTER TABLE t%1$s REPLICA IDENTITY FULL', i); END LOOP; END $$`)
	query := func(publications, identities string) acctest.Result {
		const block = "list %q \"all\" {\nprovider = postgresql\n%s\n}\n"
		blocks := fmt.Sprintf(block, "postgresql_publication", publications) + fmt.Sprintf(block, "postgresql_replica_identity", identities)
		return f.Write("find.tfquery.hcl", blocks).Run("query")
	}

	cut := query("limit = 1", "").OK().
		Says("Warning: The list of postgresql_publication in", "Set limit = 2 or more").
		Says("Warning: The list of postgresql_replica_identity in", "found 130, and the list block's limit is 100")
	acctest.Equal(t, strings.Count(cut.Text(), f.DB.Name+".public.t"), 100)

	whole := query("limit = 2", "limit = 130").Quiet()
	acctest.Equal(t, strings.Count(whole.Text(), f.DB.Name+".public.t"), 130)
}
