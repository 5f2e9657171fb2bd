package sqlgen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// alter starts an ALTER of the step's object.
func (s schemaStep) alter() string {
	if s.Want.ID.Kind == ir.ColumnKind {
		return s.alterWhole(s.Want) + " ALTER COLUMN " + s.Want.Spelling
	}
	return "ALTER " + s.named(s.Want)
}

// set writes the statements that give the object the wanted value of a property.
func (s schemaStep) set(property ir.Property) []string {
	want, value := s.Want, s.Want.Properties[property]
	switch property {
	case ir.PropSource:
		return []string{value}
	case ir.PropComment:
		return []string{"COMMENT ON " + s.named(want) + " IS " + literalOrNull(value)}
	case ir.PropSecurityLabels:
		return s.setEach(property, func(provider, label string) string {
			return "SECURITY LABEL FOR " + Ident(ir.Name(provider)) + " ON " + s.named(want) + " IS " + literalOrNull(label)
		})
	case ir.PropQuery:
		return []string{replaceView(want)}
	case ir.PropColumns:
		return s.addColumns()
	case ir.PropLabels:
		return s.setLabels()
	case ir.PropSequenceOptions:
		return []string{s.setSequenceOptions()}
	case ir.PropOptions:
		return s.setOptions()
	case ir.PropForeignOptions, ir.PropSecrets:
		return s.setForeignOptions(property)
	case ir.PropMappings:
		return s.setMappings()
	case ir.PropColumnTargets:
		return s.setEach(property, func(column, target string) string {
			return s.alter() + " ALTER COLUMN " + column + " SET STATISTICS " + cmp.Or(target, "-1")
		})
	case ir.PropDependsOn:
		added, _, removed := s.optionChanges(property)
		return append(mapped(removed, func(extension string) string { return s.alter() + " NO DEPENDS ON EXTENSION " + extension }),
			mapped(added, func(extension string) string { return s.alter() + " DEPENDS ON EXTENSION " + extension })...)
	case ir.PropInherits:
		return s.setParents()
	case ir.PropNotNull, ir.PropNotNullName, ir.PropNotNullMode, ir.PropNotNullComment:
		return s.setNotNull(property)
	case ir.PropReplicaIdentity, ir.PropClustered:
		return s.setChosenIndex(property)
	case ir.PropNoInherit, ir.PropNoSet:
		return []string{s.setMembershipOption(property)}
	default:
	}
	if statement := s.setAlone(property); statement != "" {
		return []string{statement}
	}
	if clause := s.clause(property); clause != "" {
		return []string{s.alter() + " " + clause}
	}
	return nil
}

// setAlone is set for the properties that take one statement which is no ALTER of the object itself.
func (s schemaStep) setAlone(property ir.Property) string {
	want, value := s.Want, s.Want.Properties[property]
	switch kind := want.ID.Kind; {
	case property == ir.PropValue:
		return s.alterSettings(want) + " SET " + want.Spelling + " TO " + join(want.List(property), Literal)
	case property == ir.PropDefault && kind == ir.DefaultKind:
		return s.alterWhole(want) + " ALTER COLUMN " + want.Parent.Spelling + " SET DEFAULT " + value
	case property == ir.PropFiring && kind != ir.EventTriggerKind:
		return spaced(s.alterWhole(want), cmp.Or(value, "ENABLE"), keywords(want), want.Spelling)
	case property == ir.PropNotValid:
		return "ALTER " + s.named(want.Parent) + " VALIDATE CONSTRAINT " + want.Spelling
	case property == ir.PropIdentity:
		return "ALTER TABLE " + want.Definition + " SET GENERATED " + value
	case property == ir.PropGeneration:
		return "ALTER " + s.named(want.Parent) + " ALTER COLUMN " + want.Spelling + " DROP EXPRESSION"
	}
	return ""
}

