package comparison

import (
	"context"
	"fmt"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// published is what the subscription's publications send.
type published struct {
	ir.Sent
	// filters holds those of each table that has one in every publication.
	filters map[ir.TableName][]ir.Expression
}

// pairTables gives a result for each table that is asked for, and a pair for each whose rows can be compared.
func (l *link) pairTables(ctx context.Context) ([]*Result, []*pair, error) {
	var sent published
	err := together(ctx, l.publisher.connectScanner, l.subscriber.connectScanner,
		func(ctx context.Context) (err error) {
			sent, err = l.readPublished(ctx)
			if err != nil {
				return err
			}
			return l.publisher.readTables(ctx, l.amongRequested(ir.SortedTables(sent.Sources)))
		},
		func(ctx context.Context) error {
			return l.subscriber.readTables(ctx, l.amongRequested(ir.SortedTables(l.status.Copied)))
		})
	if err != nil {
		return nil, nil, err
	}
	names, err := l.chooseTables(sent)
	if err != nil {
		return nil, nil, err
	}

	var results []*Result
	var pairs []*pair
	for _, name := range names {
		result := &Result{Table: name, Skipped: l.whySkipped(name)}
		results = append(results, result)
		if result.Skipped != "" {
			continue
		}
		p, err := l.newPair(result, sent.Tables[name], sent.filters[name])
		if err != nil {
			return nil, nil, err
		}
		pairs = append(pairs, p)
	}
	l.progress.total = len(pairs)
	return results, pairs, l.checkAccess(pairs)
}

// connectScanner logs in ahead of need, alongside other work.
func (s *side) connectScanner(ctx context.Context) error {
	_, err := s.scanner.Major(ctx, s.database)
	return s.blame(err)
}

func (l *link) amongRequested(tables []ir.TableName) []ir.TableName {
	if len(l.Tables) == 0 {
		return tables
	}
	return slices.DeleteFunc(tables, func(table ir.TableName) bool { return !slices.Contains(l.Tables, table) })
}

func (l *link) chooseTables(sent published) ([]ir.TableName, error) {
	known := maps.Clone(l.status.Copied)
	for name, covered := range sent.Covered {
		known[name] = true
		// Its rows arrive in its root.
		if covered {
			delete(known, name)
		}
	}
	all := ir.SortedTables(known)
	for _, name := range l.Tables {
		if _, exists := known[name]; !exists {
			return nil, fmt.Errorf("tables names %s, which the subscription neither has nor is sent%s. "+
				"Correct the name; a partitioned table goes by its root with publish_via_partition_root, and otherwise by its partitions",
				name, check.NearTable(name, all))
		}
	}
	return l.amongRequested(all), nil
}

func (l *link) whySkipped(table ir.TableName) Status {
	switch {
	case l.subscriber.shapes[table] == nil:
		return NotSubscribed
	case l.publisher.shapes[table] == nil:
		return NotPublished
	case !l.status.Copied[table]:
		return NotCopied
	}
	return ""
}

func (l *link) readPublished(ctx context.Context) (published, error) {
	publications, slots := catalog.Publications{}, catalog.Slots{}
	var server ir.Server
	err := l.publisher.read(ctx, func(major ir.Major) []pg.Statement {
		return append(catalog.ReadPublications(major, publications, catalog.WithFilterText, l.live.Publications...),
			catalog.ReadSlots(major, slots, l.live.Slot), catalog.ReadServer(major, &server))
	})
	if err != nil {
		return published{}, err
	}
	if slot := slots[l.live.Slot]; slot == nil || slot.Database != server.Database {
		return published{}, l.wrongPublisher(fmt.Sprintf("its database %q has no slot %s", server.Database, l.live.Slot))
	}

	scope := catalog.Scope{AllColumns: true}
	for _, name := range l.live.Publications {
		p := publications[name]
		if p == nil {
			return published{}, fmt.Errorf("%s has no publication %q; create it, or take it out of the subscription", l.publisher.title, name)
		}
		scope.Tables = append(scope.Tables, ir.SortedTables(p.Tables)...)
		scope.Schemas = append(scope.Schemas, p.Schemas...)
		scope.AllTables = scope.AllTables || p.AllTables
	}
	var tables *ir.Tables
	err = l.publisher.read(ctx, func(major ir.Major) []pg.Statement {
		return []pg.Statement{catalog.ReadTables(major, scope, &tables)}
	})
	if err != nil {
		return published{}, err
	}
	return published{Sent: ir.NewSent(publications.Sorted(), tables), filters: filtersOf(publications.Sorted(), tables)}, nil
}

func filtersOf(publications []*ir.Publication, tables *ir.Tables) map[ir.TableName][]ir.Expression {
	filters := map[ir.TableName][]ir.Expression{}
	for _, p := range publications {
		for _, route := range p.Published(tables) {
			filters[route.As.Name] = append(filters[route.As.Name], p.SentFilter(route))
		}
	}
	maps.DeleteFunc(filters, func(_ ir.TableName, each []ir.Expression) bool { return slices.Contains(each, "") })
	return filters
}

// readTables leaves in shapes only the named tables, which link to their partitions.
func (s *side) readTables(ctx context.Context, names []ir.TableName) error {
	var tables *ir.Tables
	withKin := catalog.Shapes{}
	err := s.read(ctx, func(major ir.Major) []pg.Statement {
		return append(catalog.ReadShapes(major, names, &tables, withKin), catalog.ReadServer(major, &s.server), catalog.ReadHashing(&s.hashing, &s.zone))
	})
	if err != nil {
		return err
	}
	for _, name := range names {
		if shape := withKin[name]; shape != nil {
			s.shapes[name] = shape
		}
	}
	return s.read(ctx, func(ir.Major) []pg.Statement {
		return []pg.Statement{catalog.ReadScanAccess(slices.Collect(maps.Values(s.shapes)), s.access), pg.ReadCodeOwners(names, s.codeOwners)}
	})
}
