package subscription

import (
	"context"
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile"
	"terraform-provider-postgresql/internal/reconcile/follow"
)

// Result is how far a change got, and so comes with an error too.
type Result struct {
	// Exists is set when the subscription is there and belongs in the state.
	Exists bool
	// Applied is set when every step has run, which leaves at most the wait for the first copy.
	Applied bool
	// Refreshed is set when those steps have brought the tables into line with the publications.
	Refreshed bool
	// RefreshesFirst is set if the subscription was not to read before a refresh, whether or not that was asked for.
	RefreshesFirst bool
	// Live is the subscription as it was left, if that could be read.
	Live     *Live
	Warnings []check.Report
	// Overlapped holds the tables in which its publications overlapped when an apply last saw it run.
	Overlapped []ir.TableName
	// Ledger is for the next change, and is set only with Applied.
	Ledger ir.Ledger
	// Past and StrictCopy are for the next change too.
	Past       Past
	StrictCopy bool
	// SchemaNotes is for the next change as well. Pending words what sync_schema has left for that.
	SchemaNotes follow.Notes
	Pending     []string
	// Skipped is set once the transaction of skip_lsn has been skipped, which must not be tried again.
	Skipped bool
	// Emptied and Recopying are for the next change's Repair.
	Emptied   []ir.TableName
	Recopying bool
}

// Apply creates or changes a subscription.
func Apply(ctx context.Context, c *reconcile.Client, change Change) (result Result, err error) {
	result = Result{Exists: change.Prior != nil, Overlapped: change.Overlapped, Emptied: change.Repair.Emptied, Recopying: change.Repair.Recopying}
	result.Past, result.StrictCopy, result.SchemaNotes = change.Past, change.StrictCopy, change.SchemaNotes
	req, err := newRequest(c, change, forApply)
	if err != nil {
		return result, err
	}
	r, err := prepareWhenPossible(ctx, c, req)
	if err != nil {
		return result, err
	}

	subject := Subject(change.Desired.Name)
	result.RefreshesFirst = refreshesToStart(req, r.seen)
	defer func() { result.SchemaNotes, result.Pending = r.schemaResult() }()
	if r, err = r.prepareSchema(ctx); err != nil {
		return result, err
	}
	err = r.run(ctx)
	if err == nil {
		result.Live, err = r.readBack(ctx)
	}
	result.Exists, result.Skipped, result.Emptied = r.done.exists, r.done.skipped, r.done.emptied
	result.Warnings = c.Reports(subject, r.done.warnings, change.Waivers)
	if err != nil {
		if result.Exists {
			result.Live = r.readAfterFailure(ctx)
		}
		if result.Live != nil {
			result.Past = change.Past.Seen(result.Live)
		}
		return result, advice.Explain(err, subject, r.findings, r.steps.definition)
	}
	result.Applied, result.Refreshed = true, diff.Refreshes(r.steps.definition)
	result.Overlapped, result.Emptied = r.overlapped, nil
	result.Ledger = ledgerAfter(r.seen, r.action, r.isWaived)
	result.Recopying = awaitsRecopy(req, r.action)
	result.Past, result.StrictCopy = r.readPastAfterChange(ctx, result.Live), r.target.StrictCopy
	if err := r.awaitFormerWorker(ctx); err != nil {
		return result, err
	}
	if !change.Desired.Enabled || r.seen.held() {
		return result, nil
	}

	warnings, err := r.awaitWithSchema(ctx)
	result.Warnings = append(result.Warnings, c.Reports(subject, warnings, change.Waivers)...)
	result.Exists, result.Recopying = r.done.exists, result.Recopying && err != nil
	return result, err
}

// prepareWhenPossible repeats prepare while the only obstacle is a publication or a slot that does not exist. Another
// resource of the same run may be making it, since a configuration can name it without referring to that resource.
// Likewise, the run may be dropping the subscription whose room or tables another needs.
func prepareWhenPossible(ctx context.Context, c *reconcile.Client, req request) (prepared *runner, err error) {
	mayBeOnItsWay := func(err error) bool {
		return reconcile.RefusedFor(check.UndeclaredPublication)(err) || reconcile.RefusedFor(check.SlotLost)(err) || reconcile.RefusedFor(check.SubscribedTwice)(err) ||
			req.Prior == nil && reconcile.RefusedFor(check.ReplicationLimit)(err)
	}
	passwordRecorded := false
	err = reconcile.RetryWhile(ctx, reconcile.OtherResourceWait, mayBeOnItsWay, func() (err error) {
		// Each try would put the password in the server's log again, so only one more is made, at the end of the wait.
		if passwordRecorded {
			if err := pg.Sleep(ctx, reconcile.OtherResourceWait); err != nil {
				return err
			}
		}
		reader := newReader(c, req)
		prepared, err = prepare(ctx, reader)
		passwordRecorded = reader.standIns.PasswordRecorded
		return err
	})
	return prepared, err
}

// prepare reads and decides, and fails where the change must not begin.
func prepare(ctx context.Context, r reader) (*runner, error) {
	s, err := readSnapshot(ctx, r.subscriber, r.req.currentName())
	if err != nil {
		return nil, err
	}
	r.req = underTwoPhase(r.req, s)
	req := r.req
	seen, err := r.observe(ctx, s)
	if err != nil {
		return nil, err
	}
	d := decide(req, seen)
	if nameTaken(req, seen) {
		return nil, &reconcile.NameTakenError{}
	}
	if err := r.refuse(d.findings); err != nil {
		return nil, err
	}
	if has[diff.SetOwner](d.steps.definition) {
		if _, exists := seen.facts.Roles.Get()[d.target.Owner]; !exists {
			return nil, fmt.Errorf("its owner, role %q, does not exist; correct the name, or create the role first", d.target.Owner)
		}
	}

	var previewed []check.Finding
	streamed, tablesKnown := seen.destinations.streamed, d.link.Publisher != nil
	if needsPreview(seen, d.action) {
		preview, err := r.readPreview(ctx, seen, d.action)
		if err != nil {
			return nil, err
		}
		previewed = checkPreview(req, seen, d.action, preview)
		streamed = slices.Concat(streamed, preview.added.destinations.streamed)
		tablesKnown = preview.published != nil
	}
	if req.copyBarred && diff.Refreshes(d.steps.all()) && !tablesKnown {
		return nil, errCopyBarred
	}
	if mayHideMissingPublication(seen, d.action) {
		empty, err := r.readEmptyPublications(ctx, seen, d.action)
		if err != nil {
			return nil, err
		}
		previewed = missingOrEmpty(empty)
	}
	if err := r.refuse(previewed); err != nil {
		return nil, err
	}
	done := outcome{exists: seen.live != nil, emptied: req.Repair.Emptied, warnings: previewed}
	return &runner{reader: r, seen: seen, decision: d, streamed: streamed, mendsStream: seen.schema.mendsStream(), done: done}, nil
}