// clause gives what follows the object's name in the ALTER that sets a property. It is empty where no statement does.
func (s schemaStep) clause(property ir.Property) string {
	want, value := s.Want, s.Want.Properties[property]
	either := func(with, without string) string { return eitherWord(want, property, with, without) }
	switch property {
	case ir.PropOwner:
		return "OWNER TO " + Ident(want.Owner)
	case ir.PropSchema:
		return "SET SCHEMA " + value
	case ir.PropTablespace:
		return "SET TABLESPACE " + cmp.Or(value, "pg_default")
	case ir.PropAccessMethod:
		if want.IsPartitioned() {
			return "SET ACCESS METHOD " + cmp.Or(value, "DEFAULT")
		}
		return "SET ACCESS METHOD " + cmp.Or(value, "heap")
	case ir.PropUnlogged:
		return either("SET UNLOGGED", "SET LOGGED")
	case ir.PropOfType:
		return either("OF "+value, "NOT OF")
	case ir.PropRowSecurity:
		return either("ENABLE", "DISABLE") + " ROW LEVEL SECURITY"
	case ir.PropForceRowSecurity:
		return either("FORCE", "NO FORCE") + " ROW LEVEL SECURITY"
	case ir.PropStatisticsTarget:
		return "SET STATISTICS " + cmp.Or(value, "-1")
	case ir.PropStorage:
		return "SET STORAGE " + cmp.Or(value, want.Properties[ir.FactTypeStorage])
	case ir.PropCompression:
		return "SET COMPRESSION " + cmp.Or(value, "default")
	case ir.PropDefault:
		return either("SET DEFAULT "+value, "DROP DEFAULT")
	case ir.PropHandlers:
		return value
	case ir.PropOwnedBy:
		return "OWNED BY " + cmp.Or(value, "NONE")
	case ir.PropFiring:
		return cmp.Or(value, "ENABLE")
	case ir.PropVersion:
		if want.ID.Kind == ir.ExtensionKind {
			return "UPDATE TO " + Literal(value)
		}
		return "VERSION " + literalOrNull(value)
	case ir.PropConnectionLimit:
		return "CONNECTION LIMIT " + cmp.Or(value, "-1")
	case ir.PropLogin:
		return "LOGIN"
	case ir.PropExpired:
		return either("", "VALID UNTIL 'infinity'")
	case ir.PropBypassRLS:
		return either("BYPASSRLS", "NOBYPASSRLS")
	case ir.PropPowers:
		if slices.Contains(s.Have.List(property), "SUPERUSER") && !slices.Contains(want.List(property), "SUPERUSER") {
			return "NOSUPERUSER"
		}
	default:
	}
	return ""
}

func literalOrNull(text string) string {
	if text == "" {
		return "NULL"
	}
	return Literal(text)
}

// optionChanges gives the options that are new, those with another value, and those that are no longer wanted.
func (s schemaStep) optionChanges(property ir.Property) (added, changed, removed []string) {
	wanted, held := s.Want.List(property), s.Have.List(property)
	isAmong := func(options []string, option string) bool {
		return slices.ContainsFunc(options, func(other string) bool { return optionName(other) == optionName(option) })
	}
	for _, option := range wanted {
		if !isAmong(held, option) {
			added = append(added, option)
		} else if !slices.Contains(held, option) {
			changed = append(changed, option)
		}
	}
	return added, changed, slices.DeleteFunc(held, func(option string) bool { return isAmong(wanted, option) })
}

// setEach writes one statement for each option that differs. The value is empty for one that is to go.
func (s schemaStep) setEach(property ir.Property, write func(name, value string) string) []string {
	added, changed, removed := s.optionChanges(property)
	var statements []string
	for _, option := range removed {
		name, _, _ := strings.Cut(option, "=")
		statements = append(statements, write(name, ""))
	}
	for _, option := range append(changed, added...) {
		name, value, _ := strings.Cut(option, "=")
		statements = append(statements, write(name, value))
	}
	return statements
}

// setSequenceOptions starts a sequence anew if it has yet to reach its new bounds, which the server would refuse. One that has
// passed them is left to fail, since rows may hold its values.
func (s schemaStep) setSequenceOptions() string {
	alter, beforeBounds := s.alter()+" "+s.Want.Properties[ir.PropSequenceOptions], s.Want.Properties[ir.FactBeforeBounds]
	if beforeBounds == s.Have.Properties[ir.FactBeforeBounds] {
		return alter
	}
	return doBlock(fmt.Sprintf("IF (SELECT %s FROM %s) THEN %s RESTART; ELSE %[3]s; END IF;", beforeBounds, s.Want.Spelling, alter))
}

