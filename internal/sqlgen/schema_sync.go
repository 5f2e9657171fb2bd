package sqlgen

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlscan"
)

// This file writes the statements by which a subscriber's schema follows its publisher's.

// SchemaStep writes the statements of one step, for a server of this version.
func SchemaStep(step ir.SchemaStep, major ir.Major) []string {
	return schemaStep{SchemaStep: step, major: major}.statements()
}

// OneLine respells the strings and names of a statement that have a line break, so that it can be printed.
func OneLine(sql string) string { return withOneLineStrings(sql) }

func alterTable(table ir.TableName) string { return "ALTER TABLE " + Table(table) }

func alterField(table ir.TableName, column ir.Name) string {
	return alterTable(table) + " ALTER COLUMN " + Ident(column)
}

// AddColumn adds a column under a name. filler, unless it is empty, is the constant that the present rows get.
func AddColumn(table ir.TableName, name ir.Name, column *ir.SchemaObject, filler string, major ir.Major) string {
	named := *column
	named.Spelling = Ident(name)
	add := alterTable(table) + " ADD COLUMN " + columnDefinition(&named)
	if filler != "" {
		add += " DEFAULT COALESCE(" + filler + "::" + column.Properties[ir.FactBareType] + ")"
	}
	if column.Has(ir.PropNotNull) {
		add = spaced(add, schemaStep{major: major}.notNullName(column), "NOT NULL")
	}
	return add
}

// IsFiller recognizes the default that AddColumn writes. Nobody else has a use for COALESCE with one argument.
func IsFiller(expression string) bool {
	tokens := sqlscan.ScanPrinted(expression)
	if !tokens.At(0).Is("coalesce") || tokens.Closing(1) < len(tokens)-1 {
		return false
	}
	for at := 2; at < len(tokens); at++ {
		if tokens[at].Is("(") {
			at = tokens.Closing(at) - 1
		} else if tokens[at].Is(",") {
			return false
		}
	}
	return true
}

// RenameColumn renames a column.
func RenameColumn(table ir.TableName, from, to ir.Name) string {
	return alterTable(table) + " RENAME COLUMN " + Ident(from) + " TO " + Ident(to)
}

// DropColumn drops a column.
func DropColumn(table ir.TableName, column ir.Name) string {
	return alterTable(table) + " DROP COLUMN " + Ident(column)
}

// DropDefault drops a column's default, in the table's partitions too.
func DropDefault(table ir.TableName, column ir.Name) string {
	return alterField(table, column) + " DROP DEFAULT"
}

// DropOwnDefault drops a column's default in that table alone.
func DropOwnDefault(table ir.TableName, column ir.Name) string {
	return "ALTER TABLE " + only(table) + " ALTER COLUMN " + Ident(column) + " DROP DEFAULT"
}

// IdentifyByIndex makes an index its table's replica identity.
func IdentifyByIndex(table ir.TableName, index ir.Name) string {
	return "ALTER TABLE " + only(table) + " REPLICA IDENTITY USING INDEX " + Ident(index)
}

// RenameConstraint renames a constraint.
func RenameConstraint(table ir.TableName, from, to ir.Name) string {
	return alterTable(table) + " RENAME CONSTRAINT " + Ident(from) + " TO " + Ident(to)
}

// DropNotNull lets a column hold NULL.
func DropNotNull(table ir.TableName, column ir.Name) string {
	return alterField(table, column) + " DROP NOT NULL"
}

// DropIdentity makes a plain column of an identity column.
func DropIdentity(table ir.TableName, column ir.Name) string {
	return alterField(table, column) + " DROP IDENTITY IF EXISTS"
}

// HandOverSequence gives a sequence the value of another, and drops that.
func HandOverSequence(from, to ir.TableName) []string {
	return []string{doBlock("PERFORM pg_catalog.setval(" + Literal(Table(to)) + ", last_value, is_called) FROM " + Table(from) + ";"), "DROP SEQUENCE " + Table(from)}
}

// StopGenerating makes a plain column of a stored generated one, with the values that it has.
func StopGenerating(table ir.TableName, column ir.Name) string {
	return alterField(table, column) + " DROP EXPRESSION"
}

