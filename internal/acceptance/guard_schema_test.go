package acceptance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/sqlgen"
)

// guardSchema draws tables, identities and publications, and creates the tables.
type guardSchema struct {
	*rand.Rand
	conn  *pgtest.Conn
	major ir.Major

	tables []*guardTable
	// script is every statement that the server accepted, for replaying a failure.
	script []string
}

type guardTable struct {
	name        ir.TableName
	partitioned bool
	// columns holds the definitions, each of which starts with the name.
	columns []string
	indexes []ir.Name
}

func (t *guardTable) String() string { return sqlgen.Table(t.name) }

// has reports whether the table has the columns g (stored) or v (virtual).
func (t *guardTable) has(column string) bool {
	return slices.ContainsFunc(t.columns, func(c string) bool { return strings.HasPrefix(c, column+" ") })
}

func (s *guardSchema) chance(percent int) bool { return s.IntN(100) < percent }

func (s *guardSchema) pick(choices ...string) string { return choices[s.IntN(len(choices))] }

func (s *guardSchema) exec(format string, args ...any) {
	sql := fmt.Sprintf(format, args...)
	s.conn.Exec(sql)
	s.script = append(s.script, sql)
}

// try leaves it to the server to say which combinations exist.
func (s *guardSchema) try(format string, args ...any) error {
	sql := fmt.Sprintf(format, args...)
	err := s.conn.TryExec(sql)
	if err == nil {
		s.script = append(s.script, sql)
	}
	return err
}

func (s *guardSchema) create() {
	for range 1 + s.IntN(2) {
		columns := []string{"id int NOT NULL", "k int NOT NULL", "a int NOT NULL", "b int", "same int NOT NULL", "s text"}
		if s.chance(30) {
			columns = append(columns, "g int NOT NULL GENERATED ALWAYS AS (id * 2) STORED")
		}
		if s.major.Has(ir.GeneratedColumns) && s.chance(20) {
			columns = append(columns, "v int GENERATED ALWAYS AS ("+s.pick("id", "a")+" + 1) VIRTUAL")
		}
		switch table := s.newTable(columns, s.chance(40), 0, 4); {
		case table.partitioned:
			s.partition(table, 0, 4)
		case s.chance(25):
			_ = s.try("ALTER TABLE %s INHERIT %s", s.newTable(columns, false, 0, 4), table)
		}
	}
	for _, i := range s.Perm(len(s.tables)) {
		s.addKeys(s.tables[i])
	}
}

// newTable shuffles the columns and drops one, so that a partition's column numbers are not its parent's.
func (s *guardSchema) newTable(columns []string, partitioned bool, low, high int) *guardTable {
	name := ir.TableName{Schema: ir.Name(s.pick("one", "one", "two")), Name: ir.Name(fmt.Sprint("t", len(s.tables)))}
	table := &guardTable{name: name, partitioned: partitioned, columns: columns}
	s.tables = append(s.tables, table)

	shuffled := append(slices.Clone(columns), "gone int")
	s.Shuffle(len(shuffled), func(i, j int) { shuffled[i], shuffled[j] = shuffled[j], shuffled[i] })
	kind, rest := "TABLE", " PARTITION BY RANGE (k)"
	if !partitioned {
		rest = fmt.Sprintf("; INSERT INTO %s (id, k, a, same) VALUES (1, %d, 1, 0), (2, %d, 2, 0)", table, low, high-1)
		if s.chance(5) {
			kind = "UNLOGGED TABLE"
		}
	}
	s.exec("CREATE %s %s (%s)%s; ALTER TABLE %[2]s DROP gone", kind, table, strings.Join(shuffled, ", "), rest)
	return table
}

func (s *guardSchema) partition(parent *guardTable, low, high int) {
	half := (high - low) / 2
	for _, from := range []int{low, low + half}[:1+s.IntN(2)] {
		child := s.newTable(parent.columns, half > 1 && s.chance(35), from, from+half)
		s.exec("ALTER TABLE %s ATTACH PARTITION %s FOR VALUES FROM (%d) TO (%d)", parent, child, from, from+half)
		if child.partitioned {
			s.partition(child, from, from+half)
		}
	}
}

func (s *guardSchema) key(table *guardTable) string {
	key := s.pick("id", "id", "a", "id, a")
	if table.has("g") && s.chance(30) {
		key += ", g"
	}
	if table.partitioned || s.chance(20) {
		key += ", k"
	}
	return "(" + key + ")" + s.pick("", "", " INCLUDE (b)", " INCLUDE (s)")
}

