package subscription

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"slices"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
)

// unfinishedRecopies names the tables that an earlier apply has emptied. They are copied whatever recopy says by now.
func (p *proposal) unfinishedRecopies() []ir.TableName {
	tables := slices.Clone(p.Repair.Emptied)
	for _, aside := range p.asides {
		tables = append(tables, aside.Name)
	}
	slices.SortFunc(tables, ir.TableName.Compare)
	return slices.Compact(tables)
}

// askedRecopies names the tables of the entries that are to be acted on.
func (p *proposal) askedRecopies() []ir.TableName {
	if p.Repair.Imported {
		return nil
	}
	return p.Repair.Recopy
}

// readRecopy reads the tables that may be copied again. One that stands aside is given under its own name.
func (p *proposal) readRecopy(ctx context.Context) error {
	names := slices.Concat(p.askedRecopies(), p.unfinishedRecopies())
	if len(names) == 0 {
		return nil
	}
	for _, aside := range p.asides {
		names = append(names, aside.Temporary)
	}
	err := p.client.ReadOne(ctx, p.Database, func(ir.Major) pg.Statement { return catalog.ReadLocalTables(names, &p.recopy.Known) })
	for _, aside := range p.asides {
		p.recopy.Known = slices.DeleteFunc(p.recopy.Known, func(table *ir.LocalTable) bool { return table.Name == aside.Name })
		if table := p.recopy.Known.Get(aside.Temporary); table != nil {
			table.Name = aside.Name
		}
	}
	return err
}

// copiedAfterChange is status.Copied, with the tables that are copied again as yet to be copied.
func (p *proposal) copiedAfterChange() map[ir.TableName]bool {
	if len(p.recopy.Known) == 0 {
		return p.status.Copied
	}
	copied := maps.Clone(p.status.Copied)
	for _, table := range p.recopy.Known {
		if copied[table.Name] {
			copied[table.Name] = false
		}
	}
	return copied
}

// proposeRecopy follows the checks of the link. It only reads, apart from the apply's rehearsal.
func (p *proposal) proposeRecopy(ctx context.Context) error {
	if p.Repair.Imported {
		p.findings = append(p.findings, subscribing.RecopyOnlyRecorded(p.Repair.Recopy)...)
	}
	asked, unfinished := p.askedRecopies(), p.unfinishedRecopies()
	if len(asked)+len(unfinished) == 0 {
		return nil
	}
	published, err := p.findPublished(ctx)
	if err != nil {
		return err
	}
	rights, err := p.readRepairRights(ctx)
	if err != nil {
		return err
	}

	choice := subscribing.RecopyChoice{Subscription: p.live.Name, Known: p.recopy.Known, Published: published}
	// No entry can be corrected for an unfinished table that has since been dropped or unpublished.
	resumed, _ := choice.Choose(unfinished)
	tables, refusals := choice.Choose(slices.Concat(asked, resumed.Names()))
	p.repairs.putBack = diff.StopAndPutBack(p.live.Name, p.asides, p.live.Enabled)
	p.findings = append(p.findings, refusals...)
	if len(tables) == 0 {
		return nil
	}
	p.recopy.Tables, p.recopy.ByCatalog = tables, p.facts.Server.Superuser
	p.recopy.Fenced = p.fence.Gate != ""
	p.repairs.recopy = diff.Recopy(p.Desired.Name, p.recopy)
	fresh := slices.DeleteFunc(tables.Names(), func(name ir.TableName) bool { return resumed.Get(name) != nil })
	p.findings = slices.Concat(subscribing.BeforeRecopy(p.findings, tables.Names()), subscribing.RecopyBlockers(p.link().Subscription),
		subscribing.UnfinishedRecopy(resumed.Names()), subscribing.EmptiedTables(fresh), subscribing.Recopy(p.client.Checker(&p.facts), p.live.Name, p.recopy, p.publisher, rights))
	if len(fresh) > 0 {
		p.findings = append(p.findings, subscribing.StopsBeforeCopy(p.findOtherClashes(ctx))...)
	}

	// Only a subscribed table is ever emptied. And the refresh that takes a table out copies nothing, so it must find no new one.
	joins := slices.ContainsFunc(tables, func(table *ir.LocalTable) bool { return !table.Subscriptions.Has(p.live.Name) })
	if joins || !p.recopy.ByCatalog && p.mayFindNewTables(published) {
		p.Refresh, p.added = true, p.unsubscribed
	}
	return nil
}

// findOtherClashes names the tables, beyond those that are copied, on which disable_on_error is sure to stop the subscription
// again. It names none where the slot cannot show that.
func (p *proposal) findOtherClashes(ctx context.Context) []ir.TableName {
	stopsAgain := subscribing.StoppedItself(p.live, p.status) && p.link().Subscription.Options[ir.DisableOnError] == ir.On
	sameStream := p.keepsSlot() && !p.moves() && p.Repair.Skip == 0 && slices.Equal(p.live.Publications, p.Desired.Publications)
	if !stopsAgain || !sameStream || p.publisher == nil {
		return nil
	}
	peek, err := newPeek(ctx, p.client, p.Database, p.live)
	if err != nil || peek.Applied == "" {
		return nil
	}
	var next ir.Transaction
	if err := p.source().peek(ctx, func(major ir.Major) pg.Statement { return peek.ReadNext(major, &next) }); err != nil {
		return nil
	}
	// A table that is not ready may have the row from its own copy.
	return slices.DeleteFunc(p.notRecopied(ir.SortedTables(p.findDuplicates(ctx, next))), func(table ir.TableName) bool {
		return p.status.States[table] != ir.TableReady
	})
}

