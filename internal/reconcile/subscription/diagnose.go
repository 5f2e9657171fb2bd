package subscription

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// diagnose says why a subscription is not replicating, from the findings so far and a look at where it stands. first is
// where the watch began. A read that fails here only makes the answer less sharp.
func (p *proposal) diagnose(ctx context.Context, first ir.Status, health linkcheck.Health, rolledBack []ir.TableName) []check.Finding {
	d := subscribing.Diagnosis{Health: health, First: first, Checks: slices.Clone(p.findings), Asked: p.Reach.Asked(), RolledBack: rolledBack}
	d.Filled, _ = readFilled(ctx, p.client, p.Database, health.Now.Uncopied())
	if health.Running() || p.publisher == nil || p.publisher.FormerSlot == nil || p.publisher.FormerSlot.Lost() {
		return d.Findings()
	}

	peek, err := newPeek(ctx, p.client, p.Database, p.live)
	if err == nil {
		err = p.source().peek(ctx, func(major ir.Major) pg.Statement { return peek.ReadNext(major, &d.Next) })
	}
	if slot := p.publisher.FormerSlot; reconcile.IsSlotActive(err) && slot.PID != 0 && first.Worker == 0 && health.Now.Worker == 0 {
		d.Checks = append(d.Checks, linkcheck.SlotHeldByAnother(slot))
	}
	if len(p.live.Publications.Without(p.publisher.Publications)) == 0 {
		d.Checks = append(d.Checks, olderThanPublication(p.live.Slot, err)...)
	}
	// Unless it is known what has been applied, a key that is there may have come from that very transaction.
	if peek.Applied != "" {
		d.Duplicates = p.findDuplicates(ctx, d.Next)
	} else {
		d.Next, d.BlindRole = ir.Transaction{}, p.blindRole()
	}
	return d.Findings()
}

// blindRole is for an origin that could not be read. A superuser finds none only before a worker has first connected.
func (p *proposal) blindRole() ir.Name {
	if p.facts.Server.Superuser {
		return ""
	}
	return p.facts.Server.Role
}

// findDuplicates asks the subscriber for the keys that a transaction inserts.
func (p *proposal) findDuplicates(ctx context.Context, next ir.Transaction) map[ir.TableName]ir.Name {
	duplicates := map[ir.TableName]ir.Name{}
	// As in diagnose, a failure only makes the answer less sharp.
	_ = p.client.Read(ctx, p.Database, func(tx *pg.Tx) error {
		var tables *ir.Tables
		shapes := catalog.Shapes{}
		if len(next.Inserts) == 0 {
			return nil
		}
		if err := tx.Run(ctx, catalog.ReadShapes(reconcile.Major(tx), ir.SortedTables(next.Inserts), &tables, shapes)...); err != nil {
			return err
		}
		var statements []pg.Statement
		for name, rows := range next.Inserts {
			table := shapes[name]
			if table == nil {
				continue
			}
			for _, index := range table.Indexes {
				keyed := slices.DeleteFunc(slices.Clone(rows), func(row ir.Row) bool { return !row.Has(index.Key) })
				if index.Unique && !index.Partial && !index.Expressions && len(keyed) > 0 {
					statements = append(statements, catalog.ReadKeyTaken(table, index.Key, keyed, func() { duplicates[name] = index.Name }))
				}
			}
		}
		return tx.Run(ctx, statements...)
	})
	return duplicates
}

// diagnoseNow is diagnose, with the link's own findings, after a wait that has failed and may have used up its time.
func diagnoseNow(ctx context.Context, from source, database, name ir.Name, first ir.Status) []check.Finding {
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	p, err := examine(ctx, from, database, name)
	if err != nil || p.live == nil {
		return nil
	}
	health, err := p.watch(ctx, name, p.status, func(linkcheck.Health) bool { return true })
	if err != nil {
		return nil
	}
	return append(p.diagnose(ctx, first, health, nil), p.findings...)
}

// examine checks the link of a subscription as it is. Its live is nil if there is none.
func examine(ctx context.Context, from source, database, name ir.Name) (*proposal, error) {
	s, err := readSnapshot(ctx, from.client, database, name)
	if err != nil || s.live == nil {
		return &proposal{snapshot: s}, err
	}
	asItIs := *s.live
	if len(from.connection) > 0 {
		asItIs.Connection = from.connection
	}
	p := &proposal{Change: Change{Database: database, Desired: &asItIs, Prior: s.live, Reach: from.Reach}, snapshot: s, client: from.client, planning: true, describing: true}
	if s.held() {
		return p, nil
	}
	if err := p.resolveServer(ctx); err != nil {
		return p, err
	}
	return p, p.checkLink(ctx)
}

// watchChurn returns a function that names the tables in which inserts have been rolled back since.
func (p *proposal) watchChurn(ctx context.Context) func() []ir.TableName {
	read := func() map[ir.TableName]catalog.Churn {
		churn := map[ir.TableName]catalog.Churn{}
		_ = p.client.ReadOne(ctx, p.Database, func(ir.Major) pg.Statement { return catalog.ReadChurn(p.live.Name, churn) }) // As in diagnose.
		return churn
	}
	before := read()
	return func() []ir.TableName {
		now := read()
		return slices.DeleteFunc(ir.SortedTables(now), func(table ir.TableName) bool {
			was, known := before[table]
			return !known || now[table].Inserted == was.Inserted || now[table].Live != was.Live
		})
	}
}
