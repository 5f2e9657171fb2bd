package reconcile

import (
	"context"
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// LiveIdentity is a table's identity as the server has it.
type LiveIdentity struct {
	Table    ir.TableName
	Identity ir.Identity
	// Differing holds the partitions whose identity is not the table's.
	Differing []ir.TableName
}

func liveIdentity(tables *ir.Tables, table *ir.Table) *LiveIdentity {
	differing := diff.Differing(tables, ir.ReplicaIdentity{Table: table.Name, Identity: table.Identity, Partitions: true})
	return &LiveIdentity{table.Name, table.Identity, slices.DeleteFunc(differing, func(name ir.TableName) bool { return name == table.Name })}
}

// ReadIdentity reads a table's identity, which is nil if the table or its database is gone.
func (c *Client) ReadIdentity(ctx context.Context, database ir.Name, name ir.TableName) (*LiveIdentity, error) {
	var live *LiveIdentity
	err := c.cluster.Read(ctx, string(database), func(tx *pg.Tx) error {
		var tables *ir.Tables
		if err := tx.Run(ctx, catalog.ReadTables(major(tx), catalog.Scope{Tables: []ir.TableName{name}}, &tables)); err != nil {
			return err
		}
		if table := tables.Get(name); table != nil && table.IsTable() {
			live = liveIdentity(tables, table)
		}
		return nil
	})
	if isNoDatabase(err) {
		err = nil
	}
	return live, err
}

// ListIdentities finds the identities that are not the default. A table whose partitions all agree stands for them.
func (c *Client) ListIdentities(ctx context.Context, database ir.Name) ([]*LiveIdentity, error) {
	var names []ir.TableName
	var tables *ir.Tables
	if err := c.cluster.Read(ctx, string(database), func(tx *pg.Tx) error {
		if err := tx.Run(ctx, catalog.ReadIdentityTables(&names)); err != nil {
			return err
		}
		return tx.Run(ctx, catalog.ReadTables(major(tx), catalog.Scope{Tables: names}, &tables))
	}); err != nil {
		return nil, err
	}

	found := map[ir.TableName]*LiveIdentity{}
	for _, name := range names {
		if table := tables.Get(name); table != nil {
			found[name] = liveIdentity(tables, table)
		}
	}
	var identities []*LiveIdentity
	for _, name := range ir.SortedTables(found) {
		covers := func(ancestor ir.TableName) bool { return found[ancestor] != nil && len(found[ancestor].Differing) == 0 }
		if !slices.ContainsFunc(tables.Lineage(tables.Get(name))[1:], covers) {
			identities = append(identities, found[name])
		}
	}
	return identities, nil
}

// FindTable returns an error, with the near match, unless the table exists.
func (c *Client) FindTable(ctx context.Context, database ir.Name, name ir.TableName) error {
	var all []ir.TableName
	err := c.cluster.Read(ctx, string(database), func(tx *pg.Tx) error { return tx.Run(ctx, catalog.ReadTableNames(&all)) })
	if err == nil && !slices.Contains(all, name) {
		return fmt.Errorf("that table does not exist in database %q%s", database, check.NearTable(name, all))
	}
	return err
}
