package reconcile

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// ErrSuccessor marks a drop that was not made because the create after it would fail.
var ErrSuccessor = errors.New("its replacement cannot be created")

func lockPublications(names ...ir.Name) []pg.Statement {
	locks := []pg.Statement{pg.LockAgainstTables()}
	for _, name := range ir.NewNames(names...).Without(ir.Names{""}) {
		locks = append(locks, pg.LockName("publication "+string(name)))
	}
	return locks
}

// ApplyPublication creates or changes a publication in one transaction, and returns it as the server then holds it.
func (c *Client) ApplyPublication(ctx context.Context, change PublicationChange) (*ir.Publication, error) {
	var result *ir.Publication
	err := c.write(ctx, change.Database, func(tx *pg.Tx) (err error) {
		result, err = c.applyPublication(ctx, tx, change)
		return err
	}, func(ctx context.Context, tx *pg.Tx) (bool, error) {
		found := catalog.Publications{}
		err := tx.Run(ctx, append(lockPublications(result.Name), catalog.ReadPublications(major(tx), found, result.Name)...)...)
		return len(diff.Publication(found[result.Name], result)) == 0, err
	})
	return result, err
}

func (c *Client) applyPublication(ctx context.Context, tx *pg.Tx, change PublicationChange) (*ir.Publication, error) {
	s, err := newPublicationSurvey(ctx, tx, change, lockPublications(change.Current, change.Desired.Name)...)
	switch {
	case err != nil:
		return nil, err
	case s.taken:
		return nil, ErrExists
	case len(s.steps) == 0:
		return s.live, nil
	case s.live != nil && s.live.AllTables != s.target.AllTables && !change.SwapInPlace:
		return nil, ErrStalePlan
	}
	findings := s.findings(c.checker(&s.facts))
	if err := c.refuse(change.subject(), findings, change.Waivers); err != nil {
		return nil, err
	}

	// The tables are read again because a migration may have changed them while the DDL waited for its locks.
	found := catalog.Publications{}
	if err := tx.Run(ctx, slices.Concat(ddl(s.steps), catalog.ReadPublications(major(tx), found, s.target.Name), []pg.Statement{
		catalog.ReadTables(major(tx), s.scope, &s.facts.Tables),
	})...); err != nil {
		return nil, explain(err, change.subject(), findings, s.steps)
	}
	result := found[s.target.Name]
	if remaining := diff.Publication(result, asWritten(s.target, result, s.steps)); len(remaining) > 0 {
		return nil, mismatch(remaining)
	}
	return result, c.guardPublication(ctx, tx, s, result)
}

// asWritten is target with the server's text for each filter that the steps wrote: such a filter matches by being there.
func asWritten(target, result *ir.Publication, steps []diff.Step) *ir.Publication {
	expected := *target
	expected.Tables = maps.Clone(target.Tables)
	for _, listing := range diff.Written(steps) {
		if result != nil && listing.Member.Filter != "" && result.Tables[listing.Table].Filter != "" {
			listing.Member.Filter = result.Tables[listing.Table].Filter
			expected.Tables[listing.Table] = listing.Member
		}
	}
	return &expected
}

// guardPublication refuses a result that stops a write which went through before.
func (c *Client) guardPublication(ctx context.Context, tx *pg.Tx, s *publicationSurvey, result *ir.Publication) error {
	if err := s.assumeIdentities(ctx, tx); err != nil {
		return err
	}
	tables := s.facts.Tables
	blocks := check.NewBlocks(check.Blocks(major(tx), tables, s.live), check.Blocks(major(tx), tables, result))
	if len(blocks) == 0 {
		return nil
	}
	standing, err := s.standingBlocks(ctx, tx)
	if err != nil {
		return err
	}
	blocks = check.NewBlocks(standing, blocks)
	return c.refuse(s.subject(), check.Refuse(c.checker(&s.facts).PublicationGuards(blocks)), s.Waivers)
}

