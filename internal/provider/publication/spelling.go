package publication

import (
	"cmp"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/provider/base"
	"terraform-provider-postgresql/internal/reconcile/publication"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// newDefinition writes a publication as a model, spelling its tables as keys does and otherwise in full.
func newDefinition(p *ir.Publication, keys base.MapKeys) definitionModel {
	var tables, except []attr.Value
	for _, table := range ir.SortedTables(p.Except) {
		except = append(except, base.Text(cmp.Or(keys[check.AtExceptTables][table], table.String())))
	}
	filters, lists := map[string]attr.Value{}, map[string]attr.Value{}
	for _, table := range ir.SortedTables(p.Tables) {
		member, spelling := p.Tables[table], cmp.Or(keys[check.AtTables][table], table.String())
		tables = append(tables, base.Text(spelling))
		if member.Filter != "" {
			filters[cmp.Or(keys[check.AtRowFilters][table], spelling)] = base.Text(member.Filter)
		}
		if len(member.Columns) > 0 {
			lists[cmp.Or(keys[check.AtColumnLists][table], spelling)] = base.NewStringSet(member.Columns...)
		}
	}
	definition := definitionModel{
		Name: base.Text(p.Name), AllTables: types.BoolValue(p.AllTables), Except: types.ListValueMust(types.StringType, except), AllSequences: types.BoolValue(p.AllSequences),
		Tables: types.ListValueMust(types.StringType, tables), Schemas: base.NewStringSet(p.Schemas...),
		RowFilters: types.MapValueMust(types.StringType, filters), ColumnLists: types.MapValueMust(base.StringSetType, lists),
		Owner: base.Text(p.Owner), Comment: base.Text(p.Comment),
	}
	definition.options().Refresh(p.Options())
	return definition
}

// newModel is the state of a publication that no configuration has spelled yet.
func newModel(database ir.Name, p *ir.Publication) *model {
	definition := newDefinition(p, nil)
	return &model{base.NewCommon(database, p.Name), definition, newFormerNames(definition), newSharing(false, nil), types.BoolValue(false)}
}

// refresh brings the state up to the server's publication. Whatever still means the same keeps its spelling.
func (m *model) refresh(was parsedModel, live *ir.Publication, records publication.FilterRecords) {
	prior := *m
	m.definitionModel, m.SwapInPlace = newDefinition(live, was.keys), types.BoolValue(m.SwapInPlace.ValueBool())
	m.formerNames = newFormerNames(m.definitionModel)
	m.keepFormerSpelling(&prior)
	unchanged := func(table ir.TableName) bool { return records[table].Written == was.Tables[table].Filter }

	filters, spelled := m.RowFilters.Elements(), prior.RowFilters.Elements()
	for table, key := range was.keys[check.AtRowFilters] {
		if _, filtered := filters[key]; filtered && unchanged(table) {
			filters[key] = spelled[key]
		}
	}
	m.RowFilters = types.MapValueMust(types.StringType, filters)
	m.keepSpelling(&prior, parsedModel{Publication: live, parser: base.StateParser()}, was, unchanged)
}

// keepSpelling gives each argument its prior value where that means the same. Terraform takes an argument wholly from
// the prior state or wholly from the configuration, so one real change respells the rest of that argument.
func (m *model) keepSpelling(prior *model, is, was parsedModel, sameFilter func(ir.TableName) bool) {
	known := func(name string, before attr.Value) bool {
		return !before.IsNull() && is.parser.KnownAndValid(name) && was.parser.KnownAndValid(name)
	}
	everyTable := func(same func(table ir.TableName, is, was ir.Member) bool) bool {
		for _, tables := range []map[ir.TableName]ir.Member{is.Tables, was.Tables} {
			for table := range tables {
				if !same(table, is.Tables[table], was.Tables[table]) {
					return false
				}
			}
		}
		return true
	}

	if known("tables", prior.Tables) && slices.Equal(ir.SortedTables(is.Tables), ir.SortedTables(was.Tables)) {
		m.Tables = prior.Tables
	}
	if known("except_tables", prior.Except) && maps.Equal(is.Except, was.Except) {
		m.Except = prior.Except
	}
	if known("row_filters", prior.RowFilters) && everyTable(func(table ir.TableName, is, was ir.Member) bool {
		return is.Filter == "" && was.Filter == "" || is.Filter != "" && was.Filter != "" && sameFilter(table)
	}) {
		m.RowFilters = prior.RowFilters
	}
	if known("column_lists", prior.ColumnLists) && everyTable(func(_ ir.TableName, is, was ir.Member) bool {
		return slices.Equal(is.Columns, was.Columns)
	}) {
		m.ColumnLists = prior.ColumnLists
	}
	m.options().KeepSpelling(prior.options())
}
