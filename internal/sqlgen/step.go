package sqlgen

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"unicode/utf8"

	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
)

// Statement is one SQL statement with what running it safely needs to know.
type Statement struct {
	SQL string
	// Redacted replaces SQL in logs and messages, when SQL holds the Secrets.
	Redacted string
	Secrets  []string
	// Tables are locked by the statement: against everyone if Exclusive, otherwise against maintenance and DDL.
	Tables    []ir.TableName
	Exclusive bool
	// OnlyWaits marks a statement that does nothing but wait for locks, so its whole time counts as one wait.
	OnlyWaits bool
	Channel   Channel
	// OwnerCode says which of the code that is attached to the tables in Uses the statement can run, such as their triggers.
	// OwnerLock is a statement that keeps that code from changing, for when no earlier step has locked the tables.
	OwnerCode ir.OwnerCode
	Uses      []ir.TableName
	OwnerLock string
	// RunAs is the role as which it runs, unless that is the provider's.
	RunAs ir.Name
	// Retyped is the column whose type it changes.
	Retyped ir.Name
	// PlainIndex is an index that must have no expression or predicate, since the server evaluates those before it refuses them.
	PlainIndex ir.TableName
}

// Channel is how the server accepts a statement.
type Channel int

// The channels.
const (
	InTransaction Channel = iota
	// Alone is outside any transaction block.
	Alone
	// Replication is as a command on a replication connection.
	Replication
)

func (s Statement) String() string {
	if s.Redacted != "" {
		return s.Redacted
	}
	return s.SQL
}

// TableAt finds the table in whose listing an error lies, from the error's position in characters.
func TableAt(sql string, position int, listings []diff.Listing) (ir.TableName, bool) {
	offset := len(string([]rune(sql)[:min(max(position, 0), utf8.RuneCountInString(sql))]))
	for _, l := range listings {
		text := listing(l)
		if start := strings.Index(sql, text); start >= 0 && start < offset && offset <= start+len(text) {
			return l.Table, true
		}
	}
	return ir.TableName{}, false
}

// Statements writes the steps as SQL.
func Statements(steps []diff.Step) []Statement {
	var statements []Statement
	for _, step := range steps {
		if several := slices.Concat(plain(policySQL(step)...), fenceSQL(step), refreshFirstSQL(step)); len(several) > 0 {
			statements = append(statements, several...)
			continue
		}
		if replace, ok := step.(diff.ReplacePublication); ok {
			statements = append(statements, statement(diff.DropPublication{Publication: replace.Old}))
			step = diff.CreatePublication{Publication: replace.New}
		}
		statements = append(statements, statement(step))
	}
	return statements
}

// Script writes the steps for people to read or run.
func Script(steps []diff.Step) string {
	var lines []string
	for _, statement := range Statements(steps) {
		lines = append(lines, statement.String()+";")
	}
	return strings.Join(lines, "\n")
}

