package follow

import (
	"cmp"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/ir"
)

// This file keeps a role of the publisher from gaining rights on the subscriber through the code that is copied.

// onTable marks statements that may evaluate a table's expressions, so that pg runs them as the owner of any such code. namesCode
// is set if their own text names some.
func (p *planner) onTable(t *table, namesCode bool, sql ...string) []statement {
	code := ir.DefinitionCode
	switch {
	case namesCode:
		code = ir.AnyCode
	case p.isNew(t) && !p.hasAnyCode(t.root()):
		code = ir.NoOwnerCode
	}
	statements := plain(sql...)
	for i := range statements {
		statements[i].code = code
	}
	return statements
}

// onDomain has the statements run as the domain's owner if they evaluate a role's code. have is nil for a new domain.
func (p *planner) onDomain(want, have *ir.SchemaObject, sql ...string) []statement {
	statements := plain(sql...)
	owner := p.ownerOf(want)
	hasOwnCode := have != nil && len(rulesOf(have)) > 0
	if (p.isUntrusted(want) || hasOwnCode) && owner != p.subscriber.Reader && !p.subscriber.isSuperuser(owner) {
		for i := range statements {
			statements[i].runAs = owner
		}
	}
	return statements
}

// checkRights refuses the code that the plan copies wherever it would run as another role than on the publisher.
func (p *planner) checkRights() {
	clear(p.authorship)
	for _, t := range p.tables {
		for _, holder := range p.codeHolders(t) {
			isThere := p.written[holder] || p.isThere(t, holder)
			if found := p.authorshipOf(holder); isThere && found.isWritten && len(found.authors) > 0 {
				p.checkHolder(t, holder, found.authors[0])
			}
		}
	}
}

func (p *planner) isThere(t *table, holder *ir.SchemaObject) bool {
	switch holder.ID.Kind {
	case ir.ColumnKind:
		return t.byName[ownName(holder)].have != nil
	case ir.DefaultKind:
		return firstPart(t.byName[ownName(holder.Parent)].have, ir.DefaultKind) != nil
	case ir.TableKind:
		return t.have != nil
	default:
		return t.rules[holder] != nil
	}
}

func (p *planner) checkHolder(t *table, holder *ir.SchemaObject, author ir.Name) {
	refuse := func(object *ir.SchemaObject, author, runner ir.Name, remedy check.Fix) {
		for _, source := range t.sources() {
			p.plan.Findings = append(p.plan.Findings, subscribing.CodeRunsAs(source.name, describe(object), author, runner, remedy))
		}
	}
	gains := func(want *ir.SchemaObject, runner ir.Name) bool {
		return runner != want.Owner || p.subscriber.isSuperuser(runner)
	}
	provider, subscription := p.subscriber.Reader, p.link.Subscription
	owner := p.ownerOfTable(t)
	writesAsSubscription := !p.subscriber.Major.Has(ir.RunAsOwner.Feature()) || subscription.Options[ir.RunAsOwner] == ir.On
	switch {
	case gains(t.want, owner):
		refuse(holder, author, owner, subscribing.GiveOwnerItsLike(cmp.Or(p.plainOwner(t.want), author), provider))
	case writesAsSubscription && gains(t.want, subscription.Owner):
		refuse(holder, author, subscription.Owner, subscribing.WriteAsTableOwner)
	case p.written[holder] && owner != provider && (holder == t.want || indexOf(holder) != nil && p.parsesCode(holder)):
		refuse(holder, author, provider, subscribing.CreateByHand)
	}
	for _, object := range p.writtenCodeOf(holder, map[*ir.SchemaObject]bool{}) {
		switch owner := p.ownerOf(object); {
		case object.ID.Kind != ir.FunctionKind && object.ID.Kind != ir.DomainKind:
		case p.isUntrusted(object) && gains(object, owner) && (object.ID.Kind == ir.DomainKind || !p.publisher.isSuperuser(object.Owner)):
			refuse(object, p.authorshipOf(object).authors[0], owner, subscribing.GiveOwnerItsLike(cmp.Or(p.plainOwner(object), author), provider))
		case object.ID.Kind == ir.FunctionKind && owner != provider && p.parsesCode(object):
			refuse(object, author, provider, subscribing.CreateByHand)
		}
	}
}

// plainOwner gives the owner of one of the publisher's objects, unless that is a superuser.
func (p *planner) plainOwner(want *ir.SchemaObject) ir.Name {
	if p.publisher.isSuperuser(want.Owner) {
		return ""
	}
	return want.Owner
}

// writtenCodeOf gives the objects with code that the plan creates or replaces for a holder.
func (p *planner) writtenCodeOf(holder *ir.SchemaObject, visited map[*ir.SchemaObject]bool) []*ir.SchemaObject {
	var objects []*ir.SchemaObject
	for _, needed := range p.needsOf(holder) {
		if !visited[needed] && !isRelationWithRows(needed.Whole()) && p.hasCode(needed) {
			visited[needed] = true
			objects = append(objects, p.writtenCodeOf(needed, visited)...)
			if p.written[needed] {
				objects = append(objects, needed)
			}
		}
	}
	return objects
}
