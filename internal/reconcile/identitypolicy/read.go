package identitypolicy

import (
	"context"
	"errors"
	"slices"
	"time"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/replicaidentity"
)

// snapshot is every table and publication of a database, with a policy's trigger.
type snapshot struct {
	facts   ir.Facts
	trigger ir.PolicyTrigger
	// marks is nil unless they can be read.
	marks ir.Marks
	// stamps are read only for the tables that an apply is about to change.
	stamps map[ir.TableName]catalog.TableStamp
}

// readSnapshot takes one round trip, and a second for the marks.
func readSnapshot(ctx context.Context, tx *pg.Tx, policy ir.Name, first []pg.Statement) (*snapshot, error) {
	major := reconcile.Major(tx)
	s, found := &snapshot{}, catalog.Publications{}
	if err := tx.Run(ctx, slices.Concat(first, catalog.ReadAllPublications(major, found, catalog.WithoutFilterText), []pg.Statement{
		catalog.ReadTables(major, catalog.Scope{AllTables: true}, &s.facts.Tables),
		catalog.ReadServer(major, &s.facts.Server),
		catalog.ReadSchemaNames(s.facts.SchemaNames.Into()),
		catalog.ReadPolicyTrigger(policy, &s.trigger),
	})...); err != nil {
		return nil, err
	}
	s.facts.Others, s.facts.TableNames = ir.Loaded(found.Sorted()), ir.Loaded(s.facts.Tables.Names())
	if !s.trigger.MarksReadable {
		return s, nil
	}
	s.marks = ir.Marks{}
	return s, tx.Run(ctx, catalog.ReadMarks(policy, s.marks))
}

// refreshed holds what Read saw, for the plan that follows it at once.
func refreshed(c *reconcile.Client) *reconcile.RunMap[ir.Name, *snapshot] {
	return reconcile.RunMapOf[ir.Name, *snapshot](c)
}

// Live is a policy as the server has it.
type Live struct {
	// Policy has the rule of its trigger, and without one the rule that it had.
	Policy *ir.IdentityPolicy
	// Differing holds the tables that need it, and Flaws the objects of its trigger that are altered or missing.
	Differing []ir.TableName
	Flaws     []string
	Memory    Memory
}

// Read brings a policy up to the server. It returns nil if the database is gone.
func Read(ctx context.Context, c *reconcile.Client, database ir.Name, prior *ir.IdentityPolicy, memory Memory) (*Live, error) {
	var s *snapshot
	if err := c.Read(ctx, database, func(tx *pg.Tx) (err error) {
		s, err = readSnapshot(ctx, tx, prior.Name, nil)
		return err
	}); err != nil {
		return nil, reconcile.UnlessNoDatabase(err)
	}
	policy := *prior
	if s.trigger.Policy != nil {
		policy = *s.trigger.Policy
	}
	policy.OnDDL = s.trigger.Exists()

	// A resource's destroy leaves the default, so only NOTHING shows that one from an earlier run is still there.
	memory.Declared = slices.DeleteFunc(slices.Clone(memory.Declared), func(identity ir.ReplicaIdentity) bool {
		table := s.facts.Tables.Get(identity.Table)
		return table == nil || identity.Identity.Mode != ir.IdentityNothing || table.Identity.Mode != ir.IdentityNothing
	})
	j := newJudge(c, Change{Database: database, Desired: &policy, Prior: &policy, Memory: memory}, s)
	v := j.decideAfterResources(ctx, &s.facts)
	refreshed(c).Put(database, prior.Name, s)
	return &Live{&policy, ir.SortedTables(v.changes), s.trigger.Flaws, j.memory(s.facts.Tables, j.currentMarks(s.facts.Tables))}, nil
}

// decideAfterResources gives the identity resources of the run time to declare the tables that seem to need the policy.
// It waits for as long as more of them keep coming, and longer for a table that someone has given NOTHING.
func (j judge) decideAfterResources(ctx context.Context, facts *ir.Facts) verdict {
	const waitForNothing = 2 * time.Second
	v, seen, lastSeen := j.decide(facts), 0, time.Now()
	for len(v.changes)+len(v.withheld) > 0 {
		limit := replicaidentity.PeerWait
		if slices.ContainsFunc(ir.SortedTables(v.changes), func(name ir.TableName) bool { return facts.Tables.Get(name).Identity.Mode == ir.IdentityNothing }) {
			limit = waitForNothing
		}
		if time.Since(lastSeen) > limit || pg.Sleep(ctx, replicaidentity.PeerWait/3) != nil {
			break
		}
		if count := len(replicaidentity.PlannedFor(j.client, j.Database, facts.Tables)); count != seen {
			v, seen, lastSeen = j.decide(facts), count, time.Now()
		}
	}
	return v
}

// Find returns an error unless the database has the policy's trigger.
func Find(ctx context.Context, c *reconcile.Client, database, name ir.Name) error {
	var trigger ir.PolicyTrigger
	err := c.ReadOne(ctx, database, func(ir.Major) pg.Statement { return catalog.ReadPolicyTrigger(name, &trigger) })
	if err == nil && trigger.Policy == nil {
		return errors.New("the database has no trigger of a policy with exactly that name. A policy without on_ddl leaves nothing to import: " +
			"apply it, which changes only the tables that need it")
	}
	return err
}
