// Package catalog reads the server's catalog into the IR. Its functions return statements that fill in their
// arguments, so that a caller can send any number of them in one round trip.
package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// Publications holds publications by name.
type Publications map[ir.Name]*ir.Publication

// Sorted returns the publications in order of name.
func (p Publications) Sorted() []*ir.Publication {
	return slices.SortedFunc(maps.Values(p), func(a, b *ir.Publication) int { return cmp.Compare(a.Name, b.Name) })
}

// UnsupportedError is a catalog state, on a newer server, that the IR cannot express.
type UnsupportedError struct {
	Publication ir.Name
	What        string
}

func (e *UnsupportedError) Error() string {
	return fmt.Sprintf("publication %q %s, which this release of the provider cannot express; "+
		"manage it outside Terraform, or upgrade the provider", e.Publication, e.What)
}

// ReadPublications reads the named publications whole. Those that do not exist stay out of into.
func ReadPublications(major ir.Major, into Publications, names ...ir.Name) []pg.Statement {
	return []pg.Statement{ReadPublicationHeader(major, into, names...), members(major, into, true, named, pg.Array(names))}
}

const named = "WHERE p.pubname = ANY ($1::name[])"

// ReadPublicationHeader reads the named publications without their tables, and so waits for no lock.
func ReadPublicationHeader(major ir.Major, into Publications, names ...ir.Name) pg.Statement {
	return headers(major, into, named, pg.Array(names))
}

// ReadAllPublications reads every publication whole.
func ReadAllPublications(major ir.Major, into Publications) []pg.Statement {
	return []pg.Statement{headers(major, into, ""), members(major, into, true, "")}
}

// ReadPublicationsOver reads every publication, with only those members that are among tables. Printing a filter
// waits for its table's lock, so without filterText a member has only the columns that its filter reads.
func ReadPublicationsOver(major ir.Major, into Publications, tables []ir.TableName, filterText bool) []pg.Statement {
	const among = "WHERE r.prrelid IN (" + namedTables + ")"
	schemas, names := splitNames(tables)
	return []pg.Statement{headers(major, into, ""), members(major, into, filterText, among, schemas, names)}
}

// ReadPublicationNames reads only the names, in order.
func ReadPublicationNames(into *ir.Names) pg.Statement {
	return readNames("SELECT pubname FROM pg_publication", into)
}

type headerRow struct {
	Name, Owner                      ir.Name
	AllTables                        bool
	Insert, Update, Delete, Truncate bool
	ViaRoot                          bool
	Comment                          string
	Schemas                          []ir.Name
	Generated                        string
	AllSequences                     bool
}

var generatedColumns = map[string]ir.Generated{"n": ir.GeneratedNone, "s": ir.GeneratedStored}

func headers(major ir.Major, into Publications, where string, args ...pg.Arg) pg.Statement {
	schemas, generated, sequences := "'{}'::name[]", "'n'", "false"
	if major.Has(ir.SchemaMembers) {
		schemas = `ARRAY(SELECT (SELECT nspname FROM pg_namespace WHERE oid = s.pnnspid) FROM pg_publication_namespace s WHERE s.pnpubid = p.oid)`
	}
	if major.Has(ir.GeneratedColumns) {
		generated = "p.pubgencols::text"
	}
	if major > ir.NewestMajor {
		sequences = `to_jsonb(p) @> '{"puballsequences": true}'`
	}
	sql := fmt.Sprintf(`
SELECT p.pubname, pg_get_userbyid(p.pubowner), p.puballtables, p.pubinsert, p.pubupdate, p.pubdelete, p.pubtruncate, p.pubviaroot,
  COALESCE((SELECT description FROM pg_description WHERE objoid = p.oid AND classoid = p.tableoid), ''), %s, %s, %s
FROM pg_publication p %s`, schemas, generated, sequences, where)

	return pg.Query(sql, func(row headerRow) error {
		// Sequences bear on no table, so they matter only to the publication that is asked for by name.
		if row.AllSequences && where != "" {
			return &UnsupportedError{row.Name, "publishes all sequences"}
		}
		generated, known := generatedColumns[row.Generated]
		if !known {
			return &UnsupportedError{row.Name, fmt.Sprintf("has a new setting of publish_generated_columns (%q in the catalog)", row.Generated)}
		}
		p := &ir.Publication{
			Name: row.Name, Owner: row.Owner, AllTables: row.AllTables, ViaRoot: row.ViaRoot, Comment: row.Comment,
			Schemas: ir.NewNames(row.Schemas...), Tables: map[ir.TableName]ir.Member{}, Generated: generated,
		}
		for i, published := range []bool{row.Insert, row.Update, row.Delete, row.Truncate} {
			if published {
				p.Publish |= ir.Insert << i
			}
		}
		into[row.Name] = p
		return nil
	}, args...)
}

type memberRow struct {
	Publication            ir.Name
	Table                  []ir.Name
	Filter                 ir.Expression
	Columns, FilterColumns []ir.Name
}

// members reads pg_publication_rel, which holds what was declared; the pg_publication_tables view is the expansion.
func members(major ir.Major, into Publications, filterText bool, clause string, args ...pg.Arg) pg.Statement {
	restrictions := "'', NULL::name[], NULL::name[]"
	if major.Has(ir.RowFilters) {
		filter := "''"
		if filterText {
			filter = "COALESCE(pg_get_expr(r.prqual, r.prrelid), '')"
		}
		// pg_depend would mix the filter's columns with the list's, so they come from the stored tree.
		restrictions = filter + `,
  CASE WHEN r.prattrs IS NOT NULL THEN ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = r.prrelid AND attnum = ANY (r.prattrs)) END,
  CASE WHEN r.prqual IS NOT NULL THEN ARRAY(
    SELECT attname FROM pg_attribute WHERE attrelid = r.prrelid AND attnum > 0 AND strpos(r.prqual::text, ':varattno ' || attnum || ' ') > 0) END`
	}
	// Planning a join to pg_class and pg_namespace would take longer than the whole query does.
	sql := fmt.Sprintf(`
SELECT p.pubname, (pg_identify_object_as_address('pg_class'::regclass, r.prrelid, 0)).object_names, %s
FROM pg_publication p JOIN pg_publication_rel r ON r.prpubid = p.oid %s`, restrictions, clause)

	return pg.Query(sql, func(row memberRow) error {
		switch p := into[row.Publication]; {
		case p == nil || len(row.Table) != 2: // The publication was created, or the table dropped, a moment ago.
		case p.AllTables:
			return &UnsupportedError{p.Name, "is for all tables but also lists some, as EXCEPT does"}
		default:
			p.Tables[ir.TableName{Schema: row.Table[0], Name: row.Table[1]}] = ir.Member{
				Filter: row.Filter, Columns: ir.NewNames(row.Columns...), FilterColumns: ir.NewNames(row.FilterColumns...),
			}
		}
		return nil
	}, args...)
}
