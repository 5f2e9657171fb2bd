package replicaidentity

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/publishing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// Planned is what a create or a change would do.
type Planned struct {
	reconcile.Plan
	// Restores is set when another resource of the run resets tables of this one, which must then be applied again.
	Restores bool
	// TakesPart is set when a policy of the run would override this resource, unless that is applied too.
	TakesPart bool
}

func planned(c *reconcile.Client) *reconcile.RunMap[ir.TableName, ir.ReplicaIdentity] {
	return reconcile.RunMapOf[ir.TableName, ir.ReplicaIdentity](c)
}

type appliedBefore bool

// inState tells the planned identities that have been applied before from those that are only in the configuration.
func inState(c *reconcile.Client) *reconcile.RunMap[ir.TableName, appliedBefore] {
	return reconcile.RunMapOf[ir.TableName, appliedBefore](c)
}

// PlannedFor returns the identities that the run has planned so far for any of the tables, parents first.
func PlannedFor(c *reconcile.Client, database ir.Name, tables *ir.Tables) []ir.ReplicaIdentity {
	identities := planned(c).Among(database, tables.Names())
	depth := func(i ir.ReplicaIdentity) int { return len(tables.Lineage(tables.Get(i.Table))) }
	slices.SortStableFunc(identities, func(a, b ir.ReplicaIdentity) int { return depth(a) - depth(b) })
	return identities
}

// Plan runs every check on an identity, and makes it known to the rest of the run. It only reads.
func Plan(ctx context.Context, c *reconcile.Client, change Change) (Planned, error) {
	// This comes before any look at the others, so that of two plans at once, at least one sees the other.
	inState(c).Update(change.Database, change.Desired.Table, func(applied *appliedBefore) { *applied = *applied || change.Prior != nil })
	planned(c).Put(change.Database, change.Desired.Table, change.Desired)
	g := guardedChange{Change: change, client: c, planning: true}
	var p proposal
	var mustMatch []check.Finding
	err := c.Read(ctx, change.Database, func(tx *pg.Tx) (err error) {
		s := refreshed(c).Take(change.Database, change.Desired.Table)
		if s == nil {
			s, err = g.Read(ctx, tx, nil)
		}
		if err == nil {
			p, err = reconcile.Propose(ctx, tx, g, s)
		}
		if err == nil {
			mustMatch, err = g.checkConsumers(ctx, tx, p)
		}
		return err
	})
	if c.Offline() || reconcile.IsNoDatabase(err) {
		return Planned{Plan: reconcile.Plan{Incomplete: true}, Restores: g.restores(onlyTable(change.Desired.Table))}, nil
	} else if err != nil {
		return Planned{}, err
	}
	takesPart, overridden := g.againstPolicies(ctx, p)
	findings := slices.Concat(p.Findings, g.failingNow(p), mustMatch, g.overlaps(p), overridden)
	return Planned{Plan: c.Plan(g.Terms().Subject, findings, change.Waivers, p.Steps), Restores: g.restores(p.Live.facts.Tables), TakesPart: takesPart}, nil
}

// failingNow finds the writes that fail until the apply. A new resource is there to cure them, so its author knows.
func (g guardedChange) failingNow(p proposal) []check.Finding {
	if g.Prior == nil || len(p.Steps) == 0 {
		return nil
	}
	facts := &p.Live.facts
	return publishing.CuredByIdentity(g.client.Checker(facts), blocksOn(p, facts.Tables), blocksOn(p, facts.Tables.WithIdentities(p.Target)))
}

// checkConsumers takes a round trip only for a change that a subscriber might not take.
func (g guardedChange) checkConsumers(ctx context.Context, tx *pg.Tx, p proposal) ([]check.Finding, error) {
	if len(p.Steps) == 0 {
		return nil, nil
	}
	facts := &p.Live.facts
	shifts := publishing.IdentityShifts(facts.Tables, facts.Tables.WithIdentities(p.Target), facts.Others.Get())
	if len(shifts) == 0 {
		return nil, nil
	}
	err := tx.Run(ctx, catalog.ReadConsumers(facts.Consumers.Into()))
	return publishing.IdentityMustMatch(g.client.Checker(facts), shifts), err
}

// onlyTable stands in for a partition tree that cannot be read.
func onlyTable(name ir.TableName) *ir.Tables { return ir.NewTables([]*ir.Table{{Name: name}}) }

// overlaps finds the resources on a parent or a partition that want another identity for the same table.
func (g guardedChange) overlaps(p proposal) []check.Finding {
	tables := p.Live.facts.Tables
	var findings []check.Finding
	for _, other := range PlannedFor(g.client, g.Database, tables) {
		if other.Table == g.Desired.Table {
			continue
		}
		theirs := other.Spread(tables)
		disputed := slices.ContainsFunc([]ir.TableName{other.Table, g.Desired.Table}, func(table ir.TableName) bool {
			return theirs[table].Mode != "" && p.Target[table].Mode != "" && theirs[table] != p.Target[table]
		})
		if disputed {
			findings = append(findings, check.OverlappingIdentity(other.Table))
		}
	}
	return findings
}

// restores looks for a reset that was planned too early to leave this identity's tables alone.
func (g guardedChange) restores(tables *ir.Tables) bool {
	return slices.ContainsFunc(removals(g.client).Among(g.Database, tables.Names()), func(removal Removal) bool {
		reset := removal.resets(tables)
		for table, identity := range g.Desired.Spread(tables) {
			if to, isReset := reset[table]; isReset && to != identity {
				return true
			}
		}
		return false
	})
}
