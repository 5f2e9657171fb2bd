package follow

import (
	"fmt"
	"regexp"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/check/subscribing"
	"terraform-provider-postgresql/internal/ir"
)

// obstacle is why the subscriber does not get an object.
type obstacle struct {
	// object is that one, or one that it needs.
	object *ir.SchemaObject
	// why and remedy are empty if the object reads what is not published, which leaves it out without a finding.
	why, remedy string
}

// canHave reports whether the subscriber can get a table or a part of it, and refuses the apply if it should and cannot.
func (p *planner) canHave(t *table, want *ir.SchemaObject) bool {
	found := p.obstacleToNeeds(want)
	if found == nil {
		return true
	}
	isRequired := want == t.want || want.ID.Kind == ir.ColumnKind && t.byName[ownName(want)].isSent
	if found.why == "" && isRequired {
		found = &obstacle{found.object, "which is not published", "Publish that too, or create it on the subscriber."}
	}
	if found.why != "" {
		why := found.why
		if found.object != want {
			why = "for its " + describe(want) + ", " + why
		}
		for _, source := range t.sources() {
			p.plan.Findings = append(p.plan.Findings, subscribing.NotCopied(source.name, describe(found.object), why, found.remedy, source.fate == keepsRows && isRequired))
		}
	}
	if isRequired {
		t.markMended(p.plan.Mended)
	}
	return false
}

// obstacleToNeeds gives nil if the subscriber can create the object with all that it needs.
func (p *planner) obstacleToNeeds(want *ir.SchemaObject) *obstacle {
	if own := p.ownObstacle(want); own != nil {
		return own
	}
	for _, needed := range p.needsOf(want) {
		if found := p.obstacleTo(needed); found != nil {
			return found
		}
	}
	// A worker would fail in a function that reads a table which is not there.
	if want.ID.Kind == ir.FunctionKind {
		for _, named := range p.namedInBody(want) {
			if isRelationWithRows(named) && p.tableOf[named] == nil && p.subscriber.byID[named.ID] == nil && strings.Contains(want.Properties[ir.PropSource], string(qualifiedName(named).Schema)+"."+string(ownName(named))) {
				return &obstacle{object: named}
			}
		}
	}
	return nil
}

// obstacleTo gives nil if the subscriber has the object, or gets it.
func (p *planner) obstacleTo(want *ir.SchemaObject) *obstacle {
	found, isKnown := p.obstacles[want]
	if isKnown {
		return found
	}
	// Objects may need each other.
	p.obstacles[want] = nil
	whole := want.Whole()
	t := p.tableOf[whole]
	switch {
	case t != nil && want.ID.Kind == ir.ColumnKind:
		if c := t.byName[ownName(want)]; c == nil {
			found = &obstacle{object: want}
		} else if c.have == nil {
			found = p.obstacleToNeeds(want)
		}
	case t != nil && want == whole:
	case t != nil:
		if rule := ruleOf(want); p.leavesOut(t, rule) {
			found = &obstacle{object: rule}
		} else if t.rules[rule] == nil {
			found = p.obstacleToNeeds(rule)
		}
	case isRelationWithRows(whole):
		if p.subscriber.byID[whole.ID] == nil {
			found = &obstacle{object: whole}
		}
	case p.counterpart(whole) == nil:
		found = p.obstacleToNeeds(whole)
	case whole.ID.Kind == ir.ExtensionKind:
		if wanted, held := whole.Properties[ir.PropSchema], p.counterpart(whole).Properties[ir.PropSchema]; wanted != held {
			found = &obstacle{whole, fmt.Sprintf("which the subscriber has in schema %s, and the publisher in %s", held, wanted), "Move it on the subscriber, with ALTER EXTENSION ... SET SCHEMA."}
		}
	}
	p.obstacles[want] = found
	return found
}

// ruleOf gives the constraint that an index belongs to, or else the index or constraint itself.
func ruleOf(part *ir.SchemaObject) *ir.SchemaObject {
	if part.Parent.ID.Kind == ir.NamedConstraintKind {
		return part.Parent
	}
	return part
}

// newerSyntax holds what a definition can say only from some version on.
var newerSyntax = []struct {
	since   ir.Major
	what    string
	pattern func() *regexp.Regexp
}{
	{15, "NULLS NOT DISTINCT", ir.LazyRegexp(`NULLS NOT DISTINCT`)},
	{15, "a list of columns in ON DELETE", ir.LazyRegexp(`ON DELETE SET (NULL|DEFAULT) \(`)},
	{15, "a scale below zero", ir.LazyRegexp(`numeric\(\d+,-`)},
	{16, "the rules of a collation", ir.LazyRegexp(`, RULES = `)},
	{17, "the built-in provider of collations", ir.LazyRegexp(`PROVIDER = builtin`)},
	{18, "a virtual generated column", ir.LazyRegexp(`\) VIRTUAL(\n|$)`)},
	{18, "a temporal key", ir.LazyRegexp(`WITHOUT OVERLAPS\)|, PERIOD "`)},
	{18, "NOT ENFORCED", ir.LazyRegexp(`NOT ENFORCED`)},
	{18, "a newer storage parameter", ir.LazyRegexp(`(autovacuum_vacuum_max_threshold|vacuum_max_eager_freeze_failure_rate)=`)},
}

