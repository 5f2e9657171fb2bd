package reconcile

import (
	"context"
	"errors"
	"slices"

	"github.com/jackc/pgerrcode"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlgen"
)

const standInName ir.Name = "terraform connection test"

// StandIn is a subscription without a slot that is created and rolled back. It shows whether its server can log in to a
// publisher, and which tables it finds there.
type StandIn struct {
	Connection   ir.ConnInfo
	Server       ir.Name
	Publications ir.Names
	// Owner is the role that creates it, if that is not the provider's.
	Owner ir.Name
	// BySuperuser spares the trial of the role's rights.
	BySuperuser bool
	// IfRecorded says how much of it is worth a password in a statement that the server may record.
	IfRecorded StandInNeed
}

// StandInNeed is what a caller cannot do without.
type StandInNeed int

// The needs.
const (
	NeedsNothing StandInNeed = iota
	// NeedsLogin is met without the publications, so that no missing table fails the statement and has it logged.
	NeedsLogin
	NeedsTables
)

// StandInResult is what a stand-in has shown.
type StandInResult struct {
	// Tables is nil unless they were asked for, and the server accepted the stand-in.
	Tables   map[ir.TableName]bool
	Warnings pg.Warnings
	// LoginFailure is set if the server could not connect. Refused is set for any other refusal, which is the real
	// statement's to report.
	LoginFailure *pg.Error
	Refused      bool
	// Recorded is set if a password was sent that the server may have recorded.
	Recorded bool
}

// Meets reports whether another stand-in would show nothing more that is needed.
func (r StandInResult) Meets(need StandInNeed) bool {
	return r.Tables != nil || r.LoginFailure != nil || r.Refused || r.Recorded && need != NeedsTables
}

// TryStandIn creates one here, and rolls that back.
func (p Place) TryStandIn(ctx context.Context, standIn StandIn) (StandInResult, error) {
	var result StandInResult
	err := p.Cluster.Rehearse(ctx, string(p.Database), func(tx *pg.Tx) (err error) {
		result, err = standIn.create(ctx, tx)
		return err
	})
	refusal, refused := errors.AsType[*pg.Error](err)
	if !refused {
		return result, err
	}
	if refusal.State == pgerrcode.ConnectionFailure {
		refusal.Statement = pg.Statement{}
		result.LoginFailure = refusal
	} else {
		result.Refused = true
	}
	return result, nil
}

func (s StandIn) create(ctx context.Context, tx *pg.Tx) (StandInResult, error) {
	var result StandInResult
	// The warnings of a trial, and of a name that is no publication's, are not the caller's.
	ctx = new(pg.Warnings).Collect(ctx)
	subscription := &ir.Subscription{Name: standInName, Connection: s.Connection, Server: s.Server, Publications: s.Publications}
	step := diff.CreateSubscription{Subscription: subscription}
	if HoldsSecret(step) {
		var trials []diff.Step
		if !s.BySuperuser {
			trials = append(trials, step)
		}
		hidden, err := BeginWithSecret(ctx, tx, trials...)
		if err != nil || !hidden && s.IfRecorded == NeedsNothing {
			return result, err
		}
		result.Recorded = !hidden
	}
	if result.Recorded && s.IfRecorded == NeedsLogin {
		subscription.Publications = ir.Names{standInName}
		return result, tx.Run(ctx, DDL([]diff.Step{step})...)
	}

	var becomeOwner []pg.Statement
	if s.Owner != "" {
		becomeOwner = append(becomeOwner, pg.Statement{SQL: "SET LOCAL ROLE " + sqlgen.Ident(s.Owner)})
	}
	var status ir.Status
	statements := slices.Concat(becomeOwner, DDL([]diff.Step{step}), catalog.ReadStatus(Major(tx), standInName, &status))
	if err := tx.Run(result.Warnings.Collect(ctx), statements...); err != nil {
		return result, err
	}
	result.Tables = status.Copied
	return result, nil
}
