package walk

import (
	"fmt"
	"strings"
)

// The number of tables stays within these, which keeps a step cheap.
const (
	fewestTables = 3
	mostTables   = 7
)

var tableMigrations = []migrationKind{
	{"create a table", 4, provable, creating((*schemaWorld).createKeyedTable)},
	{"create a keyless table", 1, provable, creating((*schemaWorld).createKeylessTable)},
	{"create a partitioned table", 1, provable, creating((*schemaWorld).createPartitionedTable)},
	{"create a schema with a table", 1, provable, func(w *schemaWorld, _ liveTable) []string {
		if len(w.tables()) >= mostTables {
			return nil
		}
		schema := w.newName("schema")
		w.migrate("CREATE SCHEMA %s", schema)
		name := schema + "." + w.newName("table")
		w.createKeyedTable(name)
		return []string{name}
	}},
	{"drop a table", 3, provable, func(w *schemaWorld, t liveTable) []string {
		if len(w.tables()) <= fewestTables {
			return nil
		}
		w.migrate("DROP TABLE %s CASCADE", t.Name)
		return []string{}
	}},
	{"create, write and drop a scratch table", 3, provable, func(w *schemaWorld, _ liveTable) []string {
		name := w.newTableName()
		w.createKeyedTable(name)
		w.migrate("DROP TABLE %s", name)
		return []string{}
	}},
	{"rename a table", 2, provable, func(w *schemaWorld, t liveTable) []string {
		schema, _, _ := strings.Cut(t.Name, ".")
		name := w.newName("renamed")
		w.alter(t, "RENAME TO %s", name)
		return []string{schema + "." + name}
	}},
	{"move a table to a new schema", 1, provable, func(w *schemaWorld, t liveTable) []string {
		schema := w.newName("schema")
		w.migrate("CREATE SCHEMA %s", schema)
		w.alter(t, "SET SCHEMA %s", schema)
		return []string{schema + "." + bareName(t.Name)}
	}},
	{"swap a table for a changed copy", 1, mayNeedCopy, func(w *schemaWorld, t liveTable) []string {
		if t.isPartitioned() || len(t.Key) == 0 {
			return nil
		}
		schema, _, _ := strings.Cut(t.Name, ".")
		copyName := schema + "." + w.newName("copy")
		w.migrate("CREATE TABLE %s (LIKE %s INCLUDING ALL)", copyName, t.Name)
		w.migrate("INSERT INTO %s SELECT * FROM %s WHERE code %% 2 = 0", copyName, t.Name)
		w.migrate("DROP TABLE %s CASCADE; ALTER TABLE %s RENAME TO %s", t.Name, copyName, bareName(t.Name))
		return []string{t.Name}
	}},
	{"VACUUM FULL", 2, provable, func(w *schemaWorld, t liveTable) []string {
		w.migrate("VACUUM FULL %s", t.Name)
		return []string{t.Name}
	}},
	{"TRUNCATE", 2, provable, func(w *schemaWorld, t liveTable) []string {
		w.migrate("TRUNCATE %s CASCADE", t.Name)
		return []string{t.Name}
	}},
}

func (w *schemaWorld) newTableName() string {
	return pick(w.random, "shop", "public") + "." + w.newName("table")
}

func creating(create func(w *schemaWorld, name string)) func(*schemaWorld, liveTable) []string {
	return func(w *schemaWorld, _ liveTable) []string {
		if len(w.tables()) >= mostTables {
			return nil
		}
		name := w.newTableName()
		create(w, name)
		return []string{name}
	}
}

// drawColumns gives the fixed columns, one that can be widened, and two of any type.
func (w *schemaWorld) drawColumns() string {
	narrow := pick(w.random, "smallint", "integer", "numeric(10,2)", "character varying(20)")
	return fmt.Sprintf("%s, %s %s, %s %s, %s %s NOT NULL", fixedColumns,
		w.newName("column"), narrow, w.newName("column"), w.drawType().name, w.newName("column"), w.drawType().name)
}

func (w *schemaWorld) createKeyedTable(name string) {
	w.migrate("CREATE TABLE %s (%s, PRIMARY KEY (id))", name, w.drawColumns())
	w.writeTo(name)
}

func (w *schemaWorld) createKeylessTable(name string) {
	w.migrate("CREATE TABLE %s (%s); ALTER TABLE %[1]s REPLICA IDENTITY FULL", name, w.drawColumns())
	w.writeTo(name)
}

func (w *schemaWorld) createPartitionedTable(name string) {
	w.migrate("CREATE TABLE %s (%s, PRIMARY KEY (id, region)) PARTITION BY LIST (region)", name, w.drawColumns())
	w.createPartition(name, "FOR VALUES IN (0)")
	w.createPartition(name, w.newBound())
	if w.oneIn(2) {
		w.createPartition(name, "DEFAULT")
	}
	w.writeTo(name)
}
