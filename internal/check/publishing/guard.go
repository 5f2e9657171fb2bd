package publishing

import (
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
)

// identifiedActions are those that the server publishes only with a replica identity.
const identifiedActions = ir.Update | ir.Delete

// Block is a reason why the server fails writes to a table.
type Block struct {
	Code        check.Code
	Publication *ir.Publication
	Route       ir.Route
	// Columns are at fault: outside the identity, missing from the list, or generated.
	Columns ir.Names
	// Preexisting marks writes that fail before the change too.
	Preexisting bool
}

// Actions are the writes that fail.
func (b Block) Actions() ir.Actions { return b.Publication.Publish & identifiedActions }

// Blocks predicts what the server's own check before each UPDATE and DELETE will say. Each publication blocks on its
// own: no other can cure it.
func Blocks(major ir.Major, tables *ir.Tables, publications ...*ir.Publication) []Block {
	var blocks []Block
	for _, publication := range publications {
		if publication == nil || publication.Publish&identifiedActions == 0 {
			continue
		}
		for _, route := range publication.Routes(tables) {
			full := route.Table.Identity.Mode == ir.IdentityFull
			blocks = append(blocks, blocksOfRoute(major, publication, route, full, route.Table.IdentityKey())...)
		}
	}
	return blocks
}

// BlocksUnder predicts the blocks on one table if it had the mode. It judges a partitioned table as a new partition of it.
func BlocksUnder(mode ir.IdentityMode, facts *ir.Facts, table *ir.Table) []Block {
	changed := *table
	changed.Identity = ir.Identity{Mode: mode}
	var blocks []Block
	for _, publication := range facts.Others.Get() {
		if route, published := publication.RouteOf(facts.Tables, table); published && publication.Publish&identifiedActions != 0 {
			blocks = append(blocks, blocksOfRoute(facts.Server.Major, publication, route, mode == ir.IdentityFull, changed.IdentityKey())...)
		}
	}
	return blocks
}

// blocksOfRoute tests one route against an identity: FULL, or the columns of a key.
func blocksOfRoute(major ir.Major, publication *ir.Publication, route ir.Route, full bool, key ir.Names) []Block {
	var blocks []Block
	block := func(code check.Code, columns ir.Names) {
		blocks = append(blocks, Block{Code: code, Publication: publication, Route: route, Columns: columns})
	}
	if !full && len(key) == 0 {
		block(check.UnidentifiedTable, nil)
		return blocks
	}

	list := route.Member.Columns
	if outside := route.Member.FilterColumns.Without(key); !full && len(outside) > 0 {
		block(check.FilterOutsideIdentity, outside)
	}
	// FULL fails with any list, even one that names every column.
	if missing := key.Without(list); len(list) > 0 && (full || len(missing) > 0) {
		block(check.ColumnListOutsideIdentity, missing)
	}

	// For a key, a column list overrides the option, and has been judged above.
	if major.Has(ir.GeneratedColumns) && (full || len(list) == 0) {
		var unpublished []ir.Name
		for _, column := range route.Table.Columns {
			held := full || key.Has(column.Name)
			if held && (column.Generation == ir.Virtual || column.Generation == ir.Stored && publication.Generated != ir.GeneratedStored) {
				unpublished = append(unpublished, column.Name)
			}
		}
		if len(unpublished) > 0 {
			block(check.GeneratedColumnInIdentity, ir.NewNames(unpublished...))
		}
	}
	return blocks
}

// BlockedWrites gives, for each table, the operations that fail on it.
func BlockedWrites(blocks []Block) map[ir.TableName]ir.Actions {
	blocked := map[ir.TableName]ir.Actions{}
	for _, block := range blocks {
		blocked[block.Route.Table.Name] |= block.Actions()
	}
	return blocked
}

// MarkPreexistingBlocks returns the blocks after a change, with Preexisting set on those whose writes failed before it too.
func MarkPreexistingBlocks(before, after []Block) []Block {
	blocked, marked := BlockedWrites(before), slices.Clone(after)
	for i, block := range marked {
		marked[i].Preexisting = block.Actions()&^blocked[block.Route.Table.Name] == 0
	}
	return marked
}

// NewBlocks returns the blocks that stop a write which went through before.
func NewBlocks(before, after []Block) []Block {
	return slices.DeleteFunc(MarkPreexistingBlocks(before, after), func(b Block) bool { return b.Preexisting })
}
