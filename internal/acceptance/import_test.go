package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestMainPathImportGeneratesConfigurationWithAnEmptyPlan(t *testing.T) {
	t.Parallel()
	pgtest.AlsoOn(t, 14)
	f := acctest.NewFixture(t, acctest.ShopSchema, `
		CREATE TABLE "a.b ${c}" (id int PRIMARY KEY); CREATE UNLOGGED TABLE mute (id int); ALTER TABLE mute REPLICA IDENTITY NOTHING;
		CREATE PUBLICATION "odd.name" FOR TABLE ev, "a.b ${c}" WITH (publish = 'insert', publish_via_partition_root);
		COMMENT ON PUBLICATION "odd.name" IS E'two\n"lines" %{x}';
		CREATE PUBLICATION bare;
		ALTER TABLE "a.b ${c}" REPLICA IDENTITY FULL; ALTER TABLE kept REPLICA IDENTITY USING INDEX kept_pkey; ALTER TABLE ev REPLICA IDENTITY FULL`)
	ids := map[string]string{
		"postgresql_publication.odd": `"odd.name"`, "postgresql_publication.bare": f.DB.Name + ".bare",
		"postgresql_replica_identity.standard": "sales.orders", "postgresql_replica_identity.full": f.DB.Name + `.public."a.b ${c}"`,
		"postgresql_replica_identity.index": "public.kept", "postgresql_replica_identity.nothing": "public.mute",
		// Its partitions differ, so the configuration has to leave them out.
		"postgresql_replica_identity.root_only": "public.ev",
	}
	for i, form := range acctest.PublicationForms {
		if name := fmt.Sprint("p", i); f.DB.Server.AtLeast(form.Since) {
			f.DB.Exec("CREATE PUBLICATION " + name + " " + form.SQL)
			ids["postgresql_publication."+name] = name
		}
	}
	var hcl string
	want := acctest.Changes{}
	for address, id := range ids {
		hcl, want[address] = hcl+acctest.ImportHCL(address, id), tfcli.Import
	}
	before := f.DB.Dump()

	f.Config(hcl).Plan("-generate-config-out=generated.tf").Plans(want)
	f.Apply().Plans(want)
	f.Config("").Plan().Empty()
	acctest.Equal(t, f.DB.Dump(), before)

	// The configuration is whole: it makes the same again from nothing.
	f.Destroy().OK()
	f.Apply().OK()
	// The server flattens the AND of a BETWEEN when it reads its own text back.
	acctest.Equal(t, f.DB.Dump(), strings.Replace(before, "((id >= 1) AND (id <= 9))", "(id >= 1) AND (id <= 9)", 1))
}

func TestMainPathImportCommand(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t)
	other := pgtest.NewDB(t, acctest.ShopSchema, `CREATE PUBLICATION "My-Pub" FOR TABLE t; ALTER TABLE t REPLICA IDENTITY FULL`)
	database := "database = " + tfcli.Quote(other.Name)
	f.Config(acctest.PublicationHCL("My-Pub", database, `tables = ["t"]`) + acctest.IdentityHCL("t", "t", "FULL", database))

	f.Run("import", "postgresql_publication.My-Pub", other.Name+".My-Pub").Quiet()
	f.Run("import", "postgresql_replica_identity.t", other.Name+".public.t").Quiet()
	f.Plan("-refresh=false").Quiet().Empty()
	f.Plan().Quiet().Empty()
}

func TestImportByResourceIdentity(t *testing.T) {
	t.Parallel()
	acctest.NeedsTerraform(t, 12)
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, acctest.ShopSchema, `CREATE PUBLICATION "a.b" FOR TABLE t; ALTER TABLE t REPLICA IDENTITY FULL`)
	other := pgtest.NewDB(t, acctest.ShopSchema, "CREATE PUBLICATION far")
	database := "database = " + tfcli.Quote(other.Name)
	var imports string
	want := acctest.Changes{}
	for address, identity := range map[string]string{
		"postgresql_publication.near": `name = "a.b"`, "postgresql_publication.far": `name = "far", ` + database,
		"postgresql_replica_identity.near": `table = "t"`, "postgresql_replica_identity.far": `table = "sales.orders", ` + database,
	} {
		imports, want[address] = imports+fmt.Sprintf("import {\nto = %s\nidentity = { %s }\n}\n", address, identity), tfcli.Import
	}
	f.Converge(imports + `
		resource "postgresql_publication" "near" {
			name   = "a.b"
			tables = ["t"]
		}
		` + acctest.PublicationHCL("far", database) + acctest.IdentityHCL("near", "t", "full") + acctest.IdentityHCL("far", "sales.orders", "default", database)).Quiet().Plans(want)
}

func TestImportSaysWhyAnIDIsWrong(t *testing.T) {
	t.Parallel()
	acctest.VersionIndependent(t)
	f := acctest.NewFixture(t, acctest.ShopSchema, "CREATE PUBLICATION orders_feed")
	var hcl strings.Builder
	for i, id := range []string{"Orders_feed", "a.b.c", `"open`, "no_such_database.p"} {
		name := fmt.Sprint("p", i)
		hcl.WriteString(acctest.PublicationHCL(name) + acctest.ImportHCL("postgresql_publication."+name, id))
	}
	for i, id := range []string{"sales.order", "a.b.c.d"} {
		name := fmt.Sprint("i", i)
		hcl.WriteString(acctest.IdentityHCL(name, "t", "full") + acctest.ImportHCL("postgresql_replica_identity."+name, id))
	}
	f.Config(hcl.String()).Plan().
		Fails("does not exist", "did you mean `orders_feed`?").
		Fails(`"a.b.c" has too many parts`, "name or database.name").
		Fails("never closed").
		Fails("database does not exist", "no_such_database").
		Fails("does not exist", "did you mean `sales.orders`?").
		Fails(`"a.b.c.d" has too many parts`, "schema.table or database.schema.table")
}
