package sqlgen

import (
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// isInCreate reports whether create writes the property itself.
func (s schemaStep) isInCreate(property ir.Property) bool {
	switch kind := s.Want.ID.Kind; property {
	case ir.PropSource, ir.PropSchema, ir.PropLabels, ir.PropColumns, ir.PropLocale, ir.PropQuery, ir.PropType, ir.PropGeneration, ir.PropUnique, ir.PropNotValid,
		ir.PropInherits, ir.PropOfType, ir.PropAccessMethod, ir.PropSequenceOptions, ir.PropIdentity, ir.PropHandlers, ir.PropPowers, ir.PropSecrets:
		return true
	case ir.PropForeignOptions:
		return kind != ir.ColumnKind
	case ir.PropOptions:
		return kind == ir.ViewKind || kind == ir.TableKind || kind == ir.MaterializedViewKind
	case ir.PropUnlogged:
		return kind == ir.TableKind
	case ir.PropNotNull, ir.PropNotNullName:
		return kind == ir.ColumnKind && s.InNewTable && isWrittenInTable(s.Want) && !s.Want.Has(ir.PropNotNullMode)
	default:
		return false
	}
}

func (s schemaStep) create() []string {
	object := s.Want
	if object.Origin == ir.Implied || object.Origin == ir.Inherited && !s.PrecedesAttach {
		return nil
	}
	switch object.ID.Kind {
	case ir.FunctionKind, ir.ProcedureKind:
		return []string{object.Properties[ir.PropSource]}
	case ir.DefaultKind, ir.SettingKind:
		// Setting the default or the value creates these.
		return nil
	case ir.ColumnKind:
		if s.InNewTable {
			return nil
		}
		return s.addColumn()
	default:
		return []string{s.createStatement()}
	}
}

// addColumn leaves the lasting default, of the table and of each partition, to a later step.
func (s schemaStep) addColumn() []string {
	column, alter := s.Want, "ALTER "+s.named(s.Want.Parent)
	statements := []string{spaced(alter, "ADD COLUMN", columnDefinition(column), prefixed("DEFAULT ", s.Default))}
	if s.Default != "" && (column.Parent.IsPartitioned() || len(column.PartsOf(ir.DefaultKind)) == 0) {
		statements = append(statements, alter+" ALTER COLUMN "+column.Spelling+" DROP DEFAULT")
	}
	return statements
}

func (s schemaStep) createStatement() string {
	object, value := s.Want, s.Want.Properties
	switch object.ID.Kind {
	case ir.TableKind, ir.ForeignTableKind:
		return s.createTable()
	case ir.ViewKind:
		return replaceView(object)
	case ir.MaterializedViewKind:
		return spaced("CREATE", s.named(object), prefixed("USING ", value[ir.PropAccessMethod]), withOptions(object), "AS\n"+value[ir.PropQuery]+"\nWITH NO DATA")
	case ir.SequenceKind:
		if object.Definition != "" {
			return spaced("ALTER TABLE", object.Definition, "ADD GENERATED", value[ir.PropIdentity], "AS IDENTITY (SEQUENCE NAME", object.Spelling, value[ir.PropSequenceOptions]+")")
		}
		return spaced("CREATE", s.named(object), value[ir.PropSequenceOptions])
	case ir.NamedConstraintKind:
		// Each partition has a step of its own for a constraint with an index.
		alter := "ALTER " + s.named(object.Parent)
		if len(object.Parts) > 0 {
			alter = s.alterWhole(object)
		}
		return spaced(alter, "ADD CONSTRAINT", object.Spelling, object.Definition, wordIf(object, ir.PropNotValid, "NOT VALID"))
	case ir.IndexKind:
		return spaced("CREATE", wordIf(object, ir.PropUnique, "UNIQUE"), "INDEX", unqualified(object), object.Definition)
	case ir.AttachmentKind:
		return "ALTER TABLE " + object.Definition
	case ir.IndexAttachmentKind:
		return "ALTER INDEX " + object.Spelling + " ATTACH PARTITION " + object.Parent.Spelling
	case ir.TriggerKind, ir.RuleKind, ir.StatisticsKind:
		return object.Definition
	case ir.FamilyMemberKind:
		return "ALTER " + s.named(object.Parent) + " ADD " + object.Definition
	case ir.MembershipKind:
		return "GRANT " + object.Spelling + " TO " + object.Parent.Spelling
	case ir.ExtensionKind:
		return "CREATE " + s.named(object) + " SCHEMA " + value[ir.PropSchema]
	case ir.TypeKind:
		if object.Definition == "AS" || object.Definition == "AS ENUM" {
			items := append(object.List(ir.PropColumns), mapped(object.List(ir.PropLabels), Literal)...)
			return spaced("CREATE", s.named(object), object.Definition, "("+strings.Join(items, ", ")+")")
		}
	case ir.CollationKind:
		if !strings.Contains(object.Definition, "LC_COLLATE") {
			return spaced("CREATE", s.named(object), strings.TrimSuffix(object.Definition, ")")+", LOCALE = "+Literal(value[ir.PropLocale])+")")
		}
	case ir.AggregateKind:
		return "CREATE AGGREGATE " + withoutArguments(object) + object.Definition
	case ir.OperatorKind, ir.OperatorClassKind:
		return spaced("CREATE", keywords(object), withoutArguments(object), object.Definition)
	case ir.LanguageKind, ir.ConversionKind:
		// TRUSTED and DEFAULT go before the kind.
		if first, rest, _ := strings.Cut(object.Definition, " "); first == "TRUSTED" || first == "DEFAULT" {
			return spaced("CREATE", first, s.named(object), rest)
		}
	default:
	}
	return spaced("CREATE", s.named(object), object.Definition, value[ir.PropHandlers], foreignOptions(object))
}

// createTable makes a partition as a table by itself, which a later step attaches.
func (s schemaStep) createTable(constraints ...string) string {
	table, value := s.Want, s.Want.Properties
	var columns []string
	for _, column := range table.PartsOf(ir.ColumnKind) {
		if !isWrittenInTable(column) {
			continue
		}
		definition := columnDefinition(column)
		if column.Has(ir.PropNotNull) && !column.Has(ir.PropNotNullMode) {
			definition = spaced(definition, s.notNullName(column), "NOT NULL")
		}
		columns = append(columns, "\n  "+definition)
	}
	shape := "(" + strings.Join(append(columns, constraints...), ",") + "\n)"
	if table.Has(ir.PropOfType) {
		shape = "OF " + value[ir.PropOfType]
	}
	if table.Has(ir.PropInherits) {
		shape += " INHERITS (" + strings.Join(table.List(ir.PropInherits), ", ") + ")"
	}
	return spaced("CREATE", wordIf(table, ir.PropUnlogged, "UNLOGGED"), s.named(table), shape, table.Definition, prefixed("USING ", value[ir.PropAccessMethod]),
		withOptions(table), foreignOptions(table))
}

func isWrittenInTable(column *ir.SchemaObject) bool {
	table := column.Parent
	return !table.Has(ir.PropOfType) && (column.Has(ir.FactLocal) || !table.Has(ir.PropInherits))
}

// notNullName writes the CONSTRAINT clause of a NOT NULL, where it has a name that the server can keep.
func (s schemaStep) notNullName(column *ir.SchemaObject) string {
	if !s.major.Has(ir.NamedNotNull) {
		return ""
	}
	return prefixed("CONSTRAINT ", column.Properties[ir.PropNotNullName])
}

func columnDefinition(column *ir.SchemaObject) string {
	return spaced(column.Spelling, column.Properties[ir.PropType], prefixed("GENERATED ALWAYS AS ", column.Properties[ir.PropGeneration]))
}

func replaceView(view *ir.SchemaObject) string {
	return spaced("CREATE OR REPLACE VIEW", view.Spelling, withOptions(view), "AS\n"+view.Properties[ir.PropQuery])
}

func withOptions(object *ir.SchemaObject) string {
	if !object.Has(ir.PropOptions) {
		return ""
	}
	return "WITH (" + join(object.List(ir.PropOptions), assignment) + ")"
}

// assignment writes an option of a relation. Its name may be toast, a dot and another name.
func assignment(option string) string {
	_, value, _ := strings.Cut(option, "=")
	return optionName(option) + " = " + Literal(value)
}

func optionName(option string) string {
	name, _, _ := strings.Cut(option, "=")
	if rest, ofToast := strings.CutPrefix(name, "toast."); ofToast {
		return "toast." + Ident(ir.Name(rest))
	}
	return Ident(ir.Name(name))
}

func foreignOptions(object *ir.SchemaObject) string {
	if !object.Has(ir.PropForeignOptions) {
		return ""
	}
	return "OPTIONS (" + join(object.List(ir.PropForeignOptions), foreignOption) + ")"
}

func foreignOption(option string) string {
	name, value, _ := strings.Cut(option, "=")
	return Ident(ir.Name(name)) + " " + Literal(value)
}

// spaced joins the pieces that are not empty.
func spaced(pieces ...string) string {
	return strings.Join(slices.DeleteFunc(pieces, func(piece string) bool { return piece == "" }), " ")
}

func prefixed(prefix, value string) string {
	if value == "" {
		return ""
	}
	return prefix + value
}

func wordIf(object *ir.SchemaObject, property ir.Property, word string) string {
	return eitherWord(object, property, word, "")
}

func eitherWord(object *ir.SchemaObject, property ir.Property, with, without string) string {
	if object.Has(property) {
		return with
	}
	return without
}

func mapped(items []string, format func(string) string) []string {
	texts := make([]string, len(items))
	for i, item := range items {
		texts[i] = format(item)
	}
	return texts
}
