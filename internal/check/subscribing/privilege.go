package subscribing

import (
	"fmt"
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/diff"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// SubscriptionChange checks the steps from live, which may be nil.
func SubscriptionChange(c check.Checker, live *ir.Subscription, steps []diff.Step) []check.Finding {
	if len(steps) == 0 {
		return nil
	}
	n, owner := c.MissingRights(), c.Server().Role
	n.NeedWritableServer()
	if live != nil {
		owner = live.Owner
		n.NeedOwnership(check.AtName, "subscription "+string(live.Name), owner, n.Inherits(owner))
	}
	if live != nil && live.Options[ir.PasswordRequired] == ir.Off && slices.ContainsFunc(steps, altersSubscription) {
		n.NeedSuperuser(check.AtPasswordRequired, "changing a subscription with password_required = false")
	}
	var findings []check.Finding
	for _, step := range steps {
		switch step := step.(type) {
		case diff.CreateSubscription:
			createRights(n, step.Subscription)
		case diff.RenameSubscription:
			if c.Server().Major.Has(ir.SubscriberRole) {
				n.NeedCreateOnDatabase(check.AtName, c.Server().Role, c.Server().CanCreate)
			}
		case diff.SetOwner:
			handOverSubscription(n, owner, step.Owner)
		case diff.SetOption:
			if step.Option == ir.PasswordRequired && step.Value == ir.Off {
				n.NeedSuperuser(check.AtPasswordRequired, "password_required = false")
			}
			if step.Option == ir.TwoPhase && !c.Server().Major.Has(ir.AlterTwoPhase) {
				findings = append(findings, check.Finding{
					Code: check.SubscriptionNeedsVersion, Attribute: check.Attribute(ir.TwoPhase),
					Problem: fmt.Sprintf("changing two_phase needs PostgreSQL %d or later, and the server is %d", ir.AlterTwoPhase.Since, c.Server().Major),
					Remedy:  check.Advise("Leave it as it is, or destroy the subscription and create it again, which loses its position."),
				})
			}
		}
	}
	return append(findings, n.Findings...)
}

func altersSubscription(step diff.Step) bool {
	switch step.(type) {
	case diff.DropSubscription, diff.SetComment, diff.RenameSubscription:
		return false
	}
	return true
}

func handOverSubscription(n *check.MissingRights, from, to ir.Name) {
	owner, changes := n.NeedToChangeOwner(from, to)
	switch {
	case !changes:
	case n.Server().Major.Has(ir.SubscriberRole):
		n.NeedCreateOnDatabase(check.AtOwner, n.Server().Role, n.Server().CanCreate)
	case !owner.Superuser:
		// This holds whoever asks, a superuser too.
		n.Findings = append(n.Findings, check.Finding{
			Code: check.MissingPrivilege, Attribute: check.AtOwner, Remedy: check.Advise("Leave owner out, or name a role that is a superuser, or a member of the service's admin role, already."),
			Problem: fmt.Sprintf("%s is not a superuser, which a subscription's owner must be before PostgreSQL 16", to),
		})
	}
}

func createRights(n *check.MissingRights, subscription *ir.Subscription) {
	role := n.Server().Role
	if !n.Server().Major.Has(ir.SubscriberRole) {
		n.NeedSuperuser(check.AtName, "a subscription before PostgreSQL 16")
		return
	}
	if !n.Inherits(ir.CreateSubscriptionRole) {
		n.Add(check.AtName, fmt.Sprintf("%s is not a member of %s", role, ir.CreateSubscriptionRole), sqlgen.GrantCreateSubscription(role))
	}
	n.NeedCreateOnDatabase(check.AtName, role, n.Server().CanCreate)
	if subscription.Options[ir.PasswordRequired] == ir.Off {
		n.NeedSuperuser(check.AtPasswordRequired, "password_required = false")
	} else if subscription.Server == "" && subscription.Connection["password"] == "" && !n.Server().Superuser && !n.Server().Admin {
		n.Findings = append(n.Findings, check.Finding{
			Code: check.MissingPrivilege, Attribute: check.AtName, Remedy: check.Advise("Give the password in " + n.Sides.Password + "."),
			Problem: fmt.Sprintf("%s is not a superuser, so its subscription must log in with a password", role),
		})
	}
}