// SetType gives a column the type of another. throughText converts its values as a stream would.
func SetType(table ir.TableName, name ir.Name, like *ir.SchemaObject, throughText bool) string {
	retype := alterField(table, name) + " TYPE " + like.Properties[ir.PropType]
	if throughText {
		retype += " USING " + Converted(name, like)
	}
	return retype
}

// Converted writes a column's value as the type of another column reads its text.
func Converted(name ir.Name, like *ir.SchemaObject) string {
	return Ident(name) + "::text::" + like.Properties[ir.FactBareType]
}

// Rename gives an object another name, and another schema if that differs.
func Rename(kind ir.SchemaKind, from, to ir.TableName) []string {
	alter := "ALTER " + strings.ToUpper(string(kind)) + " "
	var statements []string
	if from.Name != to.Name {
		statements = append(statements, alter+Table(from)+" RENAME TO "+Ident(to.Name))
	}
	if from.Schema != to.Schema {
		statements = append(statements, alter+Table(ir.TableName{Schema: from.Schema, Name: to.Name})+" SET SCHEMA "+Ident(to.Schema))
	}
	return statements
}

// AddLabel adds a label to an enum, before another unless that is nil.
func AddLabel(enum *ir.SchemaObject, label string, before *string) string {
	add := "ALTER TYPE " + enum.Spelling + " ADD VALUE IF NOT EXISTS " + Literal(label)
	if before != nil {
		add += " BEFORE " + Literal(*before)
	}
	return add
}

// ReplaceLabel renames a label of an enum.
func ReplaceLabel(enum *ir.SchemaObject, from, to string) string {
	return "ALTER TYPE " + enum.Spelling + " RENAME VALUE " + Literal(from) + " TO " + Literal(to)
}

// CreateLikeParent creates a table that can be attached to a partitioned one. partitioning is its own PARTITION BY, if any.
func CreateLikeParent(table, parent ir.TableName, partitioning string) string {
	const including = "INCLUDING CONSTRAINTS INCLUDING DEFAULTS INCLUDING GENERATED INCLUDING STORAGE INCLUDING COMPRESSION"
	return spaced("CREATE TABLE", Table(table), "(LIKE "+Table(parent), including+")", partitioning)
}

// MoveRows moves the rows that meet a partition's condition from the default partition, which has taken them meanwhile.
func MoveRows(from, to ir.TableName, columns []ir.Name, condition string) string {
	return fmt.Sprintf("WITH moved AS (DELETE FROM %s WHERE %s RETURNING *) INSERT INTO %s (%[4]s) SELECT %[4]s FROM moved", Table(from), condition, Table(to), join(columns, Ident))
}

// WithinBound writes the condition that a row belongs to a partition. partitioning is the PARTITION BY of its parent, and
// attachment ends with its bound. It gives "" for a default or a hash partition.
func WithinBound(partitioning, attachment string) string {
	key := partitioning[strings.IndexByte(partitioning, '('):]
	tokens := sqlscan.ScanPrinted(attachment)
	listAfter := func(word string) string {
		at := slices.IndexFunc(tokens, func(token sqlscan.Token) bool { return token.Is(word) })
		if at < 0 || tokens.At(at+2).Is("minvalue") || tokens.At(at+2).Is("maxvalue") {
			return ""
		}
		return attachment[tokens[at+1].Start:tokens[tokens.Closing(at+1)].End]
	}
	switch {
	case slices.ContainsFunc(tokens, func(token sqlscan.Token) bool { return token.Is("null") }):
		return key + " IN " + listAfter("in") + " OR " + key + " IS NULL"
	case listAfter("in") != "":
		return key + " IN " + listAfter("in")
	}
	limits := []string{prefixed(key+" >= ", listAfter("from")), prefixed(key+" < ", listAfter("to"))}
	return strings.Join(slices.DeleteFunc(limits, func(limit string) bool { return limit == "" }), " AND ")
}

// Detach makes a table of its own of a partition.
func Detach(parent, partition ir.TableName) string {
	return alterTable(parent) + " DETACH PARTITION " + Table(partition)
}

