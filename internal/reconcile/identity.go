package reconcile

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// IdentityChange asks for a table to have a replica identity.
type IdentityChange struct {
	Database ir.Name
	Desired  ir.ReplicaIdentity
	Waivers  check.Waivers
}

// IdentitySubject names a replica identity in reports.
func IdentitySubject(table ir.TableName) check.Subject {
	return check.Subject{Kind: "Replica identity of", Name: table.String()}
}

func (i IdentityChange) scope() catalog.Scope {
	return catalog.Scope{Tables: []ir.TableName{i.Desired.Table}, AllIndexes: true}
}

// identitySurvey is an identity set against the catalog.
type identitySurvey struct {
	IdentityChange
	facts ir.Facts
	steps []diff.Step
}

func newIdentitySurvey(ctx context.Context, tx *pg.Tx, change IdentityChange, locks ...pg.Statement) (*identitySurvey, error) {
	s := &identitySurvey{IdentityChange: change}
	if err := tx.Run(ctx, append(locks,
		catalog.ReadTables(major(tx), change.scope(), &s.facts.Tables),
		catalog.ReadServer(major(tx), &s.facts.Server),
	)...); err != nil {
		return nil, err
	}
	if s.facts.Tables.Get(change.Desired.Table) == nil {
		s.steps = []diff.Step{diff.SetIdentity{Table: change.Desired.Table, Identity: change.Desired.Identity}}
		return s, tx.Run(ctx, catalog.ReadTableNames(&s.facts.TableNames))
	}

	s.steps = diff.Identity(s.facts.Tables, change.Desired)
	names, found := s.facts.Tables.Names(), catalog.Publications{}
	statements := catalog.ReadPublicationsOver(major(tx), found, names, false)
	if len(s.steps) > 0 && !s.facts.Server.Superuser {
		var schemas []ir.Name
		for _, name := range names {
			schemas = append(schemas, name.Schema)
		}
		statements = append(statements, catalog.ReadSchemas(ir.NewNames(schemas...), &s.facts))
	}
	err := tx.Run(ctx, statements...)
	s.facts.Others = found.Sorted()
	return s, err
}

// findings runs every check but the guards.
func (s *identitySurvey) findings(c *Client) []check.Finding {
	checker := c.checker(&s.facts)
	return append(checker.Identity(s.Desired), checker.TablePrivileges(diff.Differing(s.facts.Tables, s.Desired))...)
}

// blocks predicts the blocks on the tables that the identity covers, were the tables as given.
func (s *identitySurvey) blocks(tables *ir.Tables) []check.Block {
	covered := s.Desired.Spread(tables)
	return slices.DeleteFunc(check.Blocks(s.facts.Server.Major, tables, s.facts.Others...), func(b check.Block) bool {
		_, ours := covered[b.Route.Table.Name]
		return !ours
	})
}

func (s *identitySurvey) guards(c *Client, tables *ir.Tables, blocks []check.Block) []check.Finding {
	facts := s.facts
	facts.Tables = tables
	return c.checker(&facts).IdentityGuards(s.Desired.Table, blocks)
}

// PlanIdentity runs every check on an identity, and remembers it for the publications that are planned later.
func (c *Client) PlanIdentity(ctx context.Context, change IdentityChange) (Plan, error) {
	if c.Offline() {
		return Plan{Incomplete: true}, nil
	}
	var s *identitySurvey
	err := c.cluster.Read(ctx, string(change.Database), func(tx *pg.Tx) (err error) {
		s, err = newIdentitySurvey(ctx, tx, change)
		return err
	})
	if isNoDatabase(err) {
		return Plan{Incomplete: true}, nil
	} else if err != nil {
		return Plan{}, err
	}

	c.rememberIdentity(change.Database, change.Desired)
	findings := s.findings(c)
	if !slices.ContainsFunc(findings, func(f check.Finding) bool { return f.Code == check.UnknownIndex }) {
		after := s.facts.Tables.With(change.Desired)
		findings = append(findings, s.guards(c, after, check.Against(s.blocks(s.facts.Tables), s.blocks(after)))...)
	}
	return c.plan(IdentitySubject(change.Desired.Table), findings, change.Waivers, s.steps), nil
}

func (c *Client) rememberIdentity(database ir.Name, identity ir.ReplicaIdentity) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.planned[database] == nil {
		c.planned[database] = map[ir.TableName]ir.ReplicaIdentity{}
	}
	c.planned[database][identity.Table] = identity
}

// plannedIdentities returns those for the given tables. A partition's own comes after its ancestors', and so wins.
func (c *Client) plannedIdentities(database ir.Name, tables *ir.Tables) []ir.ReplicaIdentity {
	c.mu.Lock()
	defer c.mu.Unlock()
	var identities []ir.ReplicaIdentity
	for _, table := range tables.All() {
		if identity, planned := c.planned[database][table.Name]; planned {
			identities = append(identities, identity)
		}
	}
	depth := func(i ir.ReplicaIdentity) int { return len(tables.Lineage(tables.Get(i.Table))) }
	slices.SortStableFunc(identities, func(a, b ir.ReplicaIdentity) int { return depth(a) - depth(b) })
	return identities
}

// ApplyIdentity sets an identity in one transaction, unless that would newly block writes.
func (c *Client) ApplyIdentity(ctx context.Context, change IdentityChange) error {
	subject := IdentitySubject(change.Desired.Table)
	return c.writeIdentity(ctx, change, func(s *identitySurvey, guards []check.Finding) error {
		// A waiver lets a plan pass before a migration makes the index. By now it has to be there.
		if reports := check.Errors(check.Reports(subject, s.findings(c), nil)); len(reports) > 0 {
			return &RefusedError{reports}
		}
		return c.refuse(subject, check.Refuse(guards), change.Waivers)
	})
}

// writeIdentity has judge look at the new blocks twice: before the table is locked, so that a doomed change stalls
// nobody, and then on the result.
func (c *Client) writeIdentity(ctx context.Context, change IdentityChange, judge func(*identitySurvey, []check.Finding) error) error {
	lock := pg.LockAgainstPublications(change.Desired.Table.String())
	return c.write(ctx, change.Database, func(tx *pg.Tx) error {
		s, err := newIdentitySurvey(ctx, tx, change, lock)
		if err != nil {
			return err
		}
		before := s.blocks(s.facts.Tables)
		newGuards := func(tables *ir.Tables) []check.Finding {
			return s.guards(c, tables, check.NewBlocks(before, s.blocks(tables)))
		}
		if err := judge(s, newGuards(s.facts.Tables.With(change.Desired))); err != nil || len(s.steps) == 0 {
			return err
		}

		var result *ir.Tables
		if err := tx.Run(ctx, append(ddl(s.steps), catalog.ReadTables(major(tx), change.scope(), &result))...); err != nil {
			return explain(err, IdentitySubject(change.Desired.Table), s.findings(c), s.steps)
		}
		if remaining := diff.Identity(result, change.Desired); len(remaining) > 0 {
			return mismatch(remaining)
		}
		return judge(s, newGuards(result))
	}, func(ctx context.Context, tx *pg.Tx) (bool, error) {
		s, err := newIdentitySurvey(ctx, tx, change, lock)
		return err == nil && len(s.steps) == 0, err
	})
}
