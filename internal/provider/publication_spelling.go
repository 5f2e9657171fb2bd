package provider

import (
	"cmp"
	"slices"

	"github.com/hashicorp/terraform-plugin-framework/attr"
	"github.com/hashicorp/terraform-plugin-framework/types"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile"
)

// newDefinition writes a publication as a model, spelling its tables as keys does and otherwise in full.
func newDefinition(database ir.Name, p *ir.Publication, keys mapKeys) definitionModel {
	var tables []attr.Value
	filters, lists := map[string]attr.Value{}, map[string]attr.Value{}
	for _, table := range ir.SortedTables(p.Tables) {
		member, spelling := p.Tables[table], cmp.Or(keys[check.AtTables][table], table.String())
		tables = append(tables, text(spelling))
		if member.Filter != "" {
			filters[cmp.Or(keys[check.AtRowFilters][table], spelling)] = text(member.Filter)
		}
		if len(member.Columns) > 0 {
			lists[cmp.Or(keys[check.AtColumnLists][table], spelling)] = newStringSet(member.Columns...)
		}
	}
	return definitionModel{
		ID: objectID(text(database), p.Name), Name: text(p.Name), Database: text(database),
		AllTables: types.BoolValue(p.AllTables), Tables: types.ListValueMust(types.StringType, tables), Schemas: newStringSet(p.Schemas...),
		RowFilters: types.MapValueMust(types.StringType, filters), ColumnLists: types.MapValueMust(stringsType, lists),
		Publish: newStringSet(p.Publish.Strings()...), ViaRoot: types.BoolValue(p.ViaRoot), Generated: text(p.Generated),
		Owner: text(p.Owner), Comment: text(p.Comment),
	}
}

// newPublicationModel is the state of a publication that no configuration has spelled yet.
func newPublicationModel(database ir.Name, p *ir.Publication) publicationModel {
	return publicationModel{newDefinition(database, p, nil), types.BoolValue(false), newStringSet[string](), noTimeouts()}
}

// refresh brings the state up to the server's publication. Whatever still means the same keeps its spelling.
func (m publicationModel) refresh(was publicationSpec, live *ir.Publication, records reconcile.FilterRecords) publicationModel {
	now := m
	now.definitionModel = newDefinition(ir.Name(m.Database.ValueString()), live, was.keys)
	unchanged := func(table ir.TableName) bool { return records[table].Written == was.Tables[table].Filter }

	filters, spelled := now.RowFilters.Elements(), m.RowFilters.Elements()
	for table, key := range was.keys[check.AtRowFilters] {
		if _, filtered := filters[key]; filtered && unchanged(table) {
			filters[key] = spelled[key]
		}
	}
	now.RowFilters = types.MapValueMust(types.StringType, filters)
	now.keepSpelling(m, publicationSpec{Publication: live, parser: quietParser()}, was, unchanged)
	return now
}

// keepSpelling gives each argument its prior value where that means the same. Terraform takes an argument wholly from
// the prior state or wholly from the configuration, so one real change respells the rest of that argument.
func (m *publicationModel) keepSpelling(prior publicationModel, is, was publicationSpec, sameFilter func(ir.TableName) bool) {
	known := func(name string, before attr.Value) bool {
		return !before.IsNull() && is.whole(name) && was.whole(name)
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
	if known("publish", prior.Publish) && is.Publish == was.Publish {
		m.Publish = prior.Publish
	}
	if known("publish_generated_columns", prior.Generated) && is.Generated == was.Generated {
		m.Generated = prior.Generated
	}
}
