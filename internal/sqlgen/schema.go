package sqlgen

import (
	"fmt"
	"hash/crc32"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlscan"
)

// SchemaRepair writes the statements of a repair. They are one transaction if any of them takes something away, or may
// fail for the rows that are there.
func SchemaRepair(repair ir.SchemaRepair) []string {
	var before, statements []string
	for _, step := range repair.Steps {
		written := schemaStep{SchemaStep: step, database: repair.Database, major: repair.Major}.statements()
		for _, statement := range written {
			// No transaction may use a label that it has added.
			if step.Action == ir.AlterObject && strings.HasPrefix(statement, "ALTER TYPE "+step.Want.Spelling+" ADD VALUE ") {
				before = append(before, statement)
			} else {
				statements = append(statements, statement)
			}
		}
	}
	if len(statements) > 1 && (slices.ContainsFunc(repair.Steps, takesAway) || slices.ContainsFunc(repair.Steps, dependsOnRows)) {
		statements = slices.Concat([]string{"BEGIN"}, statements, []string{"COMMIT"})
	}
	// The catalog does not say what a function's body needs, so that may come later.
	if slices.ContainsFunc(repair.Steps, func(step ir.SchemaStep) bool { return slices.Contains(step.Set, ir.PropSource) }) {
		before = append(before, "SET check_function_bodies = off")
	}
	statements = append(before, statements...)
	for i, statement := range statements {
		statements[i] = withOneLineStrings(strings.TrimSpace(statement)) + ";"
	}
	return statements
}

func takesAway(step ir.SchemaStep) bool {
	return step.Action != ir.CreateObject && step.Action != ir.AlterObject
}

func dependsOnRows(step ir.SchemaStep) bool {
	return step.Action == ir.CreateObject && (step.Want.ID.Kind == ir.AttachmentKind || step.Want.ID.Kind == ir.ColumnKind && !step.InNewTable)
}

// RefreshView fills a materialized view.
func RefreshView(view *ir.SchemaObject) string {
	return "REFRESH MATERIALIZED VIEW " + view.Spelling + ";"
}

// withOneLineStrings respells each string or name that has a line break, a function's body too. A message indents its lines,
// and a body that was pasted so would differ from the one that it is to match.
func withOneLineStrings(sql string) string {
	if !strings.ContainsFunc(sql, ir.IsUnprintable) {
		return sql
	}
	var out strings.Builder
	tokens, done := sqlscan.ScanPrinted(sql), 0
	for i, token := range tokens {
		out.WriteString(sql[done:token.Start])
		if token.Kind == sqlscan.Literal && strings.ContainsFunc(token.Text, ir.IsUnprintable) {
			out.WriteString("E'" + escapeInString(shortEscapes.Replace(escapedContent(token.Text))) + "'")
		} else {
			out.WriteString(printableToken(tokens, i))
		}
		done = token.End
	}
	return out.String() + sql[done:]
}

var shortEscapes = strings.NewReplacer("\n", `\n`, "\t", `\t`)

type schemaStep struct {
	ir.SchemaStep
	database ir.Name
	major    ir.Major
}

func (s schemaStep) statements() []string {
	var statements []string
	switch s.Action {
	case ir.DropObject:
		return s.drop()
	case ir.SetAside:
		return []string{"ALTER " + s.named(s.Have) + " RENAME TO " + asideName(s.Have)}
	case ir.DropAside:
		return []string{"DROP " + keywords(s.Have) + " " + schemaOf(s.Have) + "." + asideName(s.Have)}
	case ir.CreateObject:
		statements = s.create()
	case ir.RetypeColumn:
		statements = s.retype()
	case ir.MoveColumn:
		statements = s.move()
	case ir.AlterObject:
	}
	// The later statements use the new name.
	if slices.Contains(s.Set, ir.PropName) {
		statements = append(statements, s.rename())
	}
	for _, property := range commentsLast(s.Set) {
		if s.Action != ir.CreateObject || !s.isInCreate(property) {
			statements = append(statements, s.set(property)...)
		}
	}
	statements = append(statements, s.grants()...)
	if s.Action == ir.CreateObject && s.Want.Has(ir.FactPopulated) {
		for _, view := range append(slices.Clone(s.Unfilled), s.Want) {
			statements = append(statements, "REFRESH "+s.named(view))
		}
	}
	return slices.Compact(statements)
}

// commentsLast puts the comment on a NOT NULL after the statement that gives that constraint its name.
func commentsLast(properties []ir.Property) []ir.Property {
	at := slices.Index(properties, ir.PropNotNullComment)
	if at < 0 {
		return properties
	}
	return slices.Concat(properties[:at], properties[at+1:], properties[at:at+1])
}

