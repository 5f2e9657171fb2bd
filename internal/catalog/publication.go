// Package catalog reads the server's catalog into the IR. Its functions return statements that fill in their
// arguments, so that a caller can send any number of them in one round trip.
package catalog

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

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

// FilterDetail says how much of a row filter is read.
type FilterDetail int

// Printing a filter waits for its table's lock, and only WithFilterText does that. WithoutFilterText gives just the
// columns that a filter reads. A filter such as false reads none, so WithFilterMark also gives a placeholder text for each
// filter.
const (
	WithFilterText FilterDetail = iota
	WithFilterMark
	WithoutFilterText
)

var filterColumns = map[FilterDetail]string{
	WithFilterText:    "COALESCE(pg_get_expr(r.prqual, r.prrelid), '')",
	WithFilterMark:    "CASE WHEN r.prqual IS NULL THEN '' ELSE '(...)' END",
	WithoutFilterText: "''",
}

// ReadPublications reads the named publications. Those that do not exist stay out of into.
func ReadPublications(major ir.Major, into Publications, detail FilterDetail, names ...ir.Name) []pg.Statement {
	return []pg.Statement{headers(major, into, named, pg.Array(names)), members(major, into, detail, named, pg.Array(names))}
}

const named = "WHERE p.pubname = ANY ($1::name[])"

// ReadPublicationsAround is ReadPublications with only those members that are in the table's partition tree, or that it
// inherits from, or that inherit from it.
func ReadPublicationsAround(major ir.Major, into Publications, table ir.TableName, names ...ir.Name) []pg.Statement {
	const around = named + ` AND COALESCE(pg_partition_root(r.prrelid), r.prrelid) = ANY (ARRAY(
  WITH RECURSIVE own(oid) AS (
    SELECT COALESCE(pg_partition_root(oid)::oid, oid) FROM pg_class WHERE relname = $3 AND relnamespace = (SELECT oid FROM pg_namespace WHERE nspname = $2)),
  parent(oid) AS (SELECT oid FROM own UNION SELECT unnest(ARRAY(SELECT inhparent FROM pg_inherits WHERE inhrelid = parent.oid)) FROM parent),
  child(oid) AS (SELECT oid FROM own UNION SELECT unnest(ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = child.oid)) FROM child)
  SELECT oid FROM parent UNION SELECT oid FROM child))`
	return []pg.Statement{
		headers(major, into, named, pg.Array(names)),
		members(major, into, WithFilterText, around, pg.Array(names), pg.Text(table.Schema), pg.Text(table.Name)),
	}
}

// ReadAllPublications reads every publication, with all of its members.
func ReadAllPublications(major ir.Major, into Publications, detail FilterDetail) []pg.Statement {
	return []pg.Statement{headers(major, into, ""), members(major, into, detail, "")}
}

// ReadPublicationsOver reads every publication, with only those members that are among tables.
func ReadPublicationsOver(major ir.Major, into Publications, tables []ir.TableName, detail FilterDetail) []pg.Statement {
	const among = "WHERE r.prrelid IN (" + namedTables + ")"
	schemas, names := splitNames(tables)
	return []pg.Statement{headers(major, into, ""), members(major, into, detail, among, schemas, names)}
}

// ReadPublicationNames reads the names of the database's publications.
func ReadPublicationNames(into *ir.Names) pg.Statement {
	return readNames("SELECT pubname FROM pg_publication", into)
}

// ReadPublicationStamp reads a text that stays the same while only the publication's members change, and that differs
// in a restored or upgraded database. An OID alone may come out the same there.
func ReadPublicationStamp(name ir.Name, into *string) pg.Statement {
	return pg.Query("SELECT concat(oid, '/', xmin) FROM pg_publication WHERE pubname = $1", func(row struct{ Stamp string }) error {
		*into = row.Stamp
		return nil
	}, pg.Text(name))
}

type headerRow struct {
	Name, Owner  ir.Name
	AllTables    bool
	Comment      string
	Schemas      []ir.Name
	AllSequences bool
	NewFlags     []string
	// Options holds the settings of the options that the server has, in order.
	Options []string
}

// publicationOptionColumns holds the SQL that reads each option, as comma-separated values that Option.Parse takes.
var publicationOptionColumns = map[ir.Option]string{
	ir.Publish: `concat_ws(', ', CASE WHEN p.pubinsert THEN 'insert' END, CASE WHEN p.pubupdate THEN 'update' END,
    CASE WHEN p.pubdelete THEN 'delete' END, CASE WHEN p.pubtruncate THEN 'truncate' END)`,
	ir.PublishViaRoot:   "p.pubviaroot::text",
	ir.PublishGenerated: "CASE p.pubgencols WHEN 'n' THEN 'none' WHEN 's' THEN 'stored' ELSE p.pubgencols::text END",
}

// newFlags writes an expression that names the boolean columns of a catalog row that are true and not listed in known. It
// finds any only on a server that is newer than the provider.
func newFlags(major ir.Major, row, known string) string {
	if major <= ir.NewestMajor {
		return "NULL::text[]"
	}
	return fmt.Sprintf("ARRAY(SELECT key FROM jsonb_each(to_jsonb(%s) - '{%s}'::text[]) WHERE value = 'true')", row, known)
}

