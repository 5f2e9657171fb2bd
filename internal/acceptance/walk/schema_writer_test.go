package walk

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"
	"time"

	"terraform-provider-postgresql/internal/dev/acctest"
)

// rowsPerWrite is enough to bring a null and each label of a short enum.
const rowsPerWrite = 6

// columnType gives two expressions of a type. A wider type's value does not fit the narrower one.
type columnType struct {
	name string
	// valueOfN reads the row's number as n.
	valueOfN, constant string
}

var columnTypes = []columnType{
	{"smallint", "n % 1000", "7"},
	{"integer", "n + 100000", "42"},
	{"bigint", "n + 5000000000", "6000000000"},
	{"numeric(10,2)", "n / 7.0", "9.49"},
	{"numeric(14,2)", "n / 7.0 + 1e10", "0.5"},
	{"character varying(20)", "'short ' || n", "'it''s'"},
	{"character varying(60)", "repeat('longer ', 4) || n", "''"},
	{"text", "repeat('longest ', 9) || n", `'a "b", {c}'`},
	{"boolean", "n % 2 = 0", "true"},
	{"timestamp with time zone", "clock_timestamp()", "'2020-02-29 12:00+00'"},
	{"uuid", "gen_random_uuid()", "'00000000-0000-0000-0000-000000000001'"},
	{"jsonb", "jsonb_build_object('n', n)", `'{"a": [1]}'`},
	{"integer[]", "ARRAY[n, 1]", "'{1,2}'"},
	// The first label is never renamed.
	{enumType, fmt.Sprintf("(enum_range(NULL::%s))[1 + n %% cardinality(enum_range(NULL::%[1]s))]", enumType), "'new'"},
}

func typeNamed(name string) columnType {
	return where(columnTypes, func(c columnType) bool { return c.name == name })[0]
}

// valuesOfN gives the expression that the application writes to each column.
func (t liveTable) valuesOfN() map[string]string {
	values := map[string]string{t.id().Name: "n", "code": "-n", "region": "0", "amount": "n", "parent_id": "(" + cmp.Or(t.ParentQuery, "-n") + ")"}
	if t.isPartitioned() {
		var regions []string
		for _, partition := range t.Partitions {
			regions = append(regions, strconv.Itoa(partition.Region))
		}
		values["region"] = fmt.Sprintf("(ARRAY[%s])[1 + n %% %d]", strings.Join(regions, ", "), len(regions))
	}
	for _, column := range t.otherColumns() {
		values[column.Name] = typeNamed(column.Type).valueOfN
		if !column.NotNull {
			values[column.Name] = "CASE WHEN n % 5 <> 0 THEN " + values[column.Name] + " END"
		}
	}
	return values
}

// insertSQL inserts the rows from a number on. overrides replaces the values of some columns.
func (t liveTable) insertSQL(first, count int, overrides map[string]string) string {
	usual := t.valuesOfN()
	var values []string
	for _, column := range t.Columns {
		values = append(values, cmp.Or(overrides[column.Name], usual[column.Name]))
	}
	return fmt.Sprintf("INSERT INTO %s SELECT %s FROM generate_series(%d, %d) n;", t.Name, strings.Join(values, ", "), first, first+count-1)
}

// takeRowNumbers gives the first of that many unused numbers.
func (w *schemaWorld) takeRowNumbers(count int) int {
	first := w.rows + 1
	w.rows += count
	return first
}

// writesSQL inserts into each table, and updates and deletes one earlier row. It leaves most rows alone, so that a
// later change does not hide a wrong one.
func (w *schemaWorld) writesSQL(tables []liveTable, count int) string {
	first := w.takeRowNumbers(count)
	var sql strings.Builder
	for _, t := range tables {
		sql.WriteString(t.insertSQL(first, count, nil))
		fmt.Fprintf(&sql, "UPDATE %s SET amount = amount + 1000000 WHERE %s = %d;", t.Name, t.id().Name, first-1)
		fmt.Fprintf(&sql, "DELETE FROM %s WHERE %s = %d;", t.Name, t.id().Name, first-2)
	}
	return sql.String()
}

func (w *schemaWorld) writeTo(name string) {
	w.note("writes to %s", name)
	w.onPublisher.Exec(w.writesSQL([]liveTable{w.table(name)}, rowsPerWrite))
}

// writeToAll also updates each table's oldest row, which the subscriber must still find after all migrations since.
func (w *schemaWorld) writeToAll() {
	w.note("writes")
	tables := w.tables()
	var sql strings.Builder
	sql.WriteString(w.writesSQL(tables, rowsPerWrite))
	for _, t := range tables {
		fmt.Fprintf(&sql, "UPDATE %s SET amount = amount + 1000000 WHERE code = (SELECT max(code) FROM %[1]s WHERE code < 0);", t.Name)
	}
	w.onPublisher.Exec(sql.String())
}

// insertTwins inserts two rows that agree in the columns, and so break a unique index on them.
func (w *schemaWorld) insertTwins(t liveTable, columns []string) {
	first := w.takeRowNumbers(2)
	overrides := map[string]string{}
	for _, column := range columns {
		overrides[column] = strconv.Itoa(first)
	}
	overrides["region"] = "0"
	w.note("two rows of %s with the same %v", t.Name, columns)
	w.onPublisher.Exec(t.insertSQL(first, 2, overrides))
}

// keepWriting writes to every table until the function that it gives is called. Nothing may be migrated meanwhile.
func (w *schemaWorld) keepWriting() (stop func()) {
	tables := w.tables()
	stopping, ended := make(chan struct{}), make(chan error, 1)
	go func() { ended <- w.writeUntil(stopping, tables) }()
	return func() {
		close(stopping)
		acctest.Must(w.t, <-ended)
	}
}

func (w *schemaWorld) writeUntil(stopping <-chan struct{}, tables []liveTable) error {
	for {
		select {
		case <-stopping:
			return nil
		case <-time.After(2 * usualPause):
		}
		if err := w.applicationConn.TryExec(w.writesSQL(tables, 3)); err != nil {
			return fmt.Errorf("the application's writes fail: %w", err)
		}
	}
}
