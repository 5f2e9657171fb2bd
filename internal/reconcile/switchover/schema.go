package switchover

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/jackc/pgerrcode"
	"golang.org/x/sync/errgroup"

	"terraform-provider-postgresql/internal/check"
	switchovercheck "terraform-provider-postgresql/internal/check/switchover"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/replicaidentity"
	"terraform-provider-postgresql/internal/reconcile/schema"
)

// checkSchemas adds, to the other findings of the rehearsal, each object that the follower does not have as the leader does.
// It reads the whole of both catalogs, and so is not for the pause.
func (s *snapshot) checkSchemas(ctx context.Context, others []check.Finding, waivers check.Waivers) ([]check.Finding, error) {
	sides := [2]ir.Side{s.Leader().Side, s.Follower().Side}
	var schemas [2]*ir.Schema
	group, groupCtx := errgroup.WithContext(ctx)
	for i, side := range sides {
		group.Go(func() (err error) {
			schemas[i], err = s.readSchema(groupCtx, side)
			return err
		})
	}
	if err := group.Wait(); err != nil {
		return nil, err
	}
	if locked := slices.Index(schemas[:], nil); locked >= 0 {
		return append(others, switchovercheck.SchemaLocked(sides[locked])), nil
	}

	checker, subject := s.checker(), Subject(s.desired.Subscription)
	isWaived := func(finding check.Finding) bool { return s.client.Waives(subject, finding, waivers) }
	comparison := schema.Compare(schemas[0], schemas[1], s.schemaOptions(schemas))
	// The SQL for the rest must not touch what the user has accepted.
	differences := slices.DeleteFunc(slices.Clone(comparison.Differences), func(d ir.SchemaDifference) bool { return isWaived(checker.SchemaDifference(d)) })
	differences, others = switchovercheck.SayOnce(differences, others, isWaived)
	return append(checker.UnpopulatedViews(comparison.Unpopulated(), others), checker.SchemaRepairs(comparison.Repairs(differences))...), nil
}

// triesInPlan is how often a plan tries to read a schema that has a locked table. An apply goes on for lock_retry_for.
const triesInPlan = 3

var errStillLocked = errors.New("a table is still locked")

// readSchema gives nil in a plan if a table stays locked, since a migration must not hold up the plan of a switchover.
func (s *snapshot) readSchema(ctx context.Context, side ir.Side) (*ir.Schema, error) {
	var read *ir.Schema
	tries := 0
	err := s.databases[side].ReadTx(ctx, func(tx *pg.Tx) (err error) {
		read, err = schema.Read(ctx, tx)
		if tries++; s.planning && tries >= triesInPlan && pg.State(err) == pgerrcode.LockNotAvailable {
			return errStillLocked
		}
		return err
	})
	isLocked := errors.Is(err, errStillLocked) || pg.State(err) == pgerrcode.LockNotAvailable
	if err != nil && (!s.planning || !isLocked) {
		return nil, fmt.Errorf("reading the schema of the %s: %w", side, err)
	}
	return read, nil
}

func (s *snapshot) schemaOptions(schemas [2]*ir.Schema) schema.Options {
	tools := []ir.Name{schemas[0].Reader, schemas[1].Reader, ir.Name(s.desired.Reverse["user"])}
	options := schema.Options{AnyIdentity: map[ir.TableName]bool{}, AnyReadOnly: s.desired.MoveClients}
	for _, end := range []*ir.End{s.Publisher, s.Subscriber} {
		options.AnyReadOnly = options.AnyReadOnly || end.Fence.Record.ReadOnly
		if end.Incoming != nil {
			tools = append(tools, end.Incoming.Owner, ir.Name(end.Incoming.Connection["user"]))
		}
	}
	options.ToolRoles = ir.NewNames(slices.DeleteFunc(tools, func(role ir.Name) bool { return role == "" })...)
	// The apply compares the identities that other resources have set by then.
	if tables := s.Subscriber.Facts.Tables; s.planning {
		for _, planned := range replicaidentity.PlannedWithPolicies(s.client, s.desired.Database, tables) {
			options.AnyIdentity[planned.Table] = true
			if table := tables.Get(planned.Table); table != nil && planned.Partitions {
				for _, partition := range tables.Tree(table) {
					options.AnyIdentity[partition.Name] = true
				}
			}
		}
	}
	return options
}