// mayFindNewTables spares a refresh where it can. The server refuses one once disable_on_error has stopped the
// subscription again, which a table that is yet to be emptied does within moments.
func (p *proposal) mayFindNewTables(published map[ir.TableName]bool) bool {
	if p.publisher != nil {
		return len(p.unsubscribed) > 0
	}
	return published == nil || slices.ContainsFunc(ir.SortedTables(published), func(table ir.TableName) bool { return p.status.OIDs[table] == 0 })
}

// findPublished gives nil if the published tables cannot be learnt. An apply asks through the subscriber's own server, and
// fails if that cannot connect, as the copy then could not.
func (p *proposal) findPublished(ctx context.Context) (map[ir.TableName]bool, error) {
	var published map[ir.TableName]bool
	if p.publisher != nil {
		published = setOf(p.publisher.Sources)
	}
	// The checks refuse a recopy whose login is expected to fail, so its password need not be sent.
	expectedFailure := p.refuseExpectedFailure()
	if p.planning || p.link().Subscription.Connection == nil || expectedFailure != nil {
		return published, nil
	}
	need := reconcile.NeedsTables
	if p.publisher != nil {
		need = reconcile.NeedsLogin
	}
	seen, err := p.rehearse(ctx, p.target.Publications, need)
	switch {
	case seen.LoginFailure != nil:
		return nil, reconcile.WithAdvice(seen.LoginFailure, "Nothing was changed, since a table that is emptied could not be copied. "+checkConninfo)
	case seen.Tables == nil:
		return published, err
	}
	return setOf(seen.Tables), nil
}

func setOf[V any](byTable map[ir.TableName]V) map[ir.TableName]bool {
	set := map[ir.TableName]bool{}
	for table := range byTable {
		set[table] = true
	}
	return set
}

// recopying reports whether the apply must see copies finish, whatever wait_for_sync says.
func (p *proposal) recopying() bool { return len(p.repairs.recopy) > 0 || p.Repair.Recopying }

// notRecopied leaves out the tables that are copied again, which mends whatever else is to be said of their rows.
func (p *proposal) notRecopied(tables []ir.TableName) []ir.TableName {
	return slices.DeleteFunc(slices.Clone(tables), func(table ir.TableName) bool { return p.recopy.Tables.Get(table) != nil })
}

// runRecopy empties the tables and starts their copy. It returns the warnings that came up.
func (p *proposal) runRecopy(ctx context.Context) ([]check.Finding, error) {
	if len(p.repairs.recopy) == 0 {
		return nil, nil
	}
	before, err := readStatus(ctx, p.client, p.Database, p.Desired.Name)
	if err != nil {
		return nil, err
	}
	for _, table := range p.recopy.Tables {
		if before.OIDs[table.Name] != table.OID {
			return nil, fmt.Errorf("%s is not subscribed, even after a refresh, so no table was emptied; correct its name in recopy, or publish it first", table.Name)
		}
	}

	tflog.Info(ctx, "Emptying tables to copy them again", map[string]any{"subscription": p.Desired.Name, "tables": check.SomeTables(p.recopy.Tables.Names())})
	var warnings []check.Finding
	for _, stage := range stages(p.repairs.recopy) {
		err := p.runStage(ctx, stage)
		empties := has[diff.TruncateTables](stage) || has[diff.DeleteRows](stage)
		if empties && (err == nil || errors.Is(err, pg.ErrOutcomeUnknown)) {
			p.repaired.Emptied = p.recopy.Tables.Names()
		}
		if refresh, refreshes := stage[0].(diff.Refresh); err == nil && refreshes && !refresh.CopyData {
			warnings, err = p.findJoined(ctx, before)
		}
		if err != nil {
			return warnings, p.abandonRecopy(ctx, err)
		}
	}
	return warnings, nil
}

// findJoined follows the refresh that copies nothing.
func (p *proposal) findJoined(ctx context.Context, before ir.Status) ([]check.Finding, error) {
	now, err := readStatus(ctx, p.client, p.Database, p.Desired.Name)
	return subscribing.JoinedUncopied(slices.DeleteFunc(ir.SortedTables(now.OIDs), func(table ir.TableName) bool { return before.OIDs[table] != 0 })), err
}

// abandonRecopy follows a failure. It gives each table its name again, and lets the others flow.
func (p *proposal) abandonRecopy(ctx context.Context, failure error) error {
	ctx, cancel := reconcile.ForCleanup(ctx)
	defer cancel()
	now, err := readSnapshot(ctx, p.client, p.Database, p.Desired.Name)
	if err == nil {
		err = p.runRepair(ctx, diff.StopAndPutBack(p.Desired.Name, now.asides, false))
	}
	err = errors.Join(err, execute(ctx, p.client, p.Database, diff.SetEnabled{Subscription: p.Desired.Name, Enabled: true}))
	outcome := "No table was emptied."
	if len(p.repaired.Emptied) > 0 {
		outcome = check.SomeTables(p.repaired.Emptied) + " may have been emptied, and not copied yet. The next apply finishes that."
	}
	if err != nil {
		outcome += " Until the next apply the subscription may be disabled, and a table may stand aside under a name that starts with " + ir.AsidePrefix + "."
	}
	return reconcile.WithAdvice(failure, outcome)
}
