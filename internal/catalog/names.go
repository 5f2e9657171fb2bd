package catalog

import (
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// ReadSchemaNames names every schema.
func ReadSchemaNames(into *ir.Names) pg.Statement {
	return readNames("SELECT nspname FROM pg_namespace", into)
}

// ReadTableNames names every table that is not temporary or part of the system.
func ReadTableNames(into *[]ir.TableName) pg.Statement {
	return readTableNames("c.relpersistence <> 't'", into)
}

// ReadIdentityTables names the tables whose replica identity is not the default.
func ReadIdentityTables(into *[]ir.TableName) pg.Statement {
	return readTableNames("c.relpersistence <> 't' AND c.relreplident <> 'd'", into)
}

// ReadFamily names a table and all that descend from it, by partitioning or by inheritance.
func ReadFamily(table ir.TableName, into *[]ir.TableName) pg.Statement {
	return readTableNames(`c.oid IN (
  WITH RECURSIVE family(oid) AS (
    SELECT t.oid FROM pg_class t JOIN pg_namespace s ON s.oid = t.relnamespace WHERE s.nspname = $1 AND t.relname = $2
    UNION SELECT inhrelid FROM pg_inherits JOIN family ON inhparent = family.oid)
  SELECT oid FROM family)`, into, pg.Text(table.Schema), pg.Text(table.Name))
}

// ReadOIDs reads the OID of each of the tables that exists.
func ReadOIDs(tables []ir.TableName, into ir.OIDs) pg.Statement {
	type row struct {
		ir.TableName
		OID uint32
	}
	schemas, names := splitNames(tables)
	return pg.Query(`
SELECT n.nspname, c.relname, c.oid FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p') AND c.oid IN (`+namedTables+`)`, func(r row) error {
		into[r.TableName] = r.OID
		return nil
	}, schemas, names)
}

func readTableNames(condition string, into *[]ir.TableName, args ...pg.Arg) pg.Statement {
	*into = nil
	return pg.Query(`
SELECT n.nspname, c.relname FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
WHERE c.relkind IN ('r', 'p') AND c.oid >= `+pg.FirstUserOID+` AND `+condition, func(name ir.TableName) error {
		*into = append(*into, name)
		return nil
	}, args...).Then(func() { slices.SortFunc(*into, ir.TableName.Compare) }) // The server would order by its own encoding.
}

func readNames(sql string, into *ir.Names, args ...pg.Arg) pg.Statement {
	return pg.Query("SELECT ARRAY("+sql+")", func(row struct{ Names []ir.Name }) error {
		*into = ir.NewNames(row.Names...)
		return nil
	}, args...)
}

// splitNames makes the two parallel arrays that unnest joins back into table names.
func splitNames(tables []ir.TableName) (schemas, names pg.Arg) {
	parts := [2][]ir.Name{}
	for _, table := range tables {
		parts[0], parts[1] = append(parts[0], table.Schema), append(parts[1], table.Name)
	}
	return pg.Array(parts[0]), pg.Array(parts[1])
}