func statement(step diff.Step) Statement {
	switch s := step.(type) {
	case diff.CreatePublication:
		return Statement{SQL: createPublication(s.Publication), Tables: append(ir.SortedTables(s.Publication.Tables), ir.SortedTables(s.Publication.Except)...)}
	case diff.DropPublication:
		return Statement{SQL: "DROP PUBLICATION " + Ident(s.Publication)}
	case diff.RenamePublication:
		return alter(s.From, "RENAME TO "+Ident(s.To))
	case diff.AddTables:
		return alter(s.Publication, "ADD TABLE "+join(s.Tables, listing), tablesOf(s.Tables)...)
	case diff.SetTables:
		return alter(s.Publication, "SET TABLE "+join(s.Tables, listing), tablesOf(s.Tables)...)
	case diff.DropTables:
		return alter(s.Publication, "DROP TABLE "+join(s.Tables, only), s.Tables...)
	case diff.AddSchemas:
		return alter(s.Publication, "ADD TABLES IN SCHEMA "+join(s.Schemas, Ident))
	case diff.DropSchemas:
		return alter(s.Publication, "DROP TABLES IN SCHEMA "+join(s.Schemas, Ident))
	case diff.SetAllObjects:
		return alter(s.Publication.Name, "SET "+strings.Join(allObjects(s.Publication), ", "), s.Locked...)
	case diff.SetPublicationOption:
		return alter(s.Publication, "SET ("+publicationOption(s.Option, s.Value)+")")
	case diff.SetOwner:
		return Statement{SQL: fmt.Sprintf("ALTER %s %s OWNER TO %s", s.Kind, Ident(s.Name), Ident(s.Owner))}
	case diff.SetComment:
		comment := "NULL"
		if s.Comment != "" {
			comment = Literal(s.Comment)
		}
		return Statement{SQL: fmt.Sprintf("COMMENT ON %s %s IS %s", s.Kind, Ident(s.Name), comment)}
	case diff.SetRowTypeComment:
		return rowTypeComment(s)
	case diff.LockTables:
		sql := "LOCK TABLE " + join(s.Tables, only) + " IN ACCESS EXCLUSIVE MODE"
		return Statement{SQL: sql, Tables: s.Tables, Exclusive: true, OnlyWaits: true}
	case diff.SetIdentity:
		identity := strings.ToUpper(string(s.Identity.Mode))
		var index ir.TableName
		if s.Identity.Mode == ir.IdentityIndex {
			identity, index = "USING INDEX "+Ident(s.Identity.Index), ir.TableName{Schema: s.Table.Schema, Name: s.Identity.Index}
		}
		return Statement{SQL: "ALTER TABLE " + only(s.Table) + " REPLICA IDENTITY " + identity, Tables: []ir.TableName{s.Table}, Exclusive: true, PlainIndex: index}
	case diff.RetypeColumn:
		sql := fmt.Sprintf("ALTER TABLE %s ALTER COLUMN %s TYPE %s", Table(s.Table), Ident(s.Column), s.Type)
		if s.Using != "" {
			sql += " USING (" + string(s.Using) + ")"
		}
		code := ir.AnyCode
		if s.Using == "" && commonBuiltInType.MatchString(string(s.Type)) {
			code = ir.DefinitionCode
		}
		return Statement{SQL: sql, Tables: []ir.TableName{s.Table}, Exclusive: true, OwnerCode: code, Uses: []ir.TableName{s.Table}, Retyped: s.Column}
	}
	return subscriberStatement(step)
}

// commonBuiltInType matches names that cannot mean a user's type, since pg_catalog comes first in the search_path.
var commonBuiltInType = regexp.MustCompile(`(?i)^\s*(smallint|integer|bigint|int[248]?|numeric|decimal|real|double\s+precision|float[48]?|text|varchar|char|character|` +
	`bool|boolean|bytea|date|time|timestamp|timestamptz|interval|uuid|jsonb?|inet)([\s(\[][^.]*)?$`)

func alter(publication ir.Name, clause string, tables ...ir.TableName) Statement {
	return Statement{SQL: "ALTER PUBLICATION " + Ident(publication) + " " + clause, Tables: tables}
}

func allObjects(p *ir.Publication) []string {
	var objects []string
	if len(p.Except) > 0 {
		objects = append(objects, "ALL TABLES EXCEPT (TABLE "+join(ir.SortedTables(p.Except), only)+")")
	} else if p.AllTables {
		objects = append(objects, "ALL TABLES")
	}
	if p.AllSequences {
		objects = append(objects, "ALL SEQUENCES")
	}
	return objects
}

func createPublication(p *ir.Publication) string {
	members := allObjects(p)
	if len(p.Tables) > 0 {
		members = append(members, "TABLE "+join(diff.Listings(p), listing))
	}
	if len(p.Schemas) > 0 {
		members = append(members, "TABLES IN SCHEMA "+join(p.Schemas, Ident))
	}
	var options []string
	settings := p.Options()
	for _, name := range ir.PublicationOptions() {
		// An older server would refuse to be told what it implies.
		if name.Implied() == "" || settings[name] != name.Implied() {
			options = append(options, publicationOption(name, settings[name]))
		}
	}

	sql := "CREATE PUBLICATION " + Ident(p.Name)
	if len(members) > 0 {
		sql += " FOR " + strings.Join(members, ", ")
	}
	return sql + " WITH (" + strings.Join(options, ", ") + ")"
}

func listing(l diff.Listing) string {
	sql := only(l.Table)
	if len(l.Member.Columns) > 0 {
		sql += " (" + join(l.Member.Columns, Ident) + ")"
	}
	if l.Member.Filter != "" {
		sql += " WHERE (" + string(l.Member.Filter) + ")"
	}
	return sql
}

func tablesOf(listings []diff.Listing) []ir.TableName {
	tables := make([]ir.TableName, len(listings))
	for i, l := range listings {
		tables[i] = l.Table
	}
	return tables
}

func publicationOption(name ir.Option, value ir.Setting) string {
	if name.IsBoolean() {
		return fmt.Sprintf("%s = %t", name, value == ir.On)
	}
	return option(name, value)
}