func asideName(object *ir.SchemaObject) string {
	return Ident(ir.Name(fmt.Sprintf("pgrepl_old_%08x", crc32.ChecksumIEEE([]byte(object.Spelling)))))
}

// schemaOf and unqualified give the two parts of a qualified name.
func schemaOf(object *ir.SchemaObject) string { return sqlscan.ScanPrinted(object.Spelling).At(0).Text }

func unqualified(object *ir.SchemaObject) string {
	return strings.TrimPrefix(object.Spelling, schemaOf(object)+".")
}

// withoutArguments cuts the arguments or the access method off a qualified name.
func withoutArguments(object *ir.SchemaObject) string {
	tokens := sqlscan.ScanPrinted(object.Spelling)
	end := slices.IndexFunc(tokens, func(t sqlscan.Token) bool { return t.Is("(") || t.Is("using") })
	return object.Spelling[:tokens[end-1].End]
}

func keywords(object *ir.SchemaObject) string {
	// This takes the arguments of any kind of aggregate as a plain list.
	if object.ID.Kind == ir.AggregateKind {
		return "ROUTINE"
	}
	return strings.ToUpper(string(object.ID.Kind))
}

// named writes an object as COMMENT ON takes it.
func (s schemaStep) named(object *ir.SchemaObject) string {
	switch kind := object.ID.Kind; {
	case kind == ir.DatabaseKind:
		return "DATABASE " + Ident(s.database)
	case kind == ir.ColumnKind:
		return "COLUMN " + object.Parent.Spelling + "." + object.Spelling
	case kind == ir.NamedConstraintKind && object.Parent.ID.Kind == ir.DomainKind:
		return "CONSTRAINT " + object.Spelling + " ON DOMAIN " + object.Parent.Spelling
	case kind == ir.NamedConstraintKind || kind == ir.TriggerKind || kind == ir.RuleKind || kind == ir.PolicyKind:
		return keywords(object) + " " + object.Spelling + " ON " + object.Parent.Spelling
	}
	return keywords(object) + " " + object.Spelling
}

// alterWhole starts an ALTER of the relation or domain that an object is a part of. It leaves out any children.
func (s schemaStep) alterWhole(object *ir.SchemaObject) string {
	whole := object.Whole()
	if whole.ID.Kind == ir.TableKind || whole.ID.Kind == ir.ForeignTableKind {
		return "ALTER " + keywords(whole) + " ONLY " + whole.Spelling
	}
	return "ALTER " + s.named(whole)
}

func (s schemaStep) rename() string {
	if s.Want.ID.Kind == ir.NamedConstraintKind {
		return "ALTER " + s.named(s.Want.Parent) + " RENAME CONSTRAINT " + s.Have.Spelling + " TO " + s.Want.Spelling
	}
	return "ALTER " + s.named(s.Have) + " RENAME TO " + unqualified(s.Want)
}

func (s schemaStep) drop() []string {
	object := s.Have
	switch object.ID.Kind {
	case ir.TableKind:
		return []string{unlessHoldsData(object.Spelling, "true", object, "DROP "+s.named(object))}
	case ir.ColumnKind:
		drop := "ALTER " + s.named(object.Parent) + " DROP COLUMN " + object.Spelling
		if object.Has(ir.PropGeneration) || s.Want != nil && s.Want.Has(ir.PropGeneration) || object.Parent.ID.Kind == ir.ForeignTableKind {
			return []string{drop}
		}
		return []string{unlessHoldsData(object.Parent.Spelling, "pg_catalog.num_nonnulls("+object.Spelling+") > 0", object, drop)}
	case ir.DefaultKind:
		return []string{s.alterWhole(object) + " ALTER COLUMN " + object.Parent.Spelling + " DROP DEFAULT"}
	case ir.NamedConstraintKind:
		return append(s.releaseIdentity(object.PartsOf(ir.IndexKind)...), "ALTER "+s.named(object.Parent)+" DROP CONSTRAINT "+object.Spelling)
	case ir.IndexKind:
		return append(s.releaseIdentity(object), "DROP "+s.named(object))
	case ir.AttachmentKind:
		return []string{"ALTER TABLE " + object.Spelling + " DETACH PARTITION " + object.Parent.Spelling}
	case ir.FamilyMemberKind:
		return []string{"ALTER " + s.named(object.Parent) + " DROP " + object.Spelling}
	case ir.MembershipKind:
		return []string{"REVOKE " + object.Spelling + " FROM " + object.Parent.Spelling}
	case ir.SettingKind:
		return []string{s.alterSettings(object) + " RESET " + object.Spelling}
	case ir.TypeKind:
		// Nothing but its own functions depends on a base type by now, and those cannot go first.
		if object.IsBaseType() {
			return []string{"DROP " + s.named(object) + " CASCADE"}
		}
	case ir.SequenceKind:
		if object.Definition != "" {
			return []string{"ALTER TABLE " + object.Definition + " DROP IDENTITY"}
		}
	default:
	}
	return []string{"DROP " + s.named(object)}
}

