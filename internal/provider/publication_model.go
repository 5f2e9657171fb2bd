package provider

import (
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework-timeouts/resource/timeouts"
	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/path"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// definitionModel is what the resource and the data source share.
type definitionModel struct {
	ID          types.String `tfsdk:"id"`
	Name        types.String `tfsdk:"name"`
	Database    types.String `tfsdk:"database"`
	AllTables   types.Bool   `tfsdk:"all_tables"`
	Tables      types.List   `tfsdk:"tables"` // A set to Terraform: see server.
	Schemas     stringSet    `tfsdk:"schemas"`
	RowFilters  types.Map    `tfsdk:"row_filters"`
	ColumnLists types.Map    `tfsdk:"column_lists"`
	Publish     stringSet    `tfsdk:"publish"`
	ViaRoot     types.Bool   `tfsdk:"publish_via_partition_root"`
	Generated   types.String `tfsdk:"publish_generated_columns"`
	Owner       types.String `tfsdk:"owner"`
	Comment     types.String `tfsdk:"comment"`
}

type publicationModel struct {
	definitionModel
	SwapInPlace types.Bool     `tfsdk:"swap_in_place"`
	Waive       stringSet      `tfsdk:"waive"`
	Timeouts    timeouts.Value `tfsdk:"timeouts"`
}

// publicationSpec is a model as IR, with how the model spells each table.
type publicationSpec struct {
	*ir.Publication
	*parser
	waivers check.Waivers
	keys    mapKeys
}

func (m publicationModel) parse(p *parser) publicationSpec {
	s := publicationSpec{
		Publication: &ir.Publication{
			Name:      p.name("name", m.Name),
			AllTables: p.flag("all_tables", m.AllTables),
			Tables:    map[ir.TableName]ir.Member{},
			Schemas:   p.names(path.Root("schemas"), m.Schemas),
			// An unknown option takes the value that raises no finding.
			ViaRoot:   p.flag("publish_via_partition_root", m.ViaRoot) || m.ViaRoot.IsUnknown(),
			Generated: ir.GeneratedNone,
			Owner:     p.name("owner", m.Owner),
			Comment:   parseString(p, path.Root("comment"), m.Comment, parseText),
		},
		parser: p, waivers: p.waivers(m.Waive), keys: mapKeys{},
	}
	p.name("database", m.Database)
	if generated, ok := tryString(p, path.Root("publish_generated_columns"), m.Generated, ir.ParseGenerated); ok {
		s.Generated = generated
	}
	s.parsePublish(m.Publish)
	s.parseTables(m.Tables)

	s.eachEntry(check.AtRowFilters, m.RowFilters, func(at path.Path, member *ir.Member, value attr.Value) {
		filter, _ := value.(types.String)
		member.Filter = parseString(p, at, filter, p.filter)
	})
	s.eachEntry(check.AtColumnLists, m.ColumnLists, func(at path.Path, member *ir.Member, value attr.Value) {
		list, _ := value.(stringSet)
		if member.Columns = p.names(at, list); !list.IsUnknown() && len(list.Elements()) == 0 {
			p.fail(at, errors.New("a column list cannot be empty; name the columns to send, or remove the entry to send all"))
		}
		if slices.ContainsFunc(list.Elements(), attr.Value.IsUnknown) {
			member.Columns = nil
		}
	})

	if s.AllTables {
		for name, size := range map[string]int{
			"tables": len(m.Tables.Elements()), "schemas": len(m.Schemas.Elements()),
			"row_filters": len(m.RowFilters.Elements()), "column_lists": len(m.ColumnLists.Elements()),
		} {
			if size > 0 {
				p.fail(path.Root(name), fmt.Errorf("all_tables = true cannot be combined with %s; remove one of the two", name))
			}
		}
	}
	return s
}

func (s publicationSpec) parsePublish(set stringSet) {
	at := path.Root("publish")
	for _, action := range parseSet(s.parser, at, set, ir.ParseAction) {
		s.Publish |= action
	}
	if set.IsNull() {
		s.Publish = ir.AllActions
	} else if !set.IsUnknown() && len(set.Elements()) == 0 {
		s.fail(at, errors.New("a publication must send something; list at least one of insert, update, delete and truncate, or leave publish out for all four"))
	}
}

func (s publicationSpec) parseTables(tables types.List) {
	at := path.Root("tables")
	if count := len(tables.Elements()); count > ir.MaxTables {
		s.fail(at, fmt.Errorf("there are %d tables and the limit is %d, past which the server runs out of locks; "+
			"use schemas or all_tables, or split the publication", count, ir.MaxTables))
	}
	for _, table := range parseSet(s.parser, at, tables, s.speller(check.AtTables)) {
		s.Tables[table] = ir.Member{}
	}
}

// speller parses the table names of one argument, recording each spelling and refusing a second.
func (s publicationSpec) speller(argument check.Attribute) func(string) (ir.TableName, error) {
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

// eachEntry visits a map that is keyed by table. An entry that is null is as good as none.
func (s publicationSpec) eachEntry(argument check.Attribute, entries types.Map, visit func(path.Path, *ir.Member, attr.Value)) {
	root, parse := path.Root(string(argument)), s.speller(argument)
	if !s.given(root, entries) {
		return
	}
	elements := entries.Elements()
	for _, key := range slices.Sorted(maps.Keys(elements)) {
		if elements[key].IsNull() {
			continue
		}
		at := root.AtMapKey(key)
		table, ok := tryString(s.parser, at, types.StringValue(key), parse)
		member, listed := s.Tables[table]
		switch {
		case !ok:
		case !listed && s.whole("tables") && !s.AllTables:
			s.fail(at, fmt.Errorf("%q is not in tables%s; add it there, or remove this entry", key, check.NearTable(table, ir.SortedTables(s.Tables))))
		default:
			visit(at, &member, elements[key])
			s.Tables[table] = member
		}
	}
}
