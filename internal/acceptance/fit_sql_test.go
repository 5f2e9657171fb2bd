package acceptance

import (
	"fmt"
	"maps"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

// create writes a side's table. The subscriber's has its columns in reverse.
func (s *fitSide) create(reversed bool) string {
	var columns []string
	for _, name := range slices.Sorted(maps.Keys(s.columns)) {
		columns = append(columns, name+" "+s.columns[name])
	}
	if reversed {
		slices.Reverse(columns)
	}
	sql := []string{"CREATE SCHEMA s", "CREATE TABLE s.t (" + strings.Join(columns, ", ") + ")"}
	if len(s.bounds) > 0 {
		sql[1] += " PARTITION BY " + s.strategy + " (k)"
	}
	for i, bound := range s.bounds {
		sql = append(sql, fmt.Sprintf("CREATE TABLE s.t%d PARTITION OF s.t %s", i, bound))
	}
	return strings.Join(slices.Concat(sql, s.keySQL(), s.after), ";\n")
}

func (s *fitSide) keySQL() (sql []string) {
	onLeaves := func(format string) {
		for i, leaf := range s.leaves() {
			sql = append(sql, strings.NewReplacer("LEAF", leaf, "INDEX_NAME", fmt.Sprint("by_email", i)).Replace(format))
		}
	}
	const byEmail = "CREATE UNIQUE INDEX INDEX_NAME ON LEAF (email); ALTER TABLE LEAF REPLICA IDENTITY USING INDEX INDEX_NAME"
	switch s.keys {
	case "id", "email", "full with id":
		onLeaves("ALTER TABLE LEAF ADD PRIMARY KEY (id)")
	case "id, k", "root and email":
		sql = append(sql, "ALTER TABLE s.t ADD PRIMARY KEY (id, k)")
	case "deferrable":
		sql = append(sql, "ALTER TABLE s.t ADD PRIMARY KEY (id, k) DEFERRABLE")
	}
	if strings.HasSuffix(s.keys, "email") {
		onLeaves(byEmail)
	}
	if strings.HasPrefix(s.keys, "full") {
		onLeaves("ALTER TABLE LEAF REPLICA IDENTITY FULL")
	}
	if s.keys == "full" || s.keys == "full with id" {
		sql = append(sql, "ALTER TABLE s.t REPLICA IDENTITY FULL")
	}
	return sql
}

// publications writes them, and gives their names.
func (p *fitPair) publications() (sql string, names []string) {
	options := fmt.Sprintf("publish = '%s', publish_via_partition_root = %t", p.publish, p.viaRoot)
	if p.generated {
		options += ", publish_generated_columns = stored"
	}
	const create = "CREATE PUBLICATION %s FOR TABLE s.t %s %s WITH (%s);"
	sql, names = fmt.Sprintf(create, "p", p.list, p.filter, options), []string{"p"}
	if p.secondList != nil {
		sql, names = sql+fmt.Sprintf(create, "q", *p.secondList, p.filter, options), append(names, "q")
	}
	return sql, names
}

// inserts writes rows with every extreme value, NULL, and a duplicate for each key that a side may have. The publisher
// keeps those that it can.
func (p *fitPair) inserts(firstID int) (sql []string) {
	values := []string{"NULL"}
	for _, value := range p.value.values {
		values = append(values, pgtest.Literal(value))
	}
	insert := func(id, k, email int, n, v string) {
		sql = append(sql, fmt.Sprintf("INSERT INTO s.t (id, k, email, n, v) VALUES (%d, %d, 'e%d', %s, %s)", firstID+id, k, firstID+email, n, v))
	}
	for i := range 20 {
		insert(i, 2*i-9, i, "10", values[i%len(values)])
		insert(20+i, 2*i-10, 20+i, []string{"10", "NULL", "-1"}[i%3], values[1])
	}
	for i, row := range [][3]int{{1, -7, 41}, {2, -4, 42}, {43, -3, 3}, {44, 0, 4}, {5, 15, 45}, {46, 15, 6}, {47, -1000, 47}, {48, 1000, 48}} {
		insert(row[0], row[1], row[2], fmt.Sprint(20+i), values[1])
	}
	return sql
}

// stages writes what the publisher does once the subscription streams, as far as that is published.
func (p *fitPair) stages() [][]string {
	stages := [][]string{p.inserts(100)}
	if strings.Contains(p.publish, "update") {
		updates := []string{"UPDATE s.t SET n = n + 1", "UPDATE s.t SET id = id + 1000 WHERE id = 108", "UPDATE s.t SET email = email || 'x' WHERE id = 109"}
		// Between the publisher's partitions, an update is a delete and an insert.
		if len(p.from.bounds) == 0 || strings.Contains(p.publish, "delete") {
			updates = append(updates, "UPDATE s.t SET k = k + 15 WHERE id BETWEEN 120 AND 129", "UPDATE s.t SET k = k - 15 WHERE id BETWEEN 133 AND 139")
		}
		stages = append(stages, updates)
	}
	if strings.Contains(p.publish, "delete") {
		stages = append(stages, []string{"DELETE FROM s.t WHERE id <> 111"})
	}
	if strings.Contains(p.publish, "truncate") {
		stages = append(stages, []string{"TRUNCATE s.t"})
	}
	return stages
}

// promised writes the query for the rows and columns that both sides should agree on.
func (p *fitPair) promised() string {
	columns := "id, k, email, v"
	if p.list == "" {
		columns += ", n"
	}
	if p.from.columns["g"] != "" && p.to.columns["g"] != "" {
		columns += ", g"
	}
	return "SELECT " + columns + " FROM s.t %s ORDER BY id, k, email"
}