var (
	stringConstant   = ir.LazyRegexp(`'[^']*'`)
	builtInCollation = ir.LazyRegexp(`COLLATE (?:"pg_catalog"\.)?((?:"[^"]*")+)(\.?)`)
)

// ownObstacle judges the object alone.
func (p *planner) ownObstacle(want *ir.SchemaObject) *obstacle {
	if want.ID.Kind == ir.ExtensionKind && !p.subscriber.available[ir.SchemaID{Kind: ir.ExtensionKind, Name: string(ownName(want))}] {
		return &obstacle{want, "which is not installed on the subscriber's server", "Install the extension's package there."}
	}
	if needsSuperuser(want) && !p.subscriber.isSuperuser(p.subscriber.Reader) {
		return &obstacle{want, "which only a superuser can create", "Have one create it on the subscriber."}
	}
	texts := []string{want.Definition, want.Properties[ir.PropType], want.Properties[ir.PropDefault], want.Properties[ir.PropColumns]}
	if !p.isSentGenerated(want) {
		texts = append(texts, want.Properties[ir.PropGeneration])
	}
	if p.copiesTablesWhole() {
		texts = append(texts, want.Properties[ir.PropOptions])
	}
	text := strings.ReplaceAll(strings.Join(texts, "\n"), `\"`, `"`)
	if strings.Contains(text, "COLLATE") {
		for _, match := range builtInCollation().FindAllStringSubmatch(stringConstant().ReplaceAllString(text, "''"), -1) {
			if name, _ := cutName(match[1]); match[2] == "" && !p.subscriber.available[ir.SchemaID{Kind: ir.CollationKind, Name: string(name)}] {
				return &obstacle{want, fmt.Sprintf("whose collation %s the subscriber's server lacks", name), "Install that locale there, and run pg_import_system_collations."}
			}
		}
	}
	if p.subscriber.Major >= p.publisher.Major {
		return nil
	}
	return p.versionObstacle(want, stringConstant().ReplaceAllString(text, "''"))
}

var compiledLanguage = ir.LazyRegexp(`\A[^$]*\n LANGUAGE "(c|internal)"\n`)

// needsSuperuser leaves out what a managed service may let its administrator create, such as an operator class.
func needsSuperuser(want *ir.SchemaObject) bool {
	return want.ID.Kind == ir.AccessMethodKind || want.ID.Kind == ir.FunctionKind && compiledLanguage().MatchString(want.Properties[ir.PropSource])
}

func (p *planner) versionObstacle(want *ir.SchemaObject, text string) *obstacle {
	major := p.subscriber.Major
	lacks := func(what string) *obstacle {
		return &obstacle{want, fmt.Sprintf("and PostgreSQL %d does not have %s", major, what), `Upgrade the subscriber, or set sync_schema = "minimal" if that does without it.`}
	}
	for _, syntax := range newerSyntax {
		if major < syntax.since && syntax.pattern().MatchString(text) {
			return lacks(syntax.what)
		}
	}
	if major < exclusionOnPartitionedSince && strings.HasPrefix(want.Definition, "EXCLUDE") && want.Parent.IsPartitioned() {
		return lacks("exclusion constraints on partitioned tables")
	}
	if major < unloggedSequenceSince && want.ID.Kind == ir.SequenceKind && want.Has(ir.PropUnlogged) {
		return lacks("unlogged sequences")
	}
	if major < methodOnPartitionedSince && want.IsPartitioned() && want.Has(ir.PropAccessMethod) && p.copiesTablesWhole() {
		return lacks("access methods on partitioned tables")
	}
	if p.isSentGenerated(want) || want.ID.Kind == ir.DomainKind && !p.copiesTablesWhole() {
		return nil
	}
	holders := []*ir.SchemaObject{want, indexOf(want)}
	if want.ID.Kind == ir.DomainKind {
		holders = append(holders, rulesOf(want)...)
	}
	for _, holder := range slices.DeleteFunc(holders, func(o *ir.SchemaObject) bool { return o == nil }) {
		parsed := p.publisher.expressions[holder.Address]
		if major < parsed.Since {
			return lacks("that SQL/JSON syntax")
		}
		for _, function := range parsed.Calls {
			if !p.subscriber.available[ir.SchemaID{Kind: ir.FunctionKind, Name: function}] {
				name, arguments, _ := strings.Cut(function, "/")
				return lacks(fmt.Sprintf("the function %s with %s arguments", name, arguments))
			}
		}
	}
	return nil
}

// The first versions that have what no pattern in a definition shows.
const (
	unloggedSequenceSince       ir.Major = 15
	exclusionOnPartitionedSince ir.Major = 17
	methodOnPartitionedSince    ir.Major = 17
)
