package publication

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/sqlscan"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// definitionModel is what the resource and the data source share.
type definitionModel struct {
	Name         types.String   `tfsdk:"name"`
	AllTables    types.Bool     `tfsdk:"all_tables"`
	Except       types.List     `tfsdk:"except_tables"`
	AllSequences types.Bool     `tfsdk:"all_sequences"`
	Tables       types.List     `tfsdk:"tables"`
	Schemas      base.StringSet `tfsdk:"schemas"`
	RowFilters   types.Map      `tfsdk:"row_filters"`
	ColumnLists  types.Map      `tfsdk:"column_lists"`
	Publish      base.StringSet `tfsdk:"publish"`
	ViaRoot      types.Bool     `tfsdk:"publish_via_partition_root"`
	Generated    types.String   `tfsdk:"publish_generated_columns"`
	Owner        types.String   `tfsdk:"owner"`
	Comment      types.String   `tfsdk:"comment"`
}

func (m *definitionModel) options() base.OptionFields {
	return base.OptionFields{ir.Publish: {Set: &m.Publish}, ir.PublishViaRoot: {Flag: &m.ViaRoot}, ir.PublishGenerated: {Word: &m.Generated}}
}

type model struct {
	base.Common
	definitionModel
	formerNames
	sharing
	SwapInPlace types.Bool `tfsdk:"swap_in_place"`
}

func (m *model) KeyValue() types.String { return m.Name }

// Digest leaves out the owner, which a configuration may leave alone.
func (m *model) Digest() base.Digest {
	definition := m.parse(base.StateParser()).Publication
	definition.Owner = ""
	return base.DigestOf(newDigestInput(definition))
}

// parsedModel is a model as IR, with how the model spells each table.
type parsedModel struct {
	*ir.Publication
	parser  *base.Parser
	waivers check.Waivers
	keys    base.MapKeys
}

func (m *model) parse(p *base.Parser) parsedModel {
	s := parsedModel{
		Publication: &ir.Publication{
			Name:         p.Name("name", m.Name),
			AllTables:    p.Flag("all_tables", m.AllTables),
			Except:       map[ir.TableName]bool{},
			AllSequences: p.Flag("all_sequences", m.AllSequences),
			Tables:       map[ir.TableName]ir.Member{},
			Schemas:      p.Names(path.Root("schemas"), m.Schemas),
			Owner:        p.Name("owner", m.Owner),
			Comment:      base.ParseString(p, path.Root("comment"), m.Comment, base.ParseText),
		},
		parser: p, waivers: m.ParseCommon(p), keys: base.MapKeys{},
	}
	s.parseOptions(m)
	for _, table := range s.parseTables(check.AtTables, m.Tables) {
		s.Tables[table] = ir.Member{}
	}
	for _, table := range s.parseTables(check.AtExceptTables, m.Except) {
		s.Except[table] = true
	}

	parseFilter := sqlscan.ParseFilter
	if p.ReadsState() {
		parseFilter = sqlscan.ParseStoredFilter
	}
	s.eachEntry(check.AtRowFilters, m.RowFilters, func(at path.Path, member *ir.Member, value attr.Value) {
		filter, _ := value.(types.String)
		member.Filter = base.ParseString(p, at, filter, parseFilter)
	})
	s.eachEntry(check.AtColumnLists, m.ColumnLists, func(at path.Path, member *ir.Member, value attr.Value) {
		list, _ := value.(base.StringSet)
		member.Columns = p.Names(at, list)
		if !list.IsUnknown() && len(list.Elements()) == 0 {
			p.Fail(at, errors.New("a column list cannot be empty; name the columns to send, or remove the entry to send all"))
		}
		if slices.ContainsFunc(list.Elements(), attr.Value.IsUnknown) {
			member.Columns = nil
		}
	})

	s.refuseMixedSelection(m)
	return s
}

