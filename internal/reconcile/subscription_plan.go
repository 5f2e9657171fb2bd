package reconcile

import (
	"context"
	"maps"
	"slices"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// SubscriptionChange asks for a subscription to be created or changed.
type SubscriptionChange struct {
	Database ir.Name
	// Current is the subscription's name now, and is empty for a create.
	Current ir.Name
	// Desired has the whole connection, password included. It is written only on a create, or with Reconnect.
	Desired   *ir.Subscription
	Reconnect bool
	Waivers   check.Waivers

	CreateSlot, CopyData, Refresh bool
	WaitForSync, CheckPublisher   bool
	// Unfinished marks a subscription whose last apply failed before it was seen to be in sync.
	Unfinished bool
	// Partial marks a plan with unknown values, which Desired leaves out.
	Partial bool
}

// SubscriptionSubject names a subscription in reports.
func SubscriptionSubject(name ir.Name) check.Subject {
	return check.Subject{Kind: "Subscription", Name: string(name)}
}

// subscriptionSurvey is a change set against the catalog and, if it asks for that, against the publisher.
type subscriptionSurvey struct {
	SubscriptionChange
	live     *ir.Subscription
	target   *ir.Subscription
	taken    bool
	status   ir.Status
	facts    ir.Facts
	steps    []diff.Step
	findings []check.Finding
	// added holds the tables that a refresh would add. It is known only when the publisher was asked.
	added          []ir.TableName
	publisherAsked bool
}

func (c *Client) surveySubscription(ctx context.Context, change SubscriptionChange) (*subscriptionSurvey, error) {
	s := &subscriptionSurvey{SubscriptionChange: change}
	if err := c.cluster.Read(ctx, string(change.Database), func(tx *pg.Tx) (err error) {
		var names ir.Names
		along := append(catalog.ReadStatus(major(tx), change.Current, &s.status), catalog.ReadServer(major(tx), &s.facts.Server), catalog.ReadSubscriptionNames(&names))
		if s.live, err = catalog.ReadSubscription(ctx, tx, change.Current, along...); err != nil {
			return err
		}
		s.taken = change.Current != change.Desired.Name && names.Has(change.Desired.Name)
		roles := []ir.Name{check.SubscriberRole, change.Desired.Owner}
		if s.live != nil {
			roles = append(roles, s.live.Owner)
		}
		return tx.Run(ctx, catalog.ReadRoles(major(tx), ir.NewNames(roles...), &s.facts))
	}); err != nil {
		return nil, err
	}

	s.target = change.Desired.On(s.facts.Server.Major)
	if s.live != nil && !change.Reconnect {
		s.target.Connection = nil
	}
	s.findings = check.Gate(check.SubscriptionNeedsVersion, change.Desired.Features(), c.policy.MinMajor, s.facts.Server.Major)
	if change.CheckPublisher && !change.Partial {
		if err := c.askPublisher(ctx, s); err != nil {
			return nil, err
		}
	}
	if !change.Partial {
		s.steps = diff.Subscription(s.live, s.target, diff.Intent{CreateSlot: s.CreateSlot, CopyData: s.CopyData, Refresh: s.Refresh})
		s.findings = append(s.findings, c.checker(&s.facts).SubscriptionChange(s.live, s.steps)...)
	}
	return s, nil
}

// SubscriptionPlan is what a create or a change would do.
type SubscriptionPlan struct {
	Plan
	Refreshes bool
	// Connected is set when the server is seen to hold the desired connection already, password included.
	Connected bool
}

// PlanSubscription runs every check on a create or a change. It only reads. An empty Database is one not known yet.
func (c *Client) PlanSubscription(ctx context.Context, change SubscriptionChange) (SubscriptionPlan, error) {
	unknown := SubscriptionPlan{Plan: Plan{Incomplete: true}}
	if c.Offline() || change.Database == "" {
		return unknown, nil
	}
	s, err := c.surveySubscription(ctx, change)
	if isNoDatabase(err) {
		return unknown, nil
	} else if err != nil {
		return SubscriptionPlan{}, err
	}

	filled, err := c.predictFilled(ctx, s)
	if err != nil {
		return SubscriptionPlan{}, err
	}
	findings := slices.Concat(s.findings, filled)
	if s.live != nil && change.Desired.Enabled {
		broken := check.StoppedItself(s.live, s.status)
		if s.live.Enabled {
			if broken, err = c.health(ctx, change.Database, s.live.Name, s.status); err != nil {
				return SubscriptionPlan{}, err
			}
		}
		findings = append(findings, broken...)
	}

	plan := SubscriptionPlan{
		Plan:      c.plan(SubscriptionSubject(change.Desired.Name), findings, change.Waivers, s.steps),
		Refreshes: diff.Refreshes(s.steps),
		Connected: s.live != nil && s.live.Connection != nil && maps.Equal(s.live.Connection, change.Desired.Connection),
	}
	plan.Incomplete = change.Partial
	return plan, nil
}

// predictFilled warns of a copy into tables with rows. Without the publisher's list it warns only when it is sure:
// for a new subscription in a database that has no empty table.
func (c *Client) predictFilled(ctx context.Context, s *subscriptionSurvey) ([]check.Finding, error) {
	if !s.CopyData || !diff.Refreshes(s.steps) || !s.publisherAsked && s.live != nil {
		return nil, nil
	}
	if s.publisherAsked {
		filled, err := c.filled(ctx, s.Database, s.added)
		return check.Filled(filled, "holds rows"), err
	}
	var all []ir.TableName
	if err := c.cluster.Read(ctx, string(s.Database), func(tx *pg.Tx) error { return tx.Run(ctx, catalog.ReadTableNames(&all)) }); err != nil {
		return nil, err
	}
	filled, err := c.filled(ctx, s.Database, all)
	if len(filled) < len(all) {
		return nil, err
	}
	return check.Filled(filled, "holds rows, as does every table of this database"), err
}

func (c *Client) filled(ctx context.Context, database ir.Name, tables []ir.TableName) (filled []ir.TableName, err error) {
	if len(tables) > 0 {
		err = c.cluster.Read(ctx, string(database), func(tx *pg.Tx) error { return tx.Run(ctx, catalog.ReadFilled(tables, &filled)...) })
	}
	return filled, err
}

// LiveSubscription is a subscription with the number of its tables.
type LiveSubscription struct {
	*ir.Subscription
	Tables int
}

// ReadSubscription reads a subscription, which is nil if it or its database is gone.
func (c *Client) ReadSubscription(ctx context.Context, database, name ir.Name) (*LiveSubscription, error) {
	var live *ir.Subscription
	var status ir.Status
	err := c.cluster.Read(ctx, string(database), func(tx *pg.Tx) (err error) {
		live, err = catalog.ReadSubscription(ctx, tx, name, catalog.ReadStatus(major(tx), name, &status)...)
		return err
	})
	if err == nil && live != nil {
		return &LiveSubscription{live, len(status.Copied)}, nil
	} else if isNoDatabase(err) {
		err = nil
	}
	return nil, err
}

// SubscriptionNames names every subscription of a database.
func (c *Client) SubscriptionNames(ctx context.Context, database ir.Name) (names ir.Names, err error) {
	err = c.cluster.Read(ctx, string(database), func(tx *pg.Tx) error { return tx.Run(ctx, catalog.ReadSubscriptionNames(&names)) })
	return names, err
}
