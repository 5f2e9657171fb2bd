package follow

import (
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// This file finds which of the publisher's roles choose the code that an object runs.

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
