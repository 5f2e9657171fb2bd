package reconcile

import (
	"context"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlscan"
)

// PublicationPlan is what a create or a change would do.
type PublicationPlan struct {
	Plan
	// Recorded holds the tables whose desired filter is the one in their record, however it is spelled.
	Recorded map[ir.TableName]bool
	// Identities are those planned earlier in the run for tables of the publication.
	Identities []ir.ReplicaIdentity
}

// PlanPublication runs every check on a create or a change. It only reads. An empty Database is one not known yet.
func (c *Client) PlanPublication(ctx context.Context, change PublicationChange) (PublicationPlan, error) {
	plan := PublicationPlan{Recorded: map[ir.TableName]bool{}}
	for table, record := range change.Records {
		plan.Recorded[table] = sqlscan.Alike(change.Desired.Tables[table].Filter, record.Written)
	}
	c.rememberPublication(change.Database, change.Desired.Name)
	if c.Offline() || change.Database == "" {
		findings := c.checker(nil).Ownership(change.Desired)
		if change.Current != "" && change.Current != change.Desired.Name {
			findings = append(findings, check.Lifecycle{Old: change.Current, New: change.Desired.Name}.Announce(nil))
		}
		plan.Plan = Plan{Reports: c.Reports(change.subject(), findings, change.Waivers), Incomplete: true}
		return plan, nil
	}

	var s *publicationSurvey
	var blocks []check.Block
	err := c.cluster.Read(ctx, string(change.Database), func(tx *pg.Tx) (err error) {
		if s, err = newPublicationSurvey(ctx, tx, change); err != nil {
			return err
		}
		plan.Identities = c.plannedIdentities(change.Database, s.facts.Tables)
		blocks, err = s.foresee(ctx, tx, plan.Identities)
		return err
	})
	if isNoDatabase(err) {
		// The same run may create it, and the checks run again at apply.
		change.Database = ""
		return c.PlanPublication(ctx, change)
	} else if err != nil {
		return plan, err
	}

	for table, record := range change.Records {
		plan.Recorded[table] = plan.Recorded[table] || s.target.Tables[table].Filter == record.Stored
	}
	checker := c.checker(&s.facts)
	findings := slices.Concat(checker.PublicationGuards(blocks), s.findings(checker))
	if s.taken && change.Current == "" && change.Replaces != change.Desired.Name {
		findings = append(findings, check.Taken(change.Desired.Name, s.facts.Consumers)...)
	}
	plan.Plan = c.plan(change.subject(), findings, change.Waivers, s.steps)
	if change.Partial {
		plan.SQL, plan.Incomplete = "", true
	}
	return plan, nil
}

// foresee takes the identities as applied, and returns what the target then blocks.
func (s *publicationSurvey) foresee(ctx context.Context, tx *pg.Tx, identities []ir.ReplicaIdentity) (blocks []check.Block, err error) {
	tables := s.facts.Tables.With(identities...)
	if blocks = check.Blocks(major(tx), tables, s.target); len(blocks) > 0 {
		var standing []check.Block
		standing, err = s.standingBlocks(ctx, tx)
		blocks = check.Against(standing, blocks)
	}
	s.facts.Tables = tables
	return blocks, err
}

// PublicationRemoval asks for a publication to be dropped.
type PublicationRemoval struct {
	Database  ir.Name
	Lifecycle check.Lifecycle
	Waivers   check.Waivers
	// Successor is the create that follows in a replacement.
	Successor *PublicationChange
}

func (r PublicationRemoval) subject() check.Subject {
	subject := PublicationSubject(r.Lifecycle.Old)
	subject.Gone = !r.Lifecycle.Replaced
	return subject
}

// inspect reads the publication, which is nil if it is gone, and the facts that its drop is judged by.
func (r PublicationRemoval) inspect(ctx context.Context, tx *pg.Tx, locks ...pg.Statement) (*ir.Publication, *ir.Facts, error) {
	found, facts := catalog.Publications{}, &ir.Facts{}
	err := tx.Run(ctx, append(locks,
		catalog.ReadPublicationHeader(major(tx), found, r.Lifecycle.Old),
		catalog.ReadServer(major(tx), &facts.Server),
		catalog.ReadConsumers(&facts.Consumers),
	)...)
	live := found[r.Lifecycle.Old]
	if err == nil && live != nil && !facts.Server.Superuser {
		err = tx.Run(ctx, catalog.ReadRoles(major(tx), ir.Names{live.Owner}, facts))
	}
	return live, facts, err
}

// PlanPublicationRemoval checks a drop. Only a replacement is held against its consumers here: in a plain destroy
// they may go in the same run.
func (c *Client) PlanPublicationRemoval(ctx context.Context, removal PublicationRemoval) (Plan, error) {
	var live *ir.Publication
	facts := &ir.Facts{}
	if !c.Offline() {
		err := c.cluster.Read(ctx, string(removal.Database), func(tx *pg.Tx) (err error) {
			live, facts, err = removal.inspect(ctx, tx)
			return err
		})
		if isNoDatabase(err) || err == nil && live == nil {
			return Plan{}, nil
		} else if err != nil {
			return Plan{}, err
		}
	}

	steps := diff.Publication(&ir.Publication{Name: removal.Lifecycle.Old}, nil)
	findings := []check.Finding{removal.Lifecycle.Announce(facts.Consumers)}
	if live != nil {
		findings = append(findings, c.checker(facts).PublicationPrivileges(live, steps)...)
	}
	if removal.Lifecycle.Replaced {
		findings = append(findings, removal.Lifecycle.InUse(facts.Consumers)...)
	}
	return c.plan(removal.subject(), findings, removal.Waivers, steps), nil
}