func (s schemaStep) setOptions() []string {
	added, changed, removed := s.optionChanges(ir.PropOptions)
	var statements []string
	if len(removed) > 0 {
		statements = append(statements, s.alter()+" RESET ("+join(removed, optionName)+")")
	}
	if set := slices.Concat(changed, added); len(set) > 0 {
		statements = append(statements, s.alter()+" SET ("+join(set, assignment)+")")
	}
	return statements
}

// setForeignOptions can only drop a secret option, whose value it lacks.
func (s schemaStep) setForeignOptions(property ir.Property) []string {
	if s.Want.ID.Kind == ir.SettingKind {
		return nil
	}
	added, changed, removed := s.optionChanges(property)
	clauses := mapped(removed, func(option string) string { return "DROP " + optionName(option) })
	if property == ir.PropForeignOptions {
		clauses = slices.Concat(clauses, mapped(changed, func(option string) string { return "SET " + foreignOption(option) }),
			mapped(added, func(option string) string { return "ADD " + foreignOption(option) }))
	}
	if len(clauses) == 0 {
		return nil
	}
	return []string{s.alter() + " OPTIONS (" + strings.Join(clauses, ", ") + ")"}
}

func (s schemaStep) setMappings() []string {
	return s.setEach(ir.PropMappings, func(token, dictionaries string) string {
		if dictionaries == "" {
			return s.alter() + " DROP MAPPING FOR " + token
		}
		return s.alter() + " ALTER MAPPING FOR " + token + " WITH " + dictionaries
	})
}

func (s schemaStep) addColumns() []string {
	if s.Want.ID.Kind != ir.TypeKind {
		return nil
	}
	added := s.Want.List(ir.PropColumns)[len(s.Have.List(ir.PropColumns)):]
	return mapped(added, func(column string) string { return s.alter() + " ADD ATTRIBUTE " + column + " CASCADE" })
}

func (s schemaStep) setLabels() []string {
	var statements []string
	for _, change := range ir.LabelChanges(s.Want.List(ir.PropLabels), s.Have.List(ir.PropLabels)) {
		switch {
		case change.Former != nil:
			statements = append(statements, s.alter()+" RENAME VALUE "+Literal(*change.Former)+" TO "+Literal(change.Label))
		case change.Before != nil:
			statements = append(statements, s.alter()+" ADD VALUE "+Literal(change.Label)+" BEFORE "+Literal(*change.Before))
		default:
			statements = append(statements, s.alter()+" ADD VALUE "+Literal(change.Label))
		}
	}
	return statements
}

// setParents keeps the parents that are in their place already, and adds the others in their order.
func (s schemaStep) setParents() []string {
	wanted, held := s.Want.List(ir.PropInherits), s.Have.List(ir.PropInherits)
	var statements []string
	for _, parent := range held {
		if len(wanted) > 0 && wanted[0] == parent {
			wanted = wanted[1:]
		} else {
			statements = append(statements, s.alter()+" NO INHERIT "+parent)
		}
	}
	return append(statements, mapped(wanted, func(parent string) string { return s.alter() + " INHERIT " + parent })...)
}

