package check

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func spellBlocks(blocks []Block) []string {
	var spelled []string
	for _, block := range blocks {
		spelled = append(spelled, fmt.Sprintf("%s %s (%s)", block.Route.Table.Name.Name, block.Code, block.Columns))
	}
	return spelled
}

func TestBlocksByIdentityAndListing(t *testing.T) {
	byRegion := ir.Member{Filter: "region = 'eu'", FilterColumns: ir.Names{"region"}}
	onlyID := ir.Member{Columns: ir.Names{"id"}}
	unidentified := []string{"orders unidentified-published-table ()"}
	for _, test := range []struct {
		name     string
		identity ir.Identity
		member   ir.Member
		want     []string
	}{
		{"primary key", defaultIdentity, ir.Member{}, nil},
		{"full", fullIdentity, ir.Member{}, nil},
		{"nothing", noIdentity, ir.Member{}, unidentified},
		{"dropped index", indexIdentity(""), ir.Member{}, unidentified},
		{"nothing hides the filter", noIdentity, byRegion, unidentified},
		{"filter outside the key", defaultIdentity, byRegion, []string{"orders filter-outside-identity (region)"}},
		{"filter inside the index", indexIdentity("by_region"), byRegion, nil},
		{"filter with full", fullIdentity, byRegion, nil},
		{"list covers the key", defaultIdentity, onlyID, nil},
		{"list misses part of the index", indexIdentity("by_region"), onlyID, []string{"orders column-list-outside-identity (region)"}},
		{"list of every column with full", fullIdentity, ir.Member{Columns: ir.Names{"id", "note", "region"}}, []string{"orders column-list-outside-identity ()"}},
		{"filter and list", defaultIdentity, ir.Member{FilterColumns: ir.Names{"id", "note"}, Columns: ir.Names{"note"}},
			[]string{"orders filter-outside-identity (note)", "orders column-list-outside-identity (id)"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			blocks := Blocks(18, tablesOf(keyedTable(orders, test.identity)), publishing("p", members{orders: test.member}))
			wantEqual(t, spellBlocks(blocks), test.want)
		})
	}
}

func TestUnusablePrimaryKeyBlocks(t *testing.T) {
	for name, indexes := range map[string][]ir.Index{
		"missing":    nil,
		"deferrable": {{Primary: true, Unique: true, Valid: true, Key: ir.Names{"id"}}},
		"invalid":    {{Primary: true, Unique: true, Immediate: true, Key: ir.Names{"id"}}},
	} {
		t.Run(name, func(t *testing.T) {
			table := keyedTable(orders, defaultIdentity)
			table.Indexes = indexes
			blocks := Blocks(18, tablesOf(table), publishing("p", members{orders: {}}))
			wantEqual(t, spellBlocks(blocks), []string{"orders unidentified-published-table ()"})
		})
	}
}

func TestBlockedActionsByPublication(t *testing.T) {
	scratch := keyedTable(items, noIdentity)
	scratch.Persistence = ir.Unlogged
	tables := tablesOf(keyedTable(orders, noIdentity), scratch)
	type blocked = map[ir.TableName]ir.Actions
	for _, test := range []struct {
		name        string
		publication *ir.Publication
		want        blocked
	}{
		{"none", nil, nil},
		{"all tables but the unlogged one", &ir.Publication{AllTables: true, Publish: ir.AllActions}, blocked{orders: ir.Update | ir.Delete}},
		{"deletes of the schema", &ir.Publication{Schemas: ir.Names{"public"}, Publish: ir.Delete}, blocked{orders: ir.Delete}},
		{"another schema", &ir.Publication{Schemas: ir.Names{"sales"}, Publish: ir.AllActions}, nil},
		{"inserts and truncates", &ir.Publication{AllTables: true, Publish: ir.Insert | ir.Truncate}, nil},
	} {
		t.Run(test.name, func(t *testing.T) { wantEqual(t, Blocked(Blocks(18, tables, test.publication)), test.want) })
	}
}

func TestGeneratedColumnBlocks(t *testing.T) {
	blocked := []string{"orders generated-column-in-identity (region)"}
	for _, test := range []struct {
		name       string
		major      ir.Major
		identity   ir.Identity
		generation ir.Generation
		published  ir.Generated
		list       ir.Names
		want       []string
	}{
		{"in full", 18, fullIdentity, ir.Stored, ir.GeneratedNone, nil, blocked},
		{"before 18", 17, fullIdentity, ir.Stored, ir.GeneratedNone, nil, nil},
		{"published", 18, fullIdentity, ir.Stored, ir.GeneratedStored, nil, nil},
		{"virtual", 18, fullIdentity, ir.Virtual, ir.GeneratedStored, nil, blocked},
		{"outside the key", 18, defaultIdentity, ir.Stored, ir.GeneratedNone, nil, nil},
		{"in the key", 18, indexIdentity("by_region"), ir.Stored, ir.GeneratedNone, nil, blocked},
		{"in the key and listed", 18, indexIdentity("by_region"), ir.Stored, ir.GeneratedNone, ir.Names{"id", "region"}, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			table := keyedTable(orders, test.identity)
			table.Columns[1].Generation = test.generation
			publication := publishing("p", members{orders: {Columns: test.list}})
			publication.Generated = test.published
			wantEqual(t, spellBlocks(Blocks(test.major, tablesOf(table), publication)), test.want)
		})
	}
}

func TestPartitionIsJudgedByItsOwnIdentityAndThePublishedListing(t *testing.T) {
	root, leaf := keyedTable(events, fullIdentity), keyedTable(eventsLeaf, defaultIdentity)
	root.Kind = ir.KindPartitioned
	leaf.Parent = events
	publication := publishing("p", members{events: {FilterColumns: ir.Names{"region"}}, eventsLeaf: {FilterColumns: ir.Names{"note"}}})
	wantEqual(t, spellBlocks(Blocks(18, tablesOf(root, leaf), publication)), []string{"events_leaf filter-outside-identity (note)"})
	publication.ViaRoot = true
	wantEqual(t, spellBlocks(Blocks(18, tablesOf(root, leaf), publication)), []string{"events_leaf filter-outside-identity (region)"})
}

func TestOnlyWritesThatWentThroughAreNewlyBlocked(t *testing.T) {
	block := func(table ir.TableName, publish ir.Actions) Block {
		return Block{Publication: &ir.Publication{Publish: publish}, Route: ir.Route{Table: &ir.Table{Name: table}}}
	}
	for _, test := range []struct {
		name      string
		before    []Block
		standing  bool
		newBlocks int
	}{
		{"nothing failed", nil, false, 1},
		{"both failed", []Block{block(orders, ir.Update|ir.Delete)}, true, 0},
		{"only updates failed", []Block{block(orders, ir.Update)}, false, 1},
		{"each failed by another publication", []Block{block(orders, ir.Update), block(orders, ir.Delete)}, true, 0},
		{"another table failed", []Block{block(items, ir.AllActions)}, false, 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			after := []Block{block(orders, ir.AllActions)}
			wantEqual(t, Against(test.before, after)[0].Standing, test.standing)
			wantEqual(t, len(NewBlocks(test.before, after)), test.newBlocks)
			wantEqual(t, after[0].Standing, false)
		})
	}
}
