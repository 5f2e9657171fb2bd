package comparison

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// pairTables gives a result for each table that is asked for, and a pair for each whose rows can be compared.
func (c *comparer) pairTables(ctx context.Context) ([]*Result, []*tablePair, error) {
	sent, err := c.readCatalogs(ctx, nil)
	if err != nil {
		return nil, nil, err
	}
	if err := c.findLeftPartitions(ctx, sent); err != nil {
		return nil, nil, err
	}
	names, err := c.chooseTables(sent)
	if err != nil {
		return nil, nil, err
	}

	var results []*Result
	var pairs []*tablePair
	for _, name := range names {
		result := cmp.Or(c.uncarried[name], &Result{Table: name, Skipped: c.whySkipped(name)})
		results = append(results, result)
		if result.Skipped != "" {
			continue
		}
		p, err := c.newPair(result, sent.Tables[name], sent.Sources[name].Filters)
		if err != nil {
			return nil, nil, err
		}
		pairs = append(pairs, p)
	}
	return results, pairs, c.checkAccess(pairs)
}

// readCatalogs reads both sides at once, and meanwhile logs in the connections that will hold the snapshots. It reads
// the stream's tables, and the further ones.
func (c *comparer) readCatalogs(ctx context.Context, further []ir.TableName) (ir.Sent, error) {
	var sent ir.Sent
	group, ctx := errgroup.WithContext(ctx)
	group.Go(func() error { return c.publisher.connectScanner(ctx) })
	group.Go(func() error { return c.subscriber.connectScanner(ctx) })
	group.Go(func() (err error) {
		sent, err = c.readSent(ctx)
		if err != nil {
			return err
		}
		return c.publisher.readTables(ctx, append(c.amongRequested(ir.SortedTables(sent.Sources)), further...))
	})
	group.Go(func() error {
		return c.subscriber.readTables(ctx, append(c.amongRequested(ir.SortedTables(c.status.Copied)), further...))
	})
	err := group.Wait()
	return sent, err
}

func (s *side) connectScanner(ctx context.Context) error {
	_, err := s.scanner.Cluster.Major(ctx, string(s.Name))
	return s.WithTitle(err)
}

func (c *comparer) amongRequested(tables []ir.TableName) []ir.TableName {
	if len(c.Tables) == 0 {
		return tables
	}
	return slices.DeleteFunc(tables, func(table ir.TableName) bool { return !slices.Contains(c.Tables, table) })
}

func (c *comparer) chooseTables(sent ir.Sent) ([]ir.TableName, error) {
	known := maps.Clone(c.status.Copied)
	for name, covered := range sent.Covered {
		known[name] = true
		// The rows of a covered partition arrive in its root table.
		if covered {
			delete(known, name)
		}
	}
	for name := range c.uncarried {
		known[name] = true
	}
	all := ir.SortedTables(known)
	for _, name := range c.Tables {
		if _, exists := known[name]; !exists {
			return nil, fmt.Errorf("tables names %s, which the subscription neither has nor is sent%s. "+
				"Correct the name; a partitioned table goes by its root with publish_via_partition_root, and otherwise by its partitions",
				name, check.NearTable(name, all))
		}
	}
	return c.amongRequested(all), nil
}

func (c *comparer) whySkipped(table ir.TableName) Status {
	switch {
	case c.subscriber.shapes[table] == nil:
		return NotSubscribed
	case c.publisher.shapes[table] == nil:
		return NotPublished
	case !c.status.Copied[table]:
		return NotCopied
	}
	return ""
}

// readSent fails if the publisher lacks the slot or a publication.
func (c *comparer) readSent(ctx context.Context) (sent ir.Sent, err error) {
	subscription := c.stream.Subscription
	publications, slots := catalog.Publications{}, catalog.Slots{}
	var server ir.Server
	err = c.publisher.Read(ctx, func(major ir.Major) []pg.Statement {
		return append(catalog.ReadPublications(major, publications, catalog.WithFilterText, subscription.Publications...),
			catalog.ReadSlots(major, slots, subscription.Slot), catalog.ReadServer(major, &server))
	})
	if err != nil {
		return sent, err
	}
	if slot := slots[subscription.Slot]; slot == nil || slot.Database != server.Database {
		return sent, c.wrongPublisher(fmt.Sprintf("its database %q has no slot %s", server.Database, subscription.Slot))
	}

	for _, name := range subscription.Publications {
		if publications[name] == nil {
			return sent, fmt.Errorf("%s has no publication %q; create it, or take it out of the subscription", c.publisher.Title, name)
		}
	}
	err = c.publisher.ReadTx(ctx, func(tx *pg.Tx) (err error) {
		sent, err = stream.ReadSent(ctx, tx, publications.Sorted())
		return err
	})
	return sent, err
}

// readTables reads the tables' definitions, sizes and rights. Only the named tables go into shapes, and each links to its partitions.
func (s *side) readTables(ctx context.Context, names []ir.TableName) error {
	var tables *ir.Tables
	withRelatives := catalog.Shapes{}
	err := s.Read(ctx, func(major ir.Major) []pg.Statement {
		return append(catalog.ReadShapes(major, names, &tables, withRelatives), catalog.ReadServer(major, &s.server), catalog.ReadHashing(&s.hashing, &s.zone))
	})
	if err != nil {
		return err
	}
	for _, name := range names {
		if shape := withRelatives[name]; shape != nil {
			s.shapes[name] = shape
		}
	}
	return s.Read(ctx, func(ir.Major) []pg.Statement {
		return []pg.Statement{catalog.ReadScanAccess(slices.Collect(maps.Values(s.shapes)), s.access), pg.ReadCodeOwners(names, s.codeOwners)}
	})
}