// assumeIdentities takes a rehearsal's planned identities as applied, except those whose own apply would be refused.
func (s *publicationSurvey) assumeIdentities(ctx context.Context, tx *pg.Tx) error {
	if len(s.Identities) == 0 {
		return nil
	}
	tables := s.facts.Tables
	others, err := s.readOthers(ctx, tx, tables)
	if err != nil {
		return err
	}
	harmed := check.Blocked(check.NewBlocks(check.Blocks(major(tx), tables, others...), check.Blocks(major(tx), tables.With(s.Identities...), others...)))
	refused := func(identity ir.ReplicaIdentity) bool {
		return slices.ContainsFunc(diff.Differing(tables, identity), func(name ir.TableName) bool {
			return harmed[name] != 0 || !tables.Get(name).Owned && !s.facts.Server.Superuser
		})
	}
	s.facts.Tables = tables.With(slices.DeleteFunc(slices.Clone(s.Identities), refused)...)
	return nil
}

// standingBlocks reads the other publications, and returns what blocks writes before the change.
func (s *publicationSurvey) standingBlocks(ctx context.Context, tx *pg.Tx) (blocks []check.Block, err error) {
	s.facts.Others, err = s.readOthers(ctx, tx, s.facts.Tables)
	return check.Blocks(major(tx), s.facts.Tables, append([]*ir.Publication{s.live}, s.facts.Others...)...), err
}

// DropPublication drops a publication, unless a consumer may read it or its successor could not be created.
func (c *Client) DropPublication(ctx context.Context, removal PublicationRemoval) error {
	if removal.Successor != nil {
		if err := c.rehearse(ctx, removal); err != nil {
			return successorError(removal.Successor, err)
		}
	}
	name := removal.Lifecycle.Old
	err := patiently(ctx, refusedFor(check.PublicationInUse), func() error {
		return c.write(ctx, removal.Database, func(tx *pg.Tx) error {
			return c.dropPublication(ctx, tx, removal)
		}, func(ctx context.Context, tx *pg.Tx) (bool, error) {
			live, _, err := removal.inspect(ctx, tx, lockPublications(name)...)
			return live == nil, err
		})
	})
	if isNoDatabase(err) {
		return nil
	}
	return err
}

func (c *Client) dropPublication(ctx context.Context, tx *pg.Tx, removal PublicationRemoval) error {
	live, facts, err := removal.inspect(ctx, tx, lockPublications(removal.Lifecycle.Old)...)
	if err != nil || live == nil {
		return err
	}
	if err := c.refuse(removal.subject(), check.Refuse(removal.Lifecycle.InUse(facts.Consumers)), removal.Waivers); err != nil {
		return err
	}
	steps := diff.Publication(live, nil)
	return explain(tx.Run(ctx, ddl(steps)...), removal.subject(), c.checker(facts).PublicationPrivileges(live, steps), steps)
}

// successorError says how to get past a failed rehearsal. No dependency helps: Terraform drops before it creates anything.
func successorError(successor *PublicationChange, err error) error {
	const order = "Terraform drops the publication before it creates or changes what the replacement depends on. " +
		"If this run provides what is missing, apply that first with -target."
	if refused, ok := errors.AsType[*RefusedError](err); ok {
		for i := range refused.Reports {
			refused.Reports[i].Detail += "\n\n" + order
		}
	}
	failed := fmt.Errorf("%w, so the existing publication is still there", ErrSuccessor)
	switch {
	case errors.Is(err, ErrExists):
		return fmt.Errorf("%w: database %q has another publication named %q; choose another name", failed, successor.Database, successor.Desired.Name)
	case isNoDatabase(err), pg.State(err) == pgerrcode.UndefinedObject:
		return fmt.Errorf("%w: %s.\n\n%s", failed, err.Error(), order)
	}
	return fmt.Errorf("%w: %w", failed, err)
}

// rehearse runs a replacement's drop and create, guards included, and rolls both back.
func (c *Client) rehearse(ctx context.Context, removal PublicationRemoval) error {
	successor := *removal.Successor
	// Consumers are for the drop itself to judge, after its short wait.
	removal.Waivers = check.Waivers{{Code: check.PublicationInUse}}
	return c.cluster.Rehearse(ctx, string(successor.Database), func(tx *pg.Tx) error {
		if successor.Database == removal.Database {
			if err := c.dropPublication(ctx, tx, removal); err != nil {
				return err
			}
		}
		_, err := c.applyPublication(ctx, tx, successor)
		return err
	})
}
