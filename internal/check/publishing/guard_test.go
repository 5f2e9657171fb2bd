package publishing

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/checktest"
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
		{"primary key", checktest.DefaultIdentity, ir.Member{}, nil},
		{"full", checktest.FullIdentity, ir.Member{}, nil},
		{"nothing", checktest.NoIdentity, ir.Member{}, unidentified},
		{"dropped index", checktest.IndexIdentity(""), ir.Member{}, unidentified},
		{"nothing hides the filter", checktest.NoIdentity, byRegion, unidentified},
		{"filter outside the key", checktest.DefaultIdentity, byRegion, []string{"orders filter-outside-identity (region)"}},
		{"filter inside the index", checktest.IndexIdentity("by_region"), byRegion, nil},
		{"filter with full", checktest.FullIdentity, byRegion, nil},
		{"list covers the key", checktest.DefaultIdentity, onlyID, nil},
		{"list misses part of the index", checktest.IndexIdentity("by_region"), onlyID, []string{"orders column-list-outside-identity (region)"}},
		{"list of every column with full", checktest.FullIdentity, ir.Member{Columns: ir.Names{"id", "note", "region"}}, []string{"orders column-list-outside-identity ()"}},
		{"filter and list", checktest.DefaultIdentity, ir.Member{FilterColumns: ir.Names{"id", "note"}, Columns: ir.Names{"note"}},
			[]string{"orders filter-outside-identity (note)", "orders column-list-outside-identity (id)"}},
	} {
		t.Run(test.name, func(t *testing.T) {
			blocks := Blocks(18, checktest.TablesOf(checktest.KeyedTable(checktest.Orders, test.identity)), checktest.Publication("p", checktest.Members{checktest.Orders: test.member}))
			checktest.WantEqual(t, spellBlocks(blocks), test.want)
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
			table := checktest.KeyedTable(checktest.Orders, checktest.DefaultIdentity)
			table.Indexes = indexes
			blocks := Blocks(18, checktest.TablesOf(table), checktest.Publication("p", checktest.Members{checktest.Orders: {}}))
			checktest.WantEqual(t, spellBlocks(blocks), []string{"orders unidentified-published-table ()"})
		})
	}
}

func TestBlockedActionsByPublication(t *testing.T) {
	scratch := checktest.KeyedTable(checktest.Items, checktest.NoIdentity)
	scratch.Persistence = ir.Unlogged
	tables := checktest.TablesOf(checktest.KeyedTable(checktest.Orders, checktest.NoIdentity), scratch)
	type blocked = map[ir.TableName]ir.Actions
	for _, test := range []struct {
		name        string
		publication *ir.Publication
		want        blocked
	}{
		{"none", nil, nil},
		{"all tables but the unlogged one", &ir.Publication{AllTables: true, Publish: ir.AllActions}, blocked{checktest.Orders: ir.Update | ir.Delete}},
		{"deletes of the schema", &ir.Publication{Schemas: ir.Names{"public"}, Publish: ir.Delete}, blocked{checktest.Orders: ir.Delete}},
		{"another schema", &ir.Publication{Schemas: ir.Names{"sales"}, Publish: ir.AllActions}, nil},
		{"inserts and truncates", &ir.Publication{AllTables: true, Publish: ir.Insert | ir.Truncate}, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			checktest.WantEqual(t, BlockedWrites(Blocks(18, tables, test.publication)), test.want)
		})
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
		{"in full", 18, checktest.FullIdentity, ir.Stored, ir.GeneratedNone, nil, blocked},
		{"before 18", 17, checktest.FullIdentity, ir.Stored, ir.GeneratedNone, nil, nil},
		{"published", 18, checktest.FullIdentity, ir.Stored, ir.GeneratedStored, nil, nil},
		{"virtual", 18, checktest.FullIdentity, ir.Virtual, ir.GeneratedStored, nil, blocked},
		{"outside the key", 18, checktest.DefaultIdentity, ir.Stored, ir.GeneratedNone, nil, nil},
		{"in the key", 18, checktest.IndexIdentity("by_region"), ir.Stored, ir.GeneratedNone, nil, blocked},
		{"in the key and listed", 18, checktest.IndexIdentity("by_region"), ir.Stored, ir.GeneratedNone, ir.Names{"id", "region"}, nil},
	} {
		t.Run(test.name, func(t *testing.T) {
			table := checktest.KeyedTable(checktest.Orders, test.identity)
			table.Columns[1].Generation = test.generation
			publication := checktest.Publication("p", checktest.Members{checktest.Orders: {Columns: test.list}})
			publication.Generated = test.published
			checktest.WantEqual(t, spellBlocks(Blocks(test.major, checktest.TablesOf(table), publication)), test.want)
		})
	}
}

func TestPartitionIsJudgedByItsOwnIdentityAndThePublishedListing(t *testing.T) {
	root, leaf := checktest.KeyedTable(checktest.Events, checktest.FullIdentity), checktest.KeyedTable(checktest.EventsLeaf, checktest.DefaultIdentity)
	root.Kind = ir.KindPartitioned
	leaf.Parent = checktest.Events
	publication := checktest.Publication("p", checktest.Members{checktest.Events: {FilterColumns: ir.Names{"region"}}, checktest.EventsLeaf: {FilterColumns: ir.Names{"note"}}})
	checktest.WantEqual(t, spellBlocks(Blocks(18, checktest.TablesOf(root, leaf), publication)), []string{"events_leaf filter-outside-identity (note)"})
	publication.ViaRoot = true
	checktest.WantEqual(t, spellBlocks(Blocks(18, checktest.TablesOf(root, leaf), publication)), []string{"events_leaf filter-outside-identity (region)"})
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
		{"both failed", []Block{block(checktest.Orders, ir.Update|ir.Delete)}, true, 0},
		{"only updates failed", []Block{block(checktest.Orders, ir.Update)}, false, 1},
		{"each failed by another publication", []Block{block(checktest.Orders, ir.Update), block(checktest.Orders, ir.Delete)}, true, 0},
		{"another table failed", []Block{block(checktest.Items, ir.AllActions)}, false, 1},
	} {
		t.Run(test.name, func(t *testing.T) {
			after := []Block{block(checktest.Orders, ir.AllActions)}
			checktest.WantEqual(t, MarkPreexistingBlocks(test.before, after)[0].Preexisting, test.standing)
			checktest.WantEqual(t, len(NewBlocks(test.before, after)), test.newBlocks)
			checktest.WantEqual(t, after[0].Preexisting, false)
		})
	}
}
