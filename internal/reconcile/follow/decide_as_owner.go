package follow

import (
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// This file has the provider's own statements run as an object's owner wherever they would run a role's code.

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
	if p.isUntrusted(want) || len(rulesOf(have)) > 0 {
		return p.asOwner(p.ownerOf(want), plain(sql...))
	}
	return plain(sql...)
}

// isOrdinary reports whether a role of the subscriber's is neither a superuser nor the provider's.
func (p *planner) isOrdinary(role ir.Name) bool {
	return role != p.subscriber.Reader && !p.subscriber.isSuperuser(role)
}

// asOwner leaves the statements to the provider's role unless the owner is an ordinary one.
func (p *planner) asOwner(owner ir.Name, statements []statement) []statement {
	if p.isOrdinary(owner) {
		for i := range statements {
			statements[i].runAs = owner
		}
	}
	return statements
}

// ownerCanCreate reports whether an object's owner on the subscriber can run its CREATE, or that of one of its parts.
func (p *planner) ownerCanCreate(want *ir.SchemaObject) bool {
	owner := p.ownerOf(want)
	return p.isOrdinary(owner) && p.mayCreateIn(qualifiedName(want).Schema, owner)
}

// createAsOwner is for a CREATE of a table or a part of it, in which the server runs the code of the authors.
func (p *planner) createAsOwner(t *table, want *ir.SchemaObject, authors ir.Names, statements []statement) []statement {
	if p.ownerCanCreate(t.want) {
		return p.asOwner(p.ownerOfTable(t), statements)
	}
	p.refuseCreation(t, want, authors, subscribing.LetOwnerCreate(p.ownerOfTable(t), qualifiedName(t.want).Schema))
	return statements
}

// checkingKey marks the statements that may check the rows of a foreign key. That plans a query of both its tables.
func (p *planner) checkingKey(t *table, key *ir.SchemaObject, statements []statement) []statement {
	referenced := p.referencedBy(key)
	if referenced == nil {
		return statements
	}
	authors, owner := p.plannedAuthors(referenced), p.ownerOfTable(t)
	switch {
	case len(authors) == 0:
		return statements
	case owner != p.ownerOfTable(referenced) && !slices.Equal(authors, ir.Names{owner}):
		p.refuseCode(t, key, authors[0], owner, subscribing.CheckKeyByHand(referenced.name))
		return statements
	}
	return p.asOwner(owner, statements)
}

// confineKeyCode marks each ALTER of a table that has a role's code in a partition key, since several kinds look at that.
func (p *planner) confineKeyCode() {
	hasKeyCode := map[ir.TableName]bool{}
	for _, t := range p.tables {
		if slices.ContainsFunc(t.family(), p.hasKeyCode) {
			hasKeyCode[t.name], hasKeyCode[t.local] = true, true
		}
	}
	for _, s := range p.plan.steps {
		for i, own := range s.statements {
			isAlter := strings.HasPrefix(own.sql, "ALTER TABLE "+sqlgen.Table(s.table)+" ") || strings.HasPrefix(own.sql, "ALTER TABLE ONLY ")
			if hasKeyCode[s.table] && isAlter && own.code == ir.NoOwnerCode {
				s.statements[i].code = ir.DefinitionCode
			}
		}
	}
}
