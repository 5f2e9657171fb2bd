package reconcile

import (
	"cmp"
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

// SlotChange asks for a slot to be created or changed.
type SlotChange struct {
	Database ir.Name
	Desired  *ir.Slot
	// Publications must exist before the slot does: it cannot read past a write that was made without them.
	Publications ir.Names
	Waivers      check.Waivers
	Create       bool
}

// SlotSubject names a slot in reports.
func SlotSubject(name ir.Name) check.Subject { return check.Subject{Kind: "Slot", Name: string(name)} }

type slotSurvey struct {
	// namesake is the server's slot with the name. It is also live if it is in this database.
	live, namesake *ir.SlotStatus
	facts          ir.Facts
	publications   ir.Names
	canReplicate   bool
}

func (c *Client) surveySlot(ctx context.Context, database, name ir.Name) (s slotSurvey, err error) {
	err = c.cluster.Read(ctx, string(database), func(tx *pg.Tx) error {
		found := catalog.Slots{}
		err := tx.Run(ctx, catalog.ReadSlots(major(tx), found, name), catalog.ReadServer(major(tx), &s.facts.Server),
			catalog.ReadPublicationNames(&s.publications), catalog.ReadCanReplicate(&s.canReplicate))
		if s.namesake = found[name]; s.namesake != nil && s.namesake.Database == database {
			s.live = s.namesake
		}
		return err
	})
	return s, err
}

func (s slotSurvey) steps(change SlotChange) []diff.Step {
	if change.Create || s.live == nil {
		return diff.Slot(nil, change.Desired)
	}
	return diff.Slot(&s.live.Slot, change.Desired)
}

func (s slotSurvey) findings(c *Client, change SlotChange) []check.Finding {
	checker := c.checker(&s.facts)
	findings := append(check.Gate(check.SubscriptionNeedsVersion, change.Desired.Features(), c.policy.MinMajor, s.facts.Server.Major), checker.WALLevel()...)
	if len(s.steps(change)) > 0 {
		findings = append(findings, checker.SlotPrivileges(s.canReplicate)...)
	}
	if s.live != nil && !change.Create {
		findings = append(findings, check.SlotHealth(s.live)...)
	}
	return findings
}

// CanAlterTwoPhase reports whether the server can change two_phase in place. An unknown server is taken not to.
func (c *Client) CanAlterTwoPhase(ctx context.Context, database ir.Name) bool {
	if c.Offline() {
		return false
	}
	live, _ := c.cluster.Major(ctx, string(database)) // The plan itself reports a server that cannot be reached.
	return ir.Major(live).Has(ir.AlterTwoPhase)
}

// PlanSlot runs every check on a create or a change. It only reads.
func (c *Client) PlanSlot(ctx context.Context, change SlotChange) (Plan, error) {
	if c.Offline() {
		return Plan{Incomplete: true}, nil
	}
	s, err := c.surveySlot(ctx, change.Database, change.Desired.Name)
	if isNoDatabase(err) {
		return Plan{Incomplete: true}, nil
	} else if err != nil {
		return Plan{}, err
	}
	expected := ir.NewNames(slices.Concat(s.publications, c.plannedPublications(change.Database))...)
	findings := append(s.findings(c, change), check.Undeclared(change.Publications, expected)...)
	return c.plan(SlotSubject(change.Desired.Name), findings, change.Waivers, s.steps(change)), nil
}

// ApplySlot creates or changes a slot, and returns it as the server then holds it.
func (c *Client) ApplySlot(ctx context.Context, change SlotChange) (*ir.SlotStatus, error) {
	name, subject := change.Desired.Name, SlotSubject(change.Desired.Name)
	var s slotSurvey
	// A publication that the slot names without referring to it may be on its way in the same run.
	err := patiently(ctx, refusedFor(check.UndeclaredPublication), func() (err error) {
		if s, err = c.surveySlot(ctx, change.Database, name); err != nil || !change.Create || s.namesake != nil {
			return err
		}
		return c.refuse(subject, check.Refuse(check.Undeclared(change.Publications, s.publications)), change.Waivers)
	})
	switch {
	case err != nil:
		return nil, err
	case change.Create && s.live != nil:
		return nil, ErrExists
	case change.Create && s.namesake != nil:
		return nil, errors.New("a physical slot or one of another database has this name, and names are shared by the whole server; choose another")
	case !change.Create && s.live == nil:
		return nil, ErrStalePlan
	}

	steps, findings := s.steps(change), s.findings(c, change)
	if err := c.refuse(subject, findings, change.Waivers); err != nil {
		return nil, err
	}
	if !change.Create && len(steps) > 0 && s.live.PID != 0 {
		return nil, slotInUse(s.live)
	}
	err = c.settle(ctx, change.Database, c.execute(ctx, change.Database, steps), func(ctx context.Context, tx *pg.Tx) (bool, error) {
		live, err := settledSlot(ctx, tx, name)
		return live != nil && len(diff.Slot(&live.Slot, change.Desired)) == 0, err
	})
	switch state := pg.State(err); {
	case !change.Create && state == pgerrcode.InsufficientPrivilege:
		return nil, advised(err, "A slot is changed over a replication connection, for which the role that logs in needs REPLICATION itself.")
	case state == pgerrcode.UndefinedFile || state == pgerrcode.InsufficientPrivilege && (s.canReplicate || s.facts.Server.Superuser):
		return nil, advised(err, "Check the plugin's name, that it is installed on the server, and that the server allows it.")
	case state == pgerrcode.ConfigurationLimitExceeded:
		return nil, advised(err, "Drop a slot that nothing reads, or raise max_replication_slots, which takes a restart.")
	case err != nil:
		return nil, explain(err, subject, findings, steps)
	}

	// The slot is there whether or not this read succeeds, and must not be left out of the state.
	if after, err := c.surveySlot(ctx, change.Database, name); err == nil && after.live != nil {
		return after.live, nil
	}
	return &ir.SlotStatus{Slot: *change.Desired}, nil
}

// settledSlot fails while the slot is still being created by a backend whose client has gone.
func settledSlot(ctx context.Context, tx *pg.Tx, name ir.Name) (*ir.SlotStatus, error) {
	found := catalog.Slots{}
	err := tx.Run(ctx, catalog.ReadSlots(major(tx), found, name))
	if live := found[name]; err == nil && live != nil && live.PID != 0 {
		return nil, slotInUse(live)
	}
	return found[name], err
}

func slotInUse(slot *ir.SlotStatus) error {
	return advised(fmt.Errorf("slot %s is active: pid %d is using it", slot.Name, slot.PID), stopConsumer)
}

const stopConsumer = "Nothing was changed. Stop its consumer, or destroy or disable its subscription, and run again."

// PlanSlotRemoval says what a drop loses.
func (c *Client) PlanSlotRemoval(ctx context.Context, database, name ir.Name, waivers check.Waivers, replaced bool) (Plan, error) {
	s := slotSurvey{live: &ir.SlotStatus{Slot: ir.Slot{Name: name}}, canReplicate: true}
	if !c.Offline() {
		var err error
		if s, err = c.surveySlot(ctx, database, name); isNoDatabase(err) || err == nil && s.live == nil {
			return Plan{}, nil
		} else if err != nil {
			return Plan{}, err
		}
	}
	subject := SlotSubject(name)
	subject.Gone = !replaced
	findings := append(c.checker(&s.facts).SlotPrivileges(s.canReplicate), check.SlotDrop(s.live))
	return c.plan(subject, findings, waivers, diff.Slot(&s.live.Slot, nil)), nil
}

// DropSlot drops a slot, unless it is still active after a short wait: its consumer may go in the same run.
func (c *Client) DropSlot(ctx context.Context, database, name ir.Name) error {
	s, err := c.surveySlot(ctx, database, name)
	if isNoDatabase(err) || err == nil && s.live == nil {
		return nil
	} else if err != nil {
		return err
	}
	steps := diff.Slot(&s.live.Slot, nil)
	err = c.settle(ctx, database, c.execute(ctx, database, steps), func(ctx context.Context, tx *pg.Tx) (bool, error) {
		live, err := settledSlot(ctx, tx, name)
		return live == nil, err
	})
	switch pg.State(err) {
	case pgerrcode.ObjectInUse:
		return advised(err, stopConsumer)
	case pgerrcode.UndefinedObject: // Its subscription took it along.
		return nil
	}
	return explain(err, SlotSubject(name), c.checker(&s.facts).SlotPrivileges(s.canReplicate), steps)
}

// ReadSlot reads a slot, which is nil if it or its database is gone.
func (c *Client) ReadSlot(ctx context.Context, database, name ir.Name) (*ir.SlotStatus, error) {
	s, err := c.surveySlot(ctx, database, name)
	if isNoDatabase(err) {
		err = nil
	}
	return s.live, err
}

// ListSlots reads the slots of a database, in order, or every slot of the server when database is empty.
func (c *Client) ListSlots(ctx context.Context, database ir.Name) ([]*ir.SlotStatus, error) {
	found := catalog.Slots{}
	err := c.cluster.Read(ctx, string(cmp.Or(database, c.Database())), func(tx *pg.Tx) error { return tx.Run(ctx, catalog.ReadSlots(major(tx), found)) })
	var slots []*ir.SlotStatus
	for _, name := range slices.Sorted(maps.Keys(found)) {
		if database == "" || found[name].Database == database {
			slots = append(slots, found[name])
		}
	}
	return slots, err
}

// SlotNames names the slots of a database.
func (c *Client) SlotNames(ctx context.Context, database ir.Name) (ir.Names, error) {
	slots, err := c.ListSlots(ctx, database)
	var names ir.Names
	for _, slot := range slots {
		names = append(names, slot.Name)
	}
	return names, err
}
