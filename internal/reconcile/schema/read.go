// Package schema reads all that a database holds besides its rows, and gives the difference of two databases with the steps
// that mend it. Read talks to a server. Compare and Comparison.Repairs are pure.
package schema

import (
	"context"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// With every name quoted, the text does not depend on the keywords of a version. A wait for a lock ends before any session
// that queues behind it would look for a deadlock.
const printSettings = `SELECT set_config('quote_all_identifiers', 'on', true), set_config('lock_timeout',
  GREATEST(1, extract(epoch FROM LEAST(current_setting('lock_timeout')::interval, current_setting('deadlock_timeout')::interval / 3)) * 1000)::int::text, true)`

// shares is how many statements read the objects whose printing keeps locks. Each frees its locks before the next, so that
// a database with many views does not fill the server's lock table.
const shares = 16

// Read reads a database in one round trip, as any role that can connect. It leaves out what the provider has installed.
//
// The server takes a brief ACCESS SHARE lock on a table in order to print an expression on it. So Read fails with a lock
// timeout while a table with an index, a CHECK or a view is locked exclusively.
//
// The queries of alongside see the same snapshot.
func Read(ctx context.Context, tx *pg.Tx, alongside ...pg.Statement) (*ir.Schema, error) {
	r := newReading(ir.Major(tx.Major()))
	statements := []pg.Statement{{SQL: printSettings}, r.readSession(), r.readSupplied(), r.readDependencies(), r.readRemarks(), {SQL: "SAVEPOINT printing"}}
	for _, source := range sources(r.schema.Major) {
		if !source.keepsLocks {
			statements = append(statements, pg.Query(source.query(), r.addRow(source)))
			continue
		}
		for share := range shares {
			statements = append(statements, pg.Query(source.query(), r.addRow(source), pg.Int(shares), pg.Int(share)), pg.Statement{SQL: "ROLLBACK TO printing"})
		}
	}
	if err := tx.Run(ctx, append(statements, alongside...)...); err != nil {
		return nil, err
	}
	r.link()
	return r.schema, nil
}

// sources lists the queries, those of parents before those of their parts.
func sources(major ir.Major) []source {
	return slices.Concat(serverSources(major), typeSources(), routineSources(), searchSources(), foreignSources(), relationSources(major), partSources(), builtInSources())
}

// address is how the catalog refers to an object. Sub is a column's number, and otherwise zero.
type address struct {
	Catalog, OID uint32
	Sub          int32
}

func (a address) whole() address { return address{Catalog: a.Catalog, OID: a.OID} }

type dependency struct {
	from, on address
	// declared is set for one that DEPENDS ON EXTENSION has made.
	declared bool
}

// reading collects the answers to Read's queries.
type reading struct {
	schema  *ir.Schema
	objects map[address]*ir.SchemaObject
	// within maps what is only a detail of another object, as a row type is of its table, to that object.
	within map[address]address
	// ofExtension holds the members of extensions.
	ofExtension  map[address]bool
	dependencies []dependency
	comments     map[address]string
	labels       map[address][]string
	grants       map[accessList][]ir.Grant
	pool         pool
}

func newReading(major ir.Major) *reading {
	return &reading{
		schema: &ir.Schema{Major: major, Supplied: map[string]bool{}}, objects: map[address]*ir.SchemaObject{}, within: map[address]address{}, ofExtension: map[address]bool{},
		comments: map[address]string{}, labels: map[address][]string{}, grants: map[accessList][]ir.Grant{}, pool: newPool(),
	}
}

func (r *reading) readSession() pg.Statement {
	type row struct {
		Database, Reader ir.Name
		Release          int
		Parameters       []ir.Name
	}
	// pg_settings never lists role.
	return pg.Query(`SELECT current_database(), current_user, current_setting('server_version_num')::int, ARRAY(SELECT lower(name) FROM pg_settings) || 'role'::text`, func(found row) error {
		r.schema.Database, r.schema.Reader, r.schema.Release = found.Database, found.Reader, found.Release
		r.schema.Parameters = ir.NewNames(found.Parameters...)
		return nil
	})
}

func (r *reading) readSupplied() pg.Statement {
	return pg.Query(`
SELECT oid::regprocedure::text FROM pg_proc WHERE pronamespace = 'pg_catalog'::regnamespace
UNION ALL SELECT oid::regclass::text FROM pg_class WHERE oid < `+pg.FirstUserOID+`
UNION ALL SELECT CASE classid WHEN 'pg_proc'::regclass THEN objid::regprocedure::text ELSE objid::regclass::text END FROM pg_depend
  WHERE refclassid = 'pg_extension'::regclass AND deptype = 'e' AND classid IN ('pg_proc'::regclass, 'pg_class'::regclass)`, func(found struct{ Spelling string }) error {
		r.schema.Supplied[PlainName(found.Spelling)] = true
		return nil
	})
}

func (r *reading) readDependencies() pg.Statement {
	type row struct {
		Catalog, OID     uint32
		Sub              int32
		OnCatalog, OnOID uint32
		OnSub            int32
		Type             string
	}
	return pg.Query(`
SELECT classid, objid, objsubid, refclassid, refobjid, refobjsubid, deptype::text FROM pg_depend
WHERE objid >= `+pg.FirstUserOID+` AND (refobjid >= `+pg.FirstUserOID+` OR deptype = 'e')`, func(found row) error {
		from, on := address{found.Catalog, found.OID, found.Sub}, address{found.OnCatalog, found.OnOID, found.OnSub}
		switch found.Type {
		case "e":
			r.within[from], r.ofExtension[from] = on, true
		case "i":
			r.within[from] = on
		default:
			r.dependencies = append(r.dependencies, dependency{from, on, found.Type == "x"})
		}
		return nil
	})
}

// readRemarks reads comments and security labels. Those of the schema public count too, though initdb has made it.
func (r *reading) readRemarks() pg.Statement {
	type row struct {
		Catalog, OID   uint32
		Sub            int32
		Provider, Text string
	}
	return pg.Query(`
SELECT classoid, objoid, objsubid, '', description FROM pg_description WHERE objoid >= `+pg.FirstUserOID+` OR classoid = 'pg_namespace'::regclass
UNION ALL SELECT classoid, objoid, objsubid, provider, label FROM pg_seclabel ORDER BY 4`, func(found row) error {
		at := address{found.Catalog, found.OID, found.Sub}
		if found.Provider == "" {
			r.comments[at] = found.Text
		} else {
			r.labels[at] = append(r.labels[at], found.Provider+"="+found.Text)
		}
		return nil
	})
}

// addRow gives the function that makes an object of each row. It leaves out what an extension has created, with its parts.
func (r *reading) addRow(from source) func(objectRow) error {
	return func(row objectRow) error {
		at, parent := address{row.Catalog, row.OID, row.Sub}, r.objects[address{row.ParentCatalog, row.ParentOID, row.ParentSub}]
		if row.ParentOID != 0 && parent == nil || r.ofExtension[at] && !from.onlyGrants {
			return nil
		}
		object := &ir.SchemaObject{
			ID: ir.SchemaID{Kind: row.Kind, Name: from.identify(row, parent)}, Origin: row.Origin, Spelling: row.Spelling, Definition: row.Definition,
			Properties: map[ir.Property]string{}, Owner: row.Owner, Roles: row.Roles, Parent: parent, Address: ir.ObjectAddress(at),
		}
		for i, value := range row.Values {
			setProperty(object, from.properties[i].name, value)
		}
		if row.Kind == ir.ColumnKind && parent != nil {
			object.Owner = parent.Owner
		}
		object.Grants, object.InitialGrants = r.parseGrants(row.Access, object.Owner), r.parseGrants(row.InitialAccess, object.Owner)
		// pg_dump leaves out the comment on an inherited constraint or trigger.
		if !from.onlyGrants && (row.Origin != ir.Inherited || row.Kind == ir.ColumnKind) {
			setProperty(object, ir.PropComment, r.comments[at])
			setProperty(object, ir.PropSecurityLabels, ir.ListValue(r.labels[at]))
		}
		if row.Kind == ir.SettingKind {
			splitSetting(object)
		}
		hideSecrets(object)
		r.pool.share(object)
		if parent != nil {
			parent.Parts, object.Needs = append(parent.Parts, object), []*ir.SchemaObject{parent}
		}
		if !from.onlyGrants {
			r.objects[at] = object
		} else if r.ofExtension[at.whole()] {
			object.Needs = append(object.Needs, r.objects[r.within[at.whole()]])
			object.Needs = slices.DeleteFunc(object.Needs, func(need *ir.SchemaObject) bool { return need == nil })
		}
		r.schema.Objects = append(r.schema.Objects, object)
		return nil
	}
}

func setProperty(object *ir.SchemaObject, property ir.Property, value string) {
	if value == "" {
		delete(object.Properties, property)
	} else {
		object.Properties[property] = value
	}
}

// PlainName takes the quotes off those names in the server's spelling that read the same without them.
func PlainName(spelling string) string {
	var plain strings.Builder
	for {
		open := strings.IndexByte(spelling, '"')
		if open < 0 {
			return plain.String() + spelling
		}
		end := ir.ClosingQuote(spelling[open:], '"', false)
		if end < 0 {
			return plain.String() + spelling
		}
		name := spelling[open : open+end]
		if inner := name[1 : len(name)-1]; strings.Trim(inner, "abcdefghijklmnopqrstuvwxyz0123456789_") == "" {
			name = inner
		}
		plain.WriteString(spelling[:open])
		plain.WriteString(name)
		spelling = spelling[open+end:]
	}
}
