package reconcile

import (
	"context"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

// ReadPublication reads a publication, which is nil if it or its database is gone. It returns the records brought up
// to date: one keeps its Written text as long as the server's filter means the same.
func (c *Client) ReadPublication(ctx context.Context, database, name ir.Name, records FilterRecords) (*ir.Publication, FilterRecords, error) {
	var live *ir.Publication
	var current FilterRecords
	err := c.cluster.Read(ctx, string(database), func(tx *pg.Tx) (err error) {
		if live, err = readPublication(ctx, tx, name); err == nil && live != nil {
			current, err = refreshRecords(ctx, tx, live, records)
		}
		return err
	})
	if isNoDatabase(err) {
		return nil, nil, nil
	}
	return live, current, err
}

func readPublication(ctx context.Context, tx *pg.Tx, name ir.Name) (*ir.Publication, error) {
	found := catalog.Publications{}
	err := tx.Run(ctx, catalog.ReadPublications(major(tx), found, name)...)
	return found[name], err
}

func refreshRecords(ctx context.Context, tx *pg.Tx, live *ir.Publication, records FilterRecords) (FilterRecords, error) {
	current := FilterRecords{}
	var changed []ir.TableName
	for table, member := range live.Tables {
		switch record, known := records[table]; {
		case member.Filter == "":
		case record.Stored == member.Filter:
			current[table] = record
		default:
			if current[table] = (FilterRecord{member.Filter, member.Filter}); known {
				changed = append(changed, table)
			}
		}
	}
	if len(changed) == 0 {
		return current, nil
	}

	var tables *ir.Tables
	if err := tx.Run(ctx, catalog.ReadTables(major(tx), catalog.Scope{Tables: changed, Detailed: changed}, &tables)); err != nil {
		return nil, err
	}
	// After a retype the server's former text, with its casts, may mean the same where the user's no longer does.
	var questions []*catalog.Question
	for _, name := range changed {
		for _, filter := range []ir.Expression{records[name].Written, records[name].Stored} {
			if table := tables.Get(name); table != nil && filter != "" {
				questions = append(questions, &catalog.Question{Table: table, Filter: filter, Live: live.Tables[name]})
			}
		}
	}
	err := catalog.AskAboutFilters(ctx, tx, questions)
	for _, q := range questions {
		if q.Same {
			current[q.Table.Name] = FilterRecord{records[q.Table.Name].Written, q.Live.Filter}
		}
	}
	return current, err
}

// ListPublications reads every publication of a database, in order.
func (c *Client) ListPublications(ctx context.Context, database ir.Name) ([]*ir.Publication, error) {
	var found catalog.Publications
	err := c.cluster.Read(ctx, string(database), func(tx *pg.Tx) error {
		found = catalog.Publications{}
		return tx.Run(ctx, catalog.ReadAllPublications(major(tx), found)...)
	})
	return found.Sorted(), err
}

// PublicationNames names every publication of a database.
func (c *Client) PublicationNames(ctx context.Context, database ir.Name) (names ir.Names, err error) {
	err = c.cluster.Read(ctx, string(database), func(tx *pg.Tx) error { return tx.Run(ctx, catalog.ReadPublicationNames(&names)) })
	return names, err
}

// Description is a publication with what follows from it.
type Description struct {
	*ir.Publication
	SQL       string
	Consumers []ir.Consumer
	Published []PublishedTable
}

// PublishedTable is a table as consumers see it.
type PublishedTable struct {
	Name          ir.TableName
	Columns       []ir.Name
	Filter        ir.Expression
	FilterColumns ir.Names
	Identity      ir.IdentityMode
	// Writable is false if any publication blocks writes to the table or to a partition of it.
	Writable bool
}

// DescribePublication reads a publication and expands it.
func (c *Client) DescribePublication(ctx context.Context, database, name ir.Name) (description Description, err error) {
	err = c.cluster.Read(ctx, string(database), func(tx *pg.Tx) error {
		live, err := readPublication(ctx, tx, name)
		if err != nil {
			return err
		}
		if live == nil {
			var names ir.Names
			if err := tx.Run(ctx, catalog.ReadPublicationNames(&names)); err != nil {
				return err
			}
			return NotFound(database, name, names)
		}

		var facts ir.Facts
		scope, all := catalog.ScopeOf(live), catalog.Publications{}
		scope.AllColumns = true
		if err := tx.Run(ctx, catalog.ReadTables(major(tx), scope, &facts.Tables), catalog.ReadConsumers(&facts.Consumers)); err != nil {
			return err
		}
		if err := tx.Run(ctx, catalog.ReadPublicationsOver(major(tx), all, facts.Tables.Names(), false)...); err != nil {
			return err
		}
		description = Description{
			Publication: live, SQL: sqlgen.Script(diff.Publication(nil, live)), Consumers: ir.Readers(facts.Consumers, name),
			Published: published(live, facts.Tables, check.Blocked(check.Blocks(major(tx), facts.Tables, all.Sorted()...))),
		}
		return nil
	})
	return description, err
}

func published(p *ir.Publication, tables *ir.Tables, blocked map[ir.TableName]ir.Actions) []PublishedTable {
	unwritable := map[ir.TableName]bool{}
	for _, route := range p.Routes(tables) {
		unwritable[route.As.Name] = unwritable[route.As.Name] || blocked[route.Table.Name] != 0
	}
	var list []PublishedTable
	for _, route := range p.Published(tables) {
		table := PublishedTable{
			Name: route.As.Name, Columns: p.SentColumns(route), Filter: p.SentFilter(route),
			Identity: route.As.Identity.Mode, Writable: !unwritable[route.As.Name],
		}
		if table.Filter != "" {
			table.FilterColumns = route.Member.FilterColumns
		}
		list = append(list, table)
	}
	return list
}