// releaseIdentity keeps a table from being left with the replica identity of an index that is gone.
func (s schemaStep) releaseIdentity(indexes ...*ir.SchemaObject) []string {
	if len(indexes) == 0 || !indexes[0].Has(ir.PropReplicaIdentity) {
		return nil
	}
	return []string{s.alterWhole(indexes[0]) + " REPLICA IDENTITY DEFAULT"}
}

// unlessHoldsData wraps a drop so that it fails where it would lose data. What looks surplus may have been renamed on the other side.
func unlessHoldsData(table, condition string, object *ir.SchemaObject, drop string) string {
	message := fmt.Sprintf("%s %s holds data: rename it if that is what the other side did, or else drop it by hand", object.ID.Kind, object.ID.Name)
	return unlessAnyRow(table, condition, message, drop)
}

// unlessAnyRow wraps a statement so that it fails with the message if a row meets the condition.
func unlessAnyRow(table, condition, message, statement string) string {
	return doBlock(fmt.Sprintf("SET LOCAL row_security = off; IF EXISTS (SELECT FROM %s WHERE %s) THEN RAISE USING MESSAGE = %s; END IF; %s;", table, condition, Literal(message), statement))
}

func doBlock(statements string) string {
	body := "BEGIN " + statements + " END"
	if strings.Contains(body, "$") {
		return "DO " + Literal(body)
	}
	return "DO $$" + body + "$$"
}

// converted writes a column's value as the wanted type. The bare type cuts nothing off, so a value that is too long fails.
func (s schemaStep) converted(column string) string {
	if s.convertsThroughText() {
		column += "::text"
	}
	return column + "::" + s.Want.Properties[ir.FactBareType]
}

// convertsThroughText reports whether either type is a user's, which may have no cast to the other.
func (s schemaStep) convertsThroughText() bool {
	return strings.Contains(s.Want.Properties[ir.FactBareType]+s.Former.Properties[ir.FactBareType], `"."`)
}

// unlessValuesChange wraps a conversion so that it fails where the new type would round a value or cut it short.
func (s schemaStep) unlessValuesChange(table, column, conversion string) string {
	wanted, held := s.Want.Properties[ir.PropType], s.Former.Properties[ir.PropType]
	// These take a whole value or fail, and then spell it their own way.
	if slices.Contains([]string{`"jsonb"`, `"uuid"`}, strings.TrimSuffix(wanted, "[]")) {
		return conversion
	}
	changes := fmt.Sprintf("((%[1]s::%[2]s)::%[3]s)::text <> %[1]s::text", column, wanted, held)
	if s.convertsThroughText() {
		// The old type may have been set aside under another name, so there is no way back.
		changes = fmt.Sprintf("pg_catalog.length((%[1]s::text::%[2]s)::text) < pg_catalog.length(%[1]s::text)", column, wanted)
	}
	return unlessAnyRow(table, changes, fmt.Sprintf("column %s holds data that its new type would change: convert it by hand", s.Want.ID.Name), conversion)
}

func (s schemaStep) retype() []string {
	if s.Want.Origin == ir.Inherited {
		return nil
	}
	retype := "ALTER " + s.named(s.Want.Parent) + " ALTER COLUMN " + s.Want.Spelling + " TYPE " + s.Want.Properties[ir.PropType]
	if s.Have.Has(ir.PropGeneration) || s.Want.Parent.ID.Kind == ir.ForeignTableKind {
		return []string{retype}
	}
	return []string{s.unlessValuesChange(s.Want.Parent.Spelling, s.Want.Spelling, retype+" USING "+s.converted(s.Want.Spelling))}
}

// move copies the values by a rewrite, which unlike an UPDATE fires no trigger and sends nothing to a subscriber.
func (s schemaStep) move() []string {
	if s.Want.Origin == ir.Inherited {
		return nil
	}
	table, column, old, typeName := "ALTER "+s.named(s.Want.Parent), s.Want.Spelling, asideName(s.Want), s.Want.Properties[ir.PropType]
	statements := []string{table + " RENAME COLUMN " + column + " TO " + old, table + " ADD COLUMN " + column + " " + typeName}
	if s.Want.Parent.ID.Kind == ir.TableKind {
		fill := table + " ALTER COLUMN " + column + " TYPE " + typeName + " USING " + s.converted(old)
		if s.Former.Properties[ir.PropType] != typeName || s.convertsThroughText() {
			fill = s.unlessValuesChange(s.Want.Parent.Spelling, old, fill)
		}
		statements = append(statements, fill)
	}
	return append(statements, table+" DROP COLUMN "+old)
}
