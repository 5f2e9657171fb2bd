package pg

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/ir"
)

// Run sends the statements and stops at the first error. Under Cluster.Read each call is a transaction of its own. A call
// takes one round trip, and one more for each statement that depends on the outcome of those before it.
func (t *Tx) Run(ctx context.Context, statements ...Statement) error {
	if len(statements) == 0 {
		return nil
	}
	if err := t.connect(ctx); err != nil {
		return err
	}
	var b batch
	if err := t.beginFor(ctx, &b, statements); err != nil {
		return err
	}
	statements, queries := guardTableQueries(guardFilters(t.limitLockWaits(statements)))
	// A LOCK often fails, and the server would log an error for each statement that was sent behind it.
	afterLock := 1 + slices.IndexFunc(statements, func(s Statement) bool { return s.OnlyWaits })

	var unsent []Statement
	for i, s := range statements {
		// After a failed statement, one with a secret would fail too and so be logged. It is therefore sent only once the
		// earlier ones have succeeded.
		mayBeLogged := s.holdsSecret() && !t.secrecy.hidden
		if len(unsent) > 0 && (i == afterLock || mayBeLogged) {
			b.add(unsent...)
			unsent = nil
			if err := t.flush(ctx, &b); err != nil {
				return err
			}
		}
		if mayBeLogged {
			unsent = append(unsent, t.extendLockTimeout(true))
		}
		if s.RunAs != "" {
			unsent = append(unsent, s.confinedTo(s.RunAs)...)
			continue
		}
		if s.OwnerCode == ir.NoOwnerCode || s.readsTables() {
			unsent = append(unsent, s)
			continue
		}
		b.add(unsent...)
		var err error
		unsent, err = t.confineOwnerCode(ctx, &b, s)
		if err != nil {
			return err
		}
	}
	b.add(unsent...)
	if !t.writes {
		b.add(Statement{SQL: "COMMIT"})
	}
	if err := t.send(ctx, b); err != nil {
		return err
	}
	return t.runAsOwners(ctx, queries)
}

// beginFor starts the transaction that the statements need, unless one is open. It adds the BEGIN to b, and sends it at
// once if DDL or a secret follows.
func (t *Tx) beginFor(ctx context.Context, b *batch, statements []Statement) error {
	holdsSecret := slices.ContainsFunc(statements, Statement.holdsSecret)
	switch {
	case holdsSecret && (!t.writes || t.open() && !t.secrecy.tried):
		return errNotHidden
	case t.open():
		return nil
	case holdsSecret:
		_, err := t.BeginHidden(ctx)
		return err
	case t.writes:
		b.add(t.beginWriting()...)
	case slices.ContainsFunc(statements, Statement.readsTables):
		b.add(t.begin(beginTableQueries)...)
	default:
		b.add(t.begin(beginRead)...)
	}
	// The server would run DDL that follows a failed BEGIN, and commit it.
	if slices.ContainsFunc(statements, func(s Statement) bool { return s.DDL }) {
		return t.flush(ctx, b)
	}
	return nil
}

// runAlone sends a statement that the server refuses inside a transaction block. The settings and their undoing
// travel with it, so that a pooler keeps them on one server connection.
func (t *Tx) runAlone(ctx context.Context, statement Statement) error {
	if statement.OwnerCode != ir.NoOwnerCode || statement.RunAs != "" {
		return errNeedsOwnTrip
	}
	// The server would run the statement even after a failed SET ROLE, so the role is tried first.
	if t.cluster.settings.Role != "" {
		if err := t.Run(ctx, Statement{SQL: "SELECT"}); err != nil {
			return err
		}
	}
	set := message{{
		SQL:  `SELECT set_config('lock_timeout', $1, false), set_config('role', COALESCE(NULLIF($2, ''), current_setting('role')), false)`,
		Args: []Arg{t.lockTimeout(), Text(t.cluster.settings.Role)},
	}}
	if statement.holdsSecret() {
		set = append(set, t.extendLockTimeout(false))
	}
	if statement.WaitsWithoutLimit {
		set[0].Args[0] = Int(0)
	}
	reset := message{{SQL: "RESET lock_timeout"}, {SQL: "RESET role"}, {SQL: "RESET search_path"}}
	if t.prepared.readOnlyByFence {
		set = append(set, Statement{SQL: "SET default_transaction_read_only TO off"})
		reset = append(reset, Statement{SQL: "RESET default_transaction_read_only"})
	}
	// The built-in path has a message to itself, so that it stays if the next one fails.
	messages := []message{{{SQL: "SET search_path TO " + builtInPath}}, set}
	if statement.needsTrustedPath() {
		messages = append(messages, useTrustedPathInSession())
	}
	messages = append(messages, message{statement}, reset)
	if statement.holdsSecret() {
		messages = slices.Concat(t.hide(), messages, t.reveal())
	}
	err := t.send(ctx, batch{messages: messages})
	if errors.Is(err, ErrConnectionLost) {
		return fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
	}
	return err
}