func headers(major ir.Major, into Publications, where string, args ...pg.Arg) pg.Statement {
	schemas, sequences := "'{}'::name[]", "false"
	if major.Has(ir.SchemaMembers) {
		schemas = `ARRAY(SELECT (SELECT nspname FROM pg_namespace WHERE oid = s.pnnspid) FROM pg_publication_namespace s WHERE s.pnpubid = p.oid)`
	}
	if major.Has(ir.AllSequences) {
		sequences = "p.puballsequences"
	}
	flags := newFlags(major, "p", "puballtables,puballsequences,pubinsert,pubupdate,pubdelete,pubtruncate,pubviaroot")
	options := slices.DeleteFunc(ir.PublicationOptions(), func(option ir.Option) bool { return !major.Has(option.Feature()) })
	var columns []string
	for _, option := range options {
		columns = append(columns, publicationOptionColumns[option])
	}
	sql := fmt.Sprintf(`
SELECT p.pubname, pg_get_userbyid(p.pubowner), p.puballtables,
  COALESCE((SELECT description FROM pg_description WHERE objoid = p.oid AND classoid = p.tableoid), ''), %s, %s, %s, ARRAY[%s]
FROM pg_publication p %s`, schemas, sequences, flags, strings.Join(columns, ", "), where)

	return pg.Query(sql, func(row headerRow) error {
		if len(row.NewFlags) > 0 {
			return &UnsupportedError{row.Name, fmt.Sprintf("has a new flag (%s in the catalog)", row.NewFlags[0])}
		}
		settings, err := row.settings(options)
		if err != nil {
			return err
		}
		into[row.Name] = &ir.Publication{
			Name: row.Name, Owner: row.Owner, AllTables: row.AllTables, AllSequences: row.AllSequences, Comment: row.Comment,
			Schemas: ir.NewNames(row.Schemas...), Tables: map[ir.TableName]ir.Member{},
		}
		if len(row.Schemas) > 0 && (row.AllTables || row.AllSequences) {
			return &UnsupportedError{row.Name, "names schemas beside all tables or all sequences"}
		}
		into[row.Name].SetOptions(settings)
		return nil
	}, args...)
}

func (row headerRow) settings(options []ir.Option) (map[ir.Option]ir.Setting, error) {
	settings := map[ir.Option]ir.Setting{}
	for i, option := range options {
		var values []ir.Setting
		for _, text := range ir.Setting(row.Options[i]).Values() {
			value, err := option.Parse(text)
			if err != nil {
				return nil, &UnsupportedError{row.Name, fmt.Sprintf("has a new setting of %s (%q in the catalog)", option, text)}
			}
			values = append(values, value)
		}
		settings[option] = option.Combine(values)
	}
	return settings, nil
}

type memberRow struct {
	Publication            ir.Name
	Table                  []ir.Name
	Filter                 ir.Expression
	Columns, FilterColumns []ir.Name
	Excepted               bool
	NewFlags               []string
}

func (row memberRow) addTo(p *ir.Publication) error {
	table := ir.TableName{Schema: row.Table[0], Name: row.Table[1]}
	switch {
	case len(row.NewFlags) > 0:
		return &UnsupportedError{p.Name, fmt.Sprintf("lists %s with a new flag (%s in the catalog)", table, row.NewFlags[0])}
	case row.Excepted && (!p.AllTables || len(row.Columns)+len(row.FilterColumns) > 0 || row.Filter != ""):
		return &UnsupportedError{p.Name, fmt.Sprintf("excepts %s from a selection, or only in part", table)}
	case row.Excepted && p.Except == nil:
		p.Except = map[ir.TableName]bool{table: true}
	case row.Excepted:
		p.Except[table] = true
	case p.AllTables || p.AllSequences:
		return &UnsupportedError{p.Name, "is for all tables or all sequences but also lists " + table.String()}
	default:
		p.Tables[table] = ir.Member{Filter: row.Filter, Columns: ir.NewNames(row.Columns...), FilterColumns: ir.NewNames(row.FilterColumns...)}
	}
	return nil
}

// members reads pg_publication_rel, which holds the tables as they were declared. The view pg_publication_tables would
// expand schemas and partitions.
func members(major ir.Major, into Publications, detail FilterDetail, clause string, args ...pg.Arg) pg.Statement {
	restrictions := "'', NULL::name[], NULL::name[]"
	if major.Has(ir.RowFilters) {
		// pg_depend would mix the filter's columns with those of the column list, so they are taken from the filter's
		// stored parse tree.
		restrictions = filterColumns[detail] + `,
  CASE WHEN r.prattrs IS NOT NULL THEN ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = r.prrelid AND attnum = ANY (r.prattrs)) END,
  CASE WHEN r.prqual IS NOT NULL THEN ARRAY(
    SELECT attname FROM pg_attribute WHERE attrelid = r.prrelid AND attnum > 0 AND strpos(r.prqual::text, ':varattno ' || attnum || ' ') > 0) END`
	}
	excepted := "false"
	if major.Has(ir.Exceptions) {
		excepted = "r.prexcept"
	}
	// Planning a join to pg_class and pg_namespace would take longer than the whole query does.
	sql := fmt.Sprintf(`
SELECT p.pubname, (pg_identify_object_as_address('pg_class'::regclass, r.prrelid, 0)).object_names, %s, %s, %s
FROM pg_publication p JOIN pg_publication_rel r ON r.prpubid = p.oid %s`, restrictions, excepted, newFlags(major, "r", "prexcept"), clause)

	return pg.Query(sql, func(row memberRow) error {
		// The publication may have been created, or the table dropped, a moment ago.
		if p := into[row.Publication]; p != nil && len(row.Table) == 2 {
			return row.addTo(p)
		}
		return nil
	}, args...)
}
