package acceptance

import (
	"fmt"
	"strings"
	"testing"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

func TestMainPathImportGeneratesConfigurationWithAnEmptyPlan(t *testing.T) {
	t.Parallel()
	f := newFixture(t, shopSchema, `
		CREATE TABLE "a.b ${c}" (id int PRIMARY KEY); CREATE UNLOGGED TABLE mute (id int); ALTER TABLE mute REPLICA IDENTITY NOTHING;
		CREATE PUBLICATION "odd.name" FOR TABLE ev, "a.b ${c}" WITH (publish = 'insert', publish_via_partition_root);
		COMMENT ON PUBLICATION "odd.name" IS E'two\n"lines" %{x}';
		CREATE PUBLICATION bare;
		ALTER TABLE "a.b ${c}" REPLICA IDENTITY FULL; ALTER TABLE kept REPLICA IDENTITY USING INDEX kept_pkey; ALTER TABLE ev REPLICA IDENTITY FULL`)
	ids := map[string]string{
		"postgresql_publication.odd": `"odd.name"`, "postgresql_publication.bare": f.db.Name + ".bare",
		"postgresql_replica_identity.standard": "sales.orders", "postgresql_replica_identity.full": f.db.Name + `.public."a.b ${c}"`,
		"postgresql_replica_identity.index": "public.kept", "postgresql_replica_identity.nothing": "public.mute",
		// Its partitions differ, so the configuration has to leave them out.
		"postgresql_replica_identity.root_only": "public.ev",
	}
	for i, form := range publicationForms {
		if name := fmt.Sprint("p", i); f.db.Server.Major() >= form.since {
			f.db.Exec("CREATE PUBLICATION " + name + " " + form.sql)
			ids["postgresql_publication."+name] = name
		}
	}
	var hcl string
	want := changes{}
	for address, id := range ids {
		hcl, want[address] = hcl+importHCL(address, id), tfcli.Import
	}
	before := f.db.Dump()

	f.config(hcl).plan("-generate-config-out=generated.tf").plans(want)
	f.apply().plans(want)
	f.config("").plan().empty()
	equal(t, f.db.Dump(), before)

	// The configuration is whole: it makes the same again from nothing.
	f.destroy().ok()
	f.apply().ok()
	// The server flattens the AND of a BETWEEN when it reads its own text back.
	equal(t, f.db.Dump(), strings.Replace(before, "((id >= 1) AND (id <= 9))", "(id >= 1) AND (id <= 9)", 1))
}

func TestMainPathImportCommand(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f := newFixture(t)
	other := pgtest.NewDB(t, shopSchema, `CREATE PUBLICATION "My-Pub" FOR TABLE t; ALTER TABLE t REPLICA IDENTITY FULL`)
	database := "database = " + tfcli.Quote(other.Name)
	f.config(publicationHCL("My-Pub", database, `tables = ["t"]`) + identityHCL("t", "t", "FULL", database))

	f.run("import", "postgresql_publication.My-Pub", other.Name+".My-Pub").quiet()
	f.run("import", "postgresql_replica_identity.t", other.Name+".public.t").quiet()
	f.plan("-refresh=false").quiet().empty()
	f.plan().quiet().empty()
}

func TestImportByResourceIdentity(t *testing.T) {
	t.Parallel()
	needsTerraform(t, 12)
	versionIndependent(t)
	f := newFixture(t, shopSchema, `CREATE PUBLICATION "a.b" FOR TABLE t; ALTER TABLE t REPLICA IDENTITY FULL`)
	other := pgtest.NewDB(t, shopSchema, "CREATE PUBLICATION far")
	database := "database = " + tfcli.Quote(other.Name)
	var imports string
	want := changes{}
	for address, identity := range map[string]string{
		"postgresql_publication.near": `name = "a.b"`, "postgresql_publication.far": `name = "far", ` + database,
		"postgresql_replica_identity.near": `table = "t"`, "postgresql_replica_identity.far": `table = "sales.orders", ` + database,
	} {
		imports, want[address] = imports+fmt.Sprintf("import {\nto = %s\nidentity = { %s }\n}\n", address, identity), tfcli.Import
	}
	f.converge(imports + `
		resource "postgresql_publication" "near" {
			name   = "a.b"
			tables = ["t"]
		}
		` + publicationHCL("far", database) + identityHCL("near", "t", "full") + identityHCL("far", "sales.orders", "default", database)).quiet().plans(want)
}

func TestImportSaysWhyAnIDIsWrong(t *testing.T) {
	t.Parallel()
	versionIndependent(t)
	f := newFixture(t, shopSchema, "CREATE PUBLICATION orders_feed")
	var hcl strings.Builder
	for i, id := range []string{"Orders_feed", "a.b.c", `"open`, "no_such_database.p"} {
		name := fmt.Sprint("p", i)
		hcl.WriteString(publicationHCL(name) + importHCL("postgresql_publication."+name, id))
	}
	for i, id := range []string{"sales.order", "a.b.c.d"} {
		name := fmt.Sprint("i", i)
		hcl.WriteString(identityHCL(name, "t", "full") + importHCL("postgresql_replica_identity."+name, id))
	}
	f.config(hcl.String()).plan().
		fails("does not exist", "did you mean `orders_feed`?").
		fails(`"a.b.c" has too many parts`, "name or database.name").
		fails("never closed").
		fails("database does not exist", "no_such_database").
		fails("does not exist", "did you mean `sales.orders`?").
		fails(`"a.b.c.d" has too many parts`, "schema.table or database.schema.table")
}