// Empty removes the rows of a table and of its partitions.
func Empty(table ir.TableName) string { return "TRUNCATE " + Table(table) }

// LockAgainstDDL keeps the definitions of a table and its partitions from changing. With exclusive, it keeps everyone from them.
func LockAgainstDDL(table ir.TableName, exclusive bool) string {
	if exclusive {
		return "LOCK TABLE " + Table(table) + " IN ACCESS EXCLUSIVE MODE"
	}
	return "LOCK TABLE " + Table(table) + " IN SHARE UPDATE EXCLUSIVE MODE"
}

// BuildIndex creates an index. definition starts with ON. On a partitioned table it takes over the like indexes of the partitions.
func BuildIndex(name ir.Name, definition string, unique, concurrently bool) string {
	words := []string{"CREATE", "", "INDEX", "", Ident(name), "ON", strings.TrimPrefix(strings.TrimPrefix(definition, "ON "), "ONLY ")}
	if unique {
		words[1] = "UNIQUE"
	}
	if concurrently {
		words[3] = "CONCURRENTLY"
	}
	return spaced(words...)
}

// DropIndex drops an index, if it exists.
func DropIndex(name ir.TableName, concurrently bool) string {
	if concurrently {
		return "DROP INDEX CONCURRENTLY IF EXISTS " + Table(name)
	}
	return "DROP INDEX IF EXISTS " + Table(name)
}

// AddConstraint adds a constraint to a table and its partitions.
func AddConstraint(table ir.TableName, name ir.Name, definition string) string {
	return alterTable(table) + " ADD CONSTRAINT " + Ident(name) + " " + definition
}

// UsingIndex rewrites the definition of a primary key or a unique constraint for an index that has been built already.
func UsingIndex(definition string, index ir.Name) string {
	kind := "UNIQUE"
	if strings.HasPrefix(definition, "PRIMARY KEY") {
		kind = "PRIMARY KEY"
	}
	return kind + " USING INDEX " + Ident(index) + timingOf(definition)
}

// WithIndexOptions adds the storage parameters of a constraint's index. The server prints them only for an exclusion constraint.
func WithIndexOptions(definition string, index *ir.SchemaObject) string {
	if strings.HasPrefix(definition, "EXCLUDE") {
		return definition
	}
	timing := timingOf(definition)
	return spaced(strings.TrimSuffix(definition, timing), withOptions(index)) + timing
}

// timingOf gives the end of a constraint's definition that says when it is checked.
func timingOf(definition string) string {
	for _, timing := range []string{" DEFERRABLE", " DEFERRABLE INITIALLY DEFERRED"} {
		if strings.HasSuffix(definition, timing) {
			return timing
		}
	}
	return ""
}

// CreateCopiedTable creates a table with its columns. Only that statement can name a child's own NOT NULL on a column that it inherits.
func CreateCopiedTable(table *ir.SchemaObject, major ir.Major) string {
	step := schemaStep{SchemaStep: ir.SchemaStep{Want: table}, major: major}
	var constraints []string
	for _, column := range table.PartsOf(ir.ColumnKind) {
		isOwnNotNull := column.Has(ir.PropNotNull) && !column.Has(ir.FactInheritedNotNull) && step.notNullName(column) != ""
		if isOwnNotNull && table.Has(ir.PropInherits) && !isWrittenInTable(column) {
			constraints = append(constraints, spaced(step.notNullName(column), "NOT NULL", column.Spelling))
		}
	}
	return step.createTable(constraints...)
}

// NotNullCheck is the definition of a CHECK whose validation spares SET NOT NULL its scan under an exclusive lock.
func NotNullCheck(column ir.Name) string {
	return "CHECK (" + Ident(column) + " IS DISTINCT FROM NULL) NOT VALID"
}

// ValidateConstraint checks the rows, under a lock that holds up no query.
func ValidateConstraint(table ir.TableName, name ir.Name) string {
	return alterTable(table) + " VALIDATE CONSTRAINT " + Ident(name)
}