// setNotNull writes the constraint, with its name and form, for whichever of those comes first among the step's properties.
func (s schemaStep) setNotNull(property ir.Property) []string {
	want, name := s.Want, s.Want.Properties[ir.PropNotNullName]
	if want.ID.Kind == ir.DomainKind {
		return []string{s.setDomainNotNull(property)}
	}
	table := "ALTER " + s.named(want.Parent)
	column := table + " ALTER COLUMN " + want.Spelling
	switch {
	case property == ir.PropNotNullComment:
		return []string{"COMMENT ON CONSTRAINT " + name + " ON " + want.Parent.Spelling + " IS " + literalOrNull(want.Properties[property])}
	case property != ir.PropNotNull && slices.Contains(s.Set, ir.PropNotNull), property == ir.PropNotNullName && slices.Contains(s.Set, ir.PropNotNullMode):
		return nil
	case !want.Has(ir.PropNotNull):
		return []string{column + " DROP NOT NULL"}
	case property == ir.PropNotNullName:
		return []string{table + " RENAME CONSTRAINT " + s.Have.Properties[property] + " TO " + name}
	case want.Has(ir.FactInheritedNotNull) && s.Have.Origin == ir.Inherited && !s.PrecedesAttach:
		// It comes with the parent's, and would outlast that if it were set here too.
		return nil
	case s.notNullName(want) == "" || want.Has(ir.FactInheritedNotNull) && !s.PrecedesAttach:
		return []string{column + " SET NOT NULL"}
	}
	add := spaced(table, "ADD", s.notNullName(want), "NOT NULL", want.Spelling, want.Properties[ir.PropNotNullMode])
	if s.Have.Has(ir.PropNotNull) {
		return []string{column + " DROP NOT NULL", add}
	}
	return []string{add}
}

func (s schemaStep) setDomainNotNull(property ir.Property) string {
	name := s.Want.Properties[ir.PropNotNullName]
	switch {
	case property == ir.PropNotNullComment:
		return "COMMENT ON CONSTRAINT " + name + " ON " + s.named(s.Want) + " IS " + literalOrNull(s.Want.Properties[property])
	case property == ir.PropNotNullName:
		return s.alter() + " RENAME CONSTRAINT " + s.Have.Properties[property] + " TO " + name
	case name != "" && s.major.Has(ir.NamedDomainNotNull):
		return s.alter() + " ADD CONSTRAINT " + name + " NOT NULL"
	}
	return s.alter() + eitherWord(s.Want, property, " SET", " DROP") + " NOT NULL"
}

// setChosenIndex sets a table's replica identity or clustering. Where the table is to have another, that step takes this one away.
func (s schemaStep) setChosenIndex(property ir.Property) []string {
	want, table := s.Want, s.Want.Whole()
	chosen, none := "REPLICA IDENTITY USING INDEX ", "REPLICA IDENTITY DEFAULT"
	if property == ir.PropClustered {
		chosen, none = "CLUSTER ON ", "SET WITHOUT CLUSTER"
	}
	switch {
	case want == table && want.Has(property):
		return []string{s.alterWhole(want) + " REPLICA IDENTITY " + want.Properties[property]}
	case want.Has(property):
		return []string{s.alterWhole(want) + " " + chosen + unqualified(want)}
	case hasWithin(table, property):
		return nil
	}
	return []string{s.alterWhole(want) + " " + none}
}

func hasWithin(object *ir.SchemaObject, property ir.Property) bool {
	return object.Has(property) || slices.ContainsFunc(object.Parts, func(part *ir.SchemaObject) bool { return hasWithin(part, property) })
}

func (s schemaStep) setMembershipOption(property ir.Property) string {
	membership := s.Want
	if !s.major.Has(ir.SetOption) {
		return "ALTER ROLE " + membership.Parent.Spelling + eitherWord(membership, property, " NOINHERIT", " INHERIT")
	}
	option := "SET"
	if property == ir.PropNoInherit {
		option = "INHERIT"
	}
	return spaced("GRANT", membership.Spelling, "TO", membership.Parent.Spelling, "WITH", option, eitherWord(membership, property, "FALSE", "TRUE"))
}

// alterSettings starts the ALTER of the role or the database that has a setting. Its definition is empty unless it is the database's.
func (s schemaStep) alterSettings(setting *ir.SchemaObject) string {
	switch ofDatabase := setting.Definition != ""; {
	case setting.Parent != nil && ofDatabase:
		return "ALTER ROLE " + setting.Parent.Spelling + " IN DATABASE " + Ident(s.database)
	case setting.Parent != nil:
		return "ALTER ROLE " + setting.Parent.Spelling
	case ofDatabase:
		return "ALTER DATABASE " + Ident(s.database)
	}
	return "ALTER ROLE ALL"
}