func (s *guardSchema) addKeys(table *guardTable) {
	if s.chance(65) {
		_ = s.try("ALTER TABLE %s ADD PRIMARY KEY %s%s", table, s.key(table), s.pick("", "", "", "", " DEFERRABLE"))
	}
	index := table.name.Name + "_unique"
	switch {
	case !table.partitioned && s.chance(10):
		// The duplicates make the build fail, which leaves the index invalid.
		sql := fmt.Sprintf("CREATE UNIQUE INDEX CONCURRENTLY %s ON %s (same)", index, table)
		_ = s.conn.TryExec(sql)
		s.script, table.indexes = append(s.script, sql), append(table.indexes, index)
	case s.chance(55) && s.try("CREATE UNIQUE INDEX %s ON %s %s", index, table, s.key(table)) == nil:
		table.indexes = append(table.indexes, index)
	}
	switch mode := s.pick("", "", "FULL", "FULL", "NOTHING", "index", "index", "index"); {
	case mode == "index" && len(table.indexes) > 0:
		if s.try("ALTER TABLE %s REPLICA IDENTITY USING INDEX %s", table, index) == nil && s.chance(15) {
			_ = s.try("DROP INDEX %s.%s", table.name.Schema, index)
		}
	case mode == "FULL", mode == "NOTHING":
		s.exec("ALTER TABLE %s REPLICA IDENTITY %s", table, mode)
	}
}

func (s *guardSchema) identity() ir.ReplicaIdentity {
	table := s.tables[s.IntN(len(s.tables))]
	identity := ir.Identity{Mode: ir.IdentityMode(s.pick("default", "full", "full", "nothing"))}
	if len(table.indexes) > 0 && s.chance(50) {
		identity = ir.Identity{Mode: ir.IdentityIndex, Index: table.indexes[0]}
	}
	return ir.ReplicaIdentity{Table: table.name, Identity: identity, Partitions: s.chance(80)}
}

func (s *guardSchema) publication(name ir.Name) *ir.Publication {
	p := &ir.Publication{
		Name: name, AllTables: s.chance(10), Tables: map[ir.TableName]ir.Member{},
		Publish: ir.AllActions, ViaRoot: s.chance(55), Generated: ir.GeneratedNone,
	}
	if s.chance(40) {
		p.Publish = ir.Actions(1 + s.IntN(int(ir.AllActions)))
	}
	if s.major.Has(ir.GeneratedColumns) && s.chance(40) {
		p.Generated = ir.GeneratedStored
	}
	if s.major.Has(ir.Exceptions) && s.chance(25) {
		p.AllTables, p.AllSequences, p.Except = true, s.chance(30), map[ir.TableName]bool{}
		// A partition is seldom drawn, since the server refuses it.
		for i, table := range s.tables {
			if i == 0 && s.chance(70) || s.chance(12) {
				p.Except[table.name] = true
			}
		}
	}
	if p.AllTables {
		return p
	}
	if s.major.Has(ir.SchemaMembers) && s.chance(20) {
		p.Schemas = ir.Names{ir.Name(s.pick("one", "two"))}
	}
	for _, table := range s.tables {
		if !s.chance(55) {
			continue
		}
		var member ir.Member
		if s.major.Has(ir.RowFilters) && (p.ViaRoot || !table.partitioned || s.chance(5)) {
			if s.chance(45) {
				member.Filter = s.filter(table)
			}
			if len(p.Schemas) == 0 && s.chance(35) {
				member.Columns = s.columnList(table)
			}
		}
		p.Tables[table.name] = member
	}
	return p
}

func (s *guardSchema) filter(table *guardTable) ir.Expression {
	// Some name a column that they do not read, and some read one only in a branch that the planner folds away.
	terms := []string{
		"id > 0", "id > 0", "ID IN (1, 2)", "k < 9", "a > 0", `"a" BETWEEN 1 AND 5`, "b IS NULL", "s <> 'id'", "true",
		"(true OR a > 1)", "(false AND s = 'x')", "id > length('s')", "CASE WHEN false THEN b ELSE id END > 0",
		string(table.name.Name) + ".id > 0", table.String() + ".a > 0", "id > 0 /* AND b > 0 */",
	}
	for _, generated := range []string{"g", "v"} {
		if table.has(generated) {
			terms = append(terms, generated+" > 0", generated+" < 9")
		}
	}
	filter := s.pick(terms...)
	if s.chance(25) {
		filter += s.pick(" AND ", " OR ") + s.pick(terms...)
	}
	return ir.Expression(filter)
}

func (s *guardSchema) columnList(table *guardTable) ir.Names {
	share := 50 + 25*s.IntN(3)
	var list []ir.Name
	for _, column := range table.columns {
		name, _, _ := strings.Cut(column, " ")
		listable := name != "v" && (name != "g" || s.major.Has(ir.GeneratedColumns))
		if (listable || s.chance(5)) && s.chance(share) {
			list = append(list, ir.Name(name))
		}
	}
	return ir.NewNames(list...)
}
