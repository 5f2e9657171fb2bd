package follow

import (
	"cmp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file keeps a role of the publisher from gaining rights on the subscriber through the code that is copied.

// ownerOf gives the role that owns the subscriber's like of an object, or will: the publisher's owner if it can be had, and
// otherwise the provider's role.
func (p *planner) ownerOf(want *ir.SchemaObject) ir.Name {
	if t := p.tableOf[want]; t != nil {
		return p.ownerOfTable(t)
	}
	if have := p.counterpart(want); have != nil {
		return have.Owner
	}
	// A sequence must have the owner of its table.
	if c := p.servedColumn(want); want.ID.Kind == ir.SequenceKind && c != nil {
		return p.ownerOfTable(c.table)
	}
	return p.newOwnerOf(want)
}

func (p *planner) ownerOfTable(t *table) ir.Name {
	switch {
	case t.have != nil:
		return t.have.Owner
	case t.joinsPresentTable():
		// A worker that writes through the root does so as its owner.
		return p.ownerOfTable(t.root())
	}
	return p.newOwnerOf(t.want)
}

func (p *planner) newOwnerOf(want *ir.SchemaObject) ir.Name {
	provider := p.subscriber.Reader
	if !p.subscriber.roles[want.Owner].Assumable {
		return provider
	}
	if want.ID.Kind == ir.NamespaceKind || p.subscriber.isSuperuser(provider) || p.mayCreateIn(qualifiedName(want).Schema, want.Owner) {
		return want.Owner
	}
	return provider
}

// mayCreateIn is what the server asks of a new owner, unless a superuser gives it the object.
func (p *planner) mayCreateIn(name, owner ir.Name) bool {
	namespace := p.subscriber.namespace(name)
	if namespace == nil {
		return p.publisher.namespace(name) != nil && p.newOwnerOf(p.publisher.namespace(name)) == owner
	}
	ownsDatabase := namespace.Owner == "pg_database_owner" && p.subscriber.byID[ir.SchemaID{Kind: ir.DatabaseKind}].Owner == owner
	return namespace.Owner == owner || ownsDatabase || slices.ContainsFunc(namespace.Grants, func(grant ir.Grant) bool {
		return grant.Privilege == "CREATE" && (grant.Grantee == owner || grant.Grantee == ir.Everyone)
	})
}

// giveOwner also lets the owner use a schema that the plan creates, as a worker must that writes with its rights.
func (p *planner) giveOwner(want *ir.SchemaObject) []string {
	owned := *want
	owned.Owner = p.ownerOf(want)
	if want.Owner == "" || owned.Owner == p.subscriber.Reader {
		return nil
	}
	statements := p.write(ir.SchemaStep{Action: ir.AlterObject, Want: &owned, Have: want, Set: []ir.Property{ir.PropOwner}})
	name := qualifiedName(want).Schema
	if namespace := p.publisher.namespace(name); want != namespace && namespace != nil && p.isCopiedSchema(namespace) && p.ownerOf(namespace) != owned.Owner && !p.usage[[2]ir.Name{name, owned.Owner}] {
		p.usage[[2]ir.Name{name, owned.Owner}] = true
		statements = append(statements, sqlgen.LetUseSchema(name, owned.Owner))
	}
	return statements
}

func (p *planner) isCopiedSchema(want *ir.SchemaObject) bool {
	have := p.subscriber.byID[want.ID]
	return have == nil || p.isCopy(have) && ownName(have) != ir.DefaultSchema
}

// authorship is whose code an object runs.
type authorship struct {
	// hasCode is set if it runs any but the server's harmless functions. authors holds those who choose that code and are no
	// superusers of the publisher.
	hasCode bool
	authors ir.Names
	// isWritten is set if the plan creates or changes the object, or any of that code.
	isWritten bool
}

// authorshipOf remembers its answers, and so is complete in isWritten only for the first call after all steps.
func (p *planner) authorshipOf(want *ir.SchemaObject) authorship {
	found, isKnown := p.authorship[want]
	if isKnown {
		return found
	}
	p.authorship[want] = found
	parsed := p.publisher.expressions[want.Address].Powerful && !p.isSentGenerated(want) || p.publisher.expressions[ir.ObjectAddress{Catalog: classCatalog, OID: indexOID(want)}].Powerful
	if want.ID.Kind == ir.DomainKind {
		parsed = p.copiesTablesWhole() && (parsed || slices.ContainsFunc(rulesOf(want), func(rule *ir.SchemaObject) bool { return p.publisher.expressions[rule.Address].Powerful }))
	}
	if parsed || want.ID.Kind == ir.FunctionKind {
		found.hasCode = true
		if owner := want.Whole().Owner; !p.publisher.isSuperuser(owner) {
			found.authors = ir.Names{owner}
		}
	}
	for _, needed := range p.needsOf(want) {
		if isRelationWithRows(needed.Whole()) {
			continue
		}
		if other := p.authorshipOf(needed); other.hasCode {
			found.hasCode, found.isWritten = true, found.isWritten || other.isWritten
			found.authors = ir.NewNames(slices.Concat(found.authors, other.authors)...)
		}
	}
	found.isWritten = found.isWritten || p.written[want]
	p.authorship[want] = found
	return found
}

func (p *planner) hasCode(want *ir.SchemaObject) bool { return p.authorshipOf(want).hasCode }

func (p *planner) isUntrusted(want *ir.SchemaObject) bool {
	return len(p.authorshipOf(want).authors) > 0
}

// parsesCode reports whether a definition has a constant of an array, a range or a composite type over a domain with a role's
// code. The server runs that code as it reads the constant.
func (p *planner) parsesCode(want *ir.SchemaObject) bool {
	text := want.Definition + want.Properties[ir.PropDefault] + want.Properties[ir.PropSource]
	return slices.ContainsFunc(want.Needs, func(needed *ir.SchemaObject) bool {
		isType := needed.ID.Kind == ir.TypeKind || needed.ID.Kind == ir.DomainKind
		return isType && strings.Contains(text, "'::"+needed.Spelling) && p.isUntrusted(needed)
	})
}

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

// hasAnyCode reports whether the publisher's table, or one below it or at the other end of a foreign key, has a role's code.
func (p *planner) hasAnyCode(root *table) bool {
	if root.hasCode == nil {
		root.hasCode = new(slices.ContainsFunc(root.family(), func(t *table) bool {
			return slices.ContainsFunc(p.codeHolders(t), p.isUntrusted) || slices.ContainsFunc(rulesOf(t.want), func(rule *ir.SchemaObject) bool {
				return rule.IsForeignKey() && p.referencedBy(rule) != nil && slices.ContainsFunc(p.codeHolders(p.referencedBy(rule)), p.isUntrusted)
			})
		}))
	}
	return *root.hasCode
}

// codeHolders gives the table and those of its parts that can have an expression.
func (p *planner) codeHolders(t *table) []*ir.SchemaObject {
	holders := append([]*ir.SchemaObject{t.want}, rulesOf(t.want)...)
	for _, c := range t.columns {
		holders = append(append(holders, c.want), c.want.PartsOf(ir.DefaultKind)...)
	}
	return holders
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
