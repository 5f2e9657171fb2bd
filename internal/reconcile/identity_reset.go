package reconcile

import (
	"context"
	"errors"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

var errLeaveAlone = errors.New("the identity stays as it is")

func (i IdentityChange) reset() IdentityChange {
	i.Desired.Identity = ir.Identity{Mode: ir.IdentityDefault}
	return i
}

// PlanIdentityReset checks a destroy. Whether the table is still published is for the apply to see, since its
// publication may go in the same run.
func (c *Client) PlanIdentityReset(ctx context.Context, change IdentityChange) (plan Plan, err error) {
	if c.Offline() {
		return plan, nil
	}
	err = c.cluster.Read(ctx, string(change.Database), func(tx *pg.Tx) error {
		s, err := newIdentitySurvey(ctx, tx, change.reset())
		if err == nil && s.facts.Tables.Get(change.Desired.Table) != nil {
			plan = c.plan(IdentitySubject(change.Desired.Table), s.findings(c), change.Waivers, s.steps)
		}
		return err
	})
	if isNoDatabase(err) {
		err = nil
	}
	return plan, err
}

// ResetIdentity goes back to the default identity. Where that would block writes it changes nothing, whatever is
// waived, and returns the reasons.
func (c *Client) ResetIdentity(ctx context.Context, change IdentityChange) (kept []check.Report, err error) {
	err = c.writeIdentity(ctx, change.reset(), func(s *identitySurvey, guards []check.Finding) error {
		kept = check.Kept(IdentitySubject(change.Desired.Table), guards)
		if table := s.facts.Tables.Get(change.Desired.Table); len(kept) > 0 || table == nil || !table.IsTable() {
			return errLeaveAlone
		}
		return nil
	})
	if errors.Is(err, errLeaveAlone) || isNoDatabase(err) {
		err = nil
	}
	return kept, err
}
