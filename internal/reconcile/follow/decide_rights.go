package follow

import (
	"slices"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/ir"
)

// This file keeps a role of the publisher from gaining rights on the subscriber through the code that is copied.

// checkRights refuses the code that the plan copies wherever it would run as another role than on the publisher.
func (p *planner) checkRights() {
	for _, t := range p.tables {
		for _, holder := range p.codeHolders(t) {
			if p.bringsCode(t, holder) {
				p.checkWriters(t, holder)
				p.checkWrittenCode(t, holder)
			}
		}
		p.checkKeylessTable(t)
		// Each row of a partition is tested against the keys above it.
		for member := t; member.want.IsPartition() && len(member.parents) > 0; member = member.parents[0] {
			if above := member.parents[0]; p.hasKeyCode(above) && p.written[t.want] {
				p.checkWriters(t, above.want)
			}
		}
	}
}

// bringsCode reports whether the plan gives a part of a table a role's code, or changes that.
func (p *planner) bringsCode(t *table, holder *ir.SchemaObject) bool {
	if !p.isUntrusted(holder) {
		return false
	}
	return p.written[holder] || p.isThere(t, holder) && len(p.writtenCodeOf(holder)) > 0
}

func (p *planner) isThere(t *table, holder *ir.SchemaObject) bool {
	switch holder.ID.Kind {
	case ir.ColumnKind:
		return t.have == nil || t.byName[ownName(holder)].have != nil
	case ir.DefaultKind:
		return firstPart(t.byName[ownName(holder.Parent)].have, ir.DefaultKind) != nil
	case ir.TableKind:
		return t.have != nil
	default:
		return t.rules[holder] != nil
	}
}

// writtenCodeOf gives the objects with a role's code that the plan creates or replaces for a holder.
func (p *planner) writtenCodeOf(holder *ir.SchemaObject) []*ir.SchemaObject {
	return slices.DeleteFunc(p.reachedFrom(holder), func(o *ir.SchemaObject) bool { return !p.written[o] || !p.isUntrusted(o) })
}

// gains reports whether a holder's code gets further rights from a role of the subscriber's. It gets none from its only author,
// nor from the owner who has put it to use on the publisher, unless that is a superuser.
func (p *planner) gains(holder *ir.SchemaObject, owner, runner ir.Name) bool {
	isOnlyAuthor := slices.Equal(p.authorshipOf(holder).authors, ir.Names{runner})
	return p.subscriber.isSuperuser(runner) || runner != owner && !isOnlyAuthor
}

// checkWriters judges the roles as which the provider and the workers write to a table.
func (p *planner) checkWriters(t *table, holder *ir.SchemaObject) {
	author, owner, subscription := p.authorshipOf(holder).authors[0], p.ownerOfTable(t), p.link.Subscription
	writesAsSubscription := !p.subscriber.Major.Has(ir.RunAsOwner.Feature()) || subscription.Options[ir.RunAsOwner] == ir.On
	switch {
	case writesAsSubscription && p.gains(holder, t.want.Owner, subscription.Owner):
		p.refuseCode(t, holder, author, subscription.Owner, subscribing.WriteAsTableOwner)
	case p.gains(holder, t.want.Owner, owner):
		p.refuseCode(t, holder, author, owner, p.remedyForOwner(t.want, author))
	default:
		for _, root := range t.sourcesAbove() {
			if writer := p.ownerOfTable(root); p.gains(holder, t.want.Owner, writer) {
				p.refuseCode(t, holder, author, writer, subscribing.GiveTreeOneOwner(root.name))
			}
		}
	}
}

// safeIndexChoiceSince is the first version whose worker chooses an index for a table without a key, and evaluates none.
const safeIndexChoiceSince ir.Major = 18

// checkKeylessTable is for the older workers, which run the constant calls in each index of such a table before they take on its
// owner's rights. They do so once the publisher's identity is FULL, which its owner can set at any time.
func (p *planner) checkKeylessTable(t *table) {
	if p.subscriber.Major >= safeIndexChoiceSince || t.source == nil || t.want.IsPartitioned() {
		return
	}
	held, wanted := lookupKey(t.have), lookupKey(t.want)
	losesKey := held != nil && p.isFormerRule(t, held)
	if held != nil && !losesKey || wanted != nil && (p.written[wanted] || t.rules[wanted] != nil || t.joinsPresentTable()) {
		return
	}
	runner := p.link.Subscription.Owner
	for _, rule := range rulesOf(t.want) {
		isNewHazard := p.bringsCode(t, rule) || p.isUntrusted(rule) && (losesKey && p.isThere(t, rule) || t.joinsPresentTable())
		if p.publisher.hasIndexExpression(rule) && isNewHazard && p.gains(rule, t.want.Owner, runner) {
			p.refuseCode(t, rule, p.authorshipOf(rule).authors[0], runner, subscribing.GiveTableAKey)
		}
	}
}

// checkWrittenCode judges the owners that a holder's functions and domains get. A function may run as its owner, and the checks of
// a domain are added as that.
func (p *planner) checkWrittenCode(t *table, holder *ir.SchemaObject) {
	for _, object := range p.writtenCodeOf(holder) {
		owner, author := p.ownerOf(object), p.authorshipOf(object).authors[0]
		isFunction := object.ID.Kind == ir.FunctionKind
		runsAsOwner := object.ID.Kind == ir.DomainKind || isFunction && !p.publisher.isSuperuser(object.Owner)
		switch {
		case runsAsOwner && p.gains(object, object.Owner, owner):
			p.refuseCode(t, object, author, owner, p.remedyForOwner(object, author))
		case isFunction && !p.ownerCanCreate(object):
			p.refuseCreation(t, object, p.authorsOfConstants(object), subscribing.CreateByHand)
		}
	}
}

func (p *planner) remedyForOwner(want *ir.SchemaObject, author ir.Name) check.Fix {
	if p.publisher.isSuperuser(want.Owner) {
		return subscribing.GiveToAuthor(describe(want), author)
	}
	return subscribing.GiveOwnerItsLike(want.Owner, p.subscriber.Reader)
}

// refuseCreation is for an object whose CREATE would run the code of the authors, if there are any, as the provider's role.
func (p *planner) refuseCreation(t *table, want *ir.SchemaObject, authors ir.Names, remedy check.Fix) {
	provider := p.subscriber.Reader
	// A table without an ordinary owner has a finding of its own, whose remedy comes first.
	hasOwnFinding := want.Whole() == t.want && !p.isOrdinary(p.ownerOfTable(t))
	if others := authors.Without(ir.Names{provider}); len(others) > 0 && !hasOwnFinding {
		p.refuseCode(t, want, others[0], provider, remedy)
	}
}

// refuseCode names only a table's first object for each remedy, since one missing role would bring a finding for all of them.
func (p *planner) refuseCode(t *table, object *ir.SchemaObject, author, runner ir.Name, remedy check.Fix) {
	if slices.Contains(t.remedies, remedy.Text) {
		return
	}
	t.remedies = append(t.remedies, remedy.Text)
	for _, source := range t.sources() {
		p.plan.Findings = append(p.plan.Findings, subscribing.CodeRunsAs(source.name, describe(object), author, runner, remedy))
	}
}