// refuseMixedSelection follows the server's grammar, in which ALL TABLES and ALL SEQUENCES combine only with each other.
func (s parsedModel) refuseMixedSelection(m *model) {
	p, keepsOthers := s.parser, s.parser.Flag("keep_other_tables", m.KeepOtherTables)
	if len(m.Except.Elements()) > 0 && !s.AllTables && !m.AllTables.IsUnknown() {
		p.Fail(path.Root("except_tables"), errors.New("except_tables needs all_tables = true; to leave tables out of a list or a schema, "+
			"choose them with the data source postgresql_publishable_tables"))
	}
	argument, remedy := "all_tables = true", "remove one of the two"
	switch {
	case s.AllTables:
	case s.AllSequences:
		argument, remedy = "all_sequences = true", "give the sequences a publication of their own, and subscribe to both"
	case len(m.Except.Elements()) > 0 && m.AllTables.IsUnknown():
		argument = "except_tables"
	default:
		return
	}
	if keepsOthers {
		p.Fail(path.Root("keep_other_tables"), fmt.Errorf("a publication with %s cannot list the tables of others; %s", argument, remedy))
	}
	for name, size := range map[string]int{
		"tables": len(m.Tables.Elements()), "schemas": len(m.Schemas.Elements()),
		"row_filters": len(m.RowFilters.Elements()), "column_lists": len(m.ColumnLists.Elements()),
	} {
		if size > 0 {
			p.Fail(path.Root(name), fmt.Errorf("%s cannot be combined with %s; %s", argument, name, remedy))
		}
	}
}

func (s parsedModel) parseOptions(m *model) {
	s.SetOptions(m.options().Parse(s.parser))
	// An unknown publish_via_partition_root counts as true, since that value raises no finding.
	s.ViaRoot = s.ViaRoot || m.ViaRoot.IsUnknown()
	if m.Publish.IsNull() {
		s.Publish = ir.AllActions
	}
	requireAnOperation(s.parser, string(ir.Publish), m.Publish)
}

func requireAnOperation(p *base.Parser, argument string, operations base.Collection) {
	if isGiven(operations) && len(operations.Elements()) == 0 {
		p.Fail(path.Root(argument),
			fmt.Errorf("a publication must send something; list at least one of insert, update, delete and truncate, or leave %s out for all four", argument))
	}
}

func (s parsedModel) parseTables(argument check.Attribute, tables types.List) []ir.TableName {
	at := path.Root(string(argument))
	if count := len(tables.Elements()); count > ir.MaxTables {
		s.parser.Fail(at, fmt.Errorf("there are %d tables and the limit is %d, past which the server runs out of locks; "+
			"use schemas or all_tables, or split the publication", count, ir.MaxTables))
	}
	return base.ParseSet(s.parser, at, tables, s.tableNameParser(argument))
}

// tableNameParser parses the table names of one argument, recording each spelling and refusing a second.
func (s parsedModel) tableNameParser(argument check.Attribute) func(string) (ir.TableName, error) {
	spellings := map[ir.TableName]string{}
	s.keys[argument] = spellings
	return func(text string) (ir.TableName, error) {
		table, err := ir.ParseTableName(text)
		if err != nil {
			return table, err
		}
		if first, twice := spellings[table]; twice {
			return table, fmt.Errorf("%q and %q are the same table; keep one", first, text)
		}
		spellings[table] = text
		return table, nil
	}
}

// eachEntry visits a map that is keyed by table. It skips an entry that is null.
func (s parsedModel) eachEntry(argument check.Attribute, entries types.Map, visit func(path.Path, *ir.Member, attr.Value)) {
	root, parse := path.Root(string(argument)), s.tableNameParser(argument)
	if !s.parser.Given(root, entries) {
		return
	}
	elements := entries.Elements()
	for _, key := range slices.Sorted(maps.Keys(elements)) {
		if elements[key].IsNull() {
			continue
		}
		at := root.AtMapKey(key)
		table, ok := base.TryString(s.parser, at, types.StringValue(key), parse)
		member, listed := s.Tables[table]
		switch {
		case !ok:
		case !listed && s.parser.KnownAndValid("tables") && !s.AllTables:
			s.parser.Fail(at, fmt.Errorf("%q is not in tables%s; add it there, or remove this entry", key, check.NearTable(table, ir.SortedTables(s.Tables))))
		default:
			visit(at, &member, elements[key])
			s.Tables[table] = member
		}
	}
}
