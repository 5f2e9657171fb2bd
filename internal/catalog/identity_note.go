package catalog

import (
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// ReadRowTypeComment reads the comment on a table's row type, and leaves into alone if there is none.
func ReadRowTypeComment(table ir.TableName, into *string) pg.Statement {
	return pg.Query(`
SELECT description FROM pg_description WHERE classoid = 'pg_type'::regclass AND objoid = (SELECT reltype FROM pg_class
  WHERE relname = $2::name AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $1::name))`, func(row struct{ Comment string }) error {
		*into = row.Comment
		return nil
	}, pg.Text(table.Schema), pg.Text(table.Name))
}

// ReadIdentityNotes reads the identities that resources have noted for policies. A note is void while its table has
// another mode.
func ReadIdentityNotes(into *[]ir.ReplicaIdentity) pg.Statement {
	type row struct {
		ir.TableName
		Identity, Comment string
	}
	return pg.Query(`
SELECT (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace), c.relname, c.relreplident::text, d.description
FROM pg_description d, LATERAL (SELECT * FROM pg_class WHERE oid = (SELECT typrelid FROM pg_type WHERE oid = d.objoid) OFFSET 0) c
WHERE d.classoid = 'pg_type'::regclass AND strpos(d.description, $1) > 0`, func(r row) error {
		if identity, found := ir.ParseIdentityNote(r.TableName, identityModes[r.Identity], r.Comment); found {
			*into = append(*into, identity)
		}
		return nil
	}, pg.Text(ir.IdentityNotePrefix))
}
