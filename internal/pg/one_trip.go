package pg

import (
	"context"
	"errors"
	"fmt"

	"terraform-provider-postgresql/internal/ir"
)

var errNeedsOwnTrip = errors.New("the statement can only be sent by Run")

// TryInOneTrip sends several whole transactions in one round trip, and reports which have committed. None waits long for a
// lock. It returns no errors: the caller repeats a failed transaction with Write to learn why it fails.
func (c *Cluster) TryInOneTrip(ctx context.Context, database string, transactions [][]Statement) (committed []bool) {
	committed = make([]bool, len(transactions))
	_ = c.try(ctx, database, noTransaction, lockState{firstOfMany: true}, func(tx *Tx) error {
		messages, err := tx.asMessages(transactions)
		if err != nil {
			return err
		}
		for i, m := range messages {
			// The last statement completes after the commit.
			m[len(m)-1] = m[len(m)-1].Then(func() { committed[i] = true })
		}
		return tx.send(ctx, batch{messages: messages})
	})
	return committed
}

// RunInOneTrip sends several whole transactions in one round trip, and returns the first error. The later ones run even if
// an earlier one fails, and a lock timeout replays them all, so each must be safe to repeat.
func (c *Cluster) RunInOneTrip(ctx context.Context, database string, transactions ...[]Statement) error {
	return c.retry(ctx, database, noTransaction, func(tx *Tx) error {
		messages, err := tx.asMessages(transactions)
		if err != nil {
			return err
		}
		err = tx.send(ctx, batch{messages: messages})
		if errors.Is(err, ErrConnectionLost) {
			return fmt.Errorf("%w: %w", ErrOutcomeUnknown, err)
		}
		return err
	})
}

// asMessages makes one message of each transaction, which the message's first error rolls back.
func (t *Tx) asMessages(transactions [][]Statement) ([]message, error) {
	messages := make([]message, len(transactions))
	for i, statements := range transactions {
		m := append(message{{SQL: "SET TRANSACTION ISOLATION LEVEL READ COMMITTED" + t.accessMode()}}, t.settings()...)
		guarded, _ := guardTableQueries(statements)
		for _, s := range guarded {
			switch {
			case s.readsTables() && s.Refused == nil:
				m = append(m, s.before...)
				m = append(m, s)
			case s.OwnerCode != ir.NoOwnerCode || s.RunAs != "" || s.holdsSecret():
				return nil, errNeedsOwnTrip
			case s.needsTrustedPath():
				m = append(m, useTrustedPath(nil)...)
				m = append(m, s, useBuiltInPath)
			default:
				m = append(m, s)
			}
		}
		messages[i] = m
	}
	return messages, nil
}