// RemoveConstraint drops a constraint, if it exists.
func RemoveConstraint(table ir.TableName, name ir.Name) string {
	return alterTable(table) + " DROP CONSTRAINT IF EXISTS " + Ident(name)
}

// GrantOnSchema gives a role USAGE or CREATE.
func GrantOnSchema(schema ir.Name, privilege string, role ir.Name) string {
	return "GRANT " + privilege + " ON SCHEMA " + Ident(schema) + " TO " + Ident(role)
}

// LetWrite gives a role what a worker needs on a table.
func LetWrite(table ir.TableName, role ir.Name) string {
	return "GRANT SELECT, INSERT, UPDATE, DELETE ON " + Table(table) + " TO " + Ident(role)
}

// StandInComment marks a schema, a table or a column that is only there for a name in the stream. It is a stored format.
const StandInComment = "Stands in for a name that only the replication stream has. Terraform drops it once the stream has passed."

func markStandIn(object string) string {
	return "COMMENT ON " + object + " IS " + Literal(StandInComment)
}

// CreateStandInSchema creates a schema for stand-in tables.
func CreateStandInSchema(name ir.Name) []string {
	return []string{"CREATE SCHEMA " + Ident(name), markStandIn("SCHEMA " + Ident(name))}
}

// CreateStandInTable creates a table without columns. It is unlogged so that none of the subscriber's own publications includes it.
func CreateStandInTable(name ir.TableName) []string {
	return []string{"CREATE UNLOGGED TABLE " + Table(name) + " ()", markStandIn("TABLE " + Table(name))}
}

// AddStandInColumn adds a column that takes any value, as text or in binary form.
func AddStandInColumn(table ir.TableName, name ir.Name, binary bool) []string {
	typeName := "text"
	if binary {
		typeName = "bytea"
	}
	return []string{alterTable(table) + " ADD COLUMN " + Ident(name) + " " + typeName, markStandIn("COLUMN " + Table(table) + "." + Ident(name))}
}

// DropStandIn drops a stand-in schema or table.
func DropStandIn(object *ir.SchemaObject) string {
	return "DROP " + keywords(object) + " " + object.Spelling
}

// KeepStandInSchema makes a schema of its own of a stand-in.
func KeepStandInSchema(schema *ir.SchemaObject) string {
	return "COMMENT ON SCHEMA " + schema.Spelling + " IS NULL"
}

// ValuesOfColumn writes a query for at most two of the values that a column has in the rows that meet a condition.
func ValuesOfColumn(table ir.TableName, withPartitions bool, column ir.Name, condition string) string {
	return fmt.Sprintf("SELECT DISTINCT CASE WHEN num_nulls(%[1]s) = 0 THEN concat(%[1]s) END FROM %s WHERE %s LIMIT 2", Ident(column), withOrWithoutPartitions(table, withPartitions), condition)
}

// DigestsOfRows writes a query for a digest of each row that meets a condition, in order.
func DigestsOfRows(table ir.TableName, withPartitions bool, values []string, condition string) string {
	return fmt.Sprintf("SELECT substring(sha256(convert_to(concat(ROW(%s)), 'UTF8')) FOR 12) AS digest FROM %s WHERE %s ORDER BY 1",
		strings.Join(values, ", "), withOrWithoutPartitions(table, withPartitions), condition)
}

func withOrWithoutPartitions(table ir.TableName, withPartitions bool) string {
	if withPartitions {
		return Table(table)
	}
	return only(table)
}

// WrittenUpTo is the condition that no transaction after this one has written a row, or all of its value in one of the columns. An
// UPDATE does not send a large value that it leaves alone.
func WrittenUpTo(transaction uint32, mayBeLarge []ir.Name) string {
	const largestInline = 23
	conditions := []string{fmt.Sprintf("age(xmin) NOT BETWEEN -1000000000 AND age('%d'::xid) - 1", transaction)}
	for _, column := range mayBeLarge {
		conditions = append(conditions, fmt.Sprintf("pg_column_size(%s) > %d", Ident(column), largestInline))
	}
	return strings.Join(conditions, " OR ")
}
