package walk

import (
	"slices"
	"strings"
)

// Rows that break a constraint are written just before it is added and just after it is dropped. So a subscriber that
// has it too early or too long stops.
var constraintMigrations = []migrationKind{
	{"create an index", 4, provable, func(w *schemaWorld, t liveTable) []string {
		indexed := pick(w.random, t.Columns...)
		w.migrate("CREATE INDEX %s ON %s (%s)%s", w.newName("index"), t.Name, indexed.Name, pick(w.random, "", "", " WHERE amount > 10"))
		return []string{t.Name}
	}},
	{"drop an index", 2, provable, func(w *schemaWorld, t liveTable) []string {
		if len(t.Indexes) == 0 {
			return nil
		}
		w.migrate("DROP INDEX %s", pick(w.random, t.Indexes...))
		return []string{t.Name}
	}},
	{"add a CHECK", 2, provable, func(w *schemaWorld, t liveTable) []string {
		if t.CheckName != "" {
			return nil
		}
		w.insertNegativeAmount(t)
		w.migrate("DELETE FROM %s WHERE amount < 0", t.Name)
		return w.alter(t, "ADD CONSTRAINT %s CHECK (amount >= 0)", w.newName("check"))
	}},
	{"drop a CHECK", 2, provable, func(w *schemaWorld, t liveTable) []string {
		if t.CheckName == "" {
			return nil
		}
		w.alter(t, "DROP CONSTRAINT %s", t.CheckName)
		w.insertNegativeAmount(t)
		return []string{t.Name}
	}},
	{"add a unique constraint", 2, provable, func(w *schemaWorld, t liveTable) []string {
		if t.UniqueName != "" {
			return nil
		}
		columns := t.uniqueOver("amount")
		w.insertTwins(t, columns)
		w.deleteTwins(t, columns)
		return w.alter(t, "ADD CONSTRAINT %s UNIQUE (%s)", w.newName("unique"), strings.Join(columns, ", "))
	}},
	{"drop a unique constraint", 2, provable, func(w *schemaWorld, t liveTable) []string {
		if t.UniqueName == "" {
			return nil
		}
		w.alter(t, "DROP CONSTRAINT %s", t.UniqueName)
		w.insertTwins(t, t.uniqueOver("amount"))
		return []string{t.Name}
	}},
	{"add a foreign key", 2, provable, func(w *schemaWorld, t liveTable) []string {
		parents := where(w.tables(), func(p liveTable) bool { return p.OID != t.OID && slices.Equal(p.Key, []string{p.id().Name}) })
		if t.ForeignKeyName != "" || len(parents) == 0 {
			return nil
		}
		parent := pick(w.random, parents...)
		w.migrate("UPDATE %s SET parent_id = NULL WHERE parent_id NOT IN (SELECT %s FROM %s)", t.Name, parent.id().Name, parent.Name)
		return w.alter(t, "ADD CONSTRAINT %s FOREIGN KEY (parent_id) REFERENCES %s ON DELETE SET NULL", w.newName("foreign"), parent.Name)
	}},
	{"drop a foreign key", 1, provable, func(w *schemaWorld, t liveTable) []string {
		if t.ForeignKeyName == "" {
			return nil
		}
		return w.alter(t, "DROP CONSTRAINT %s", t.ForeignKeyName)
	}},
	{"change the key", 2, mayNeedCopy, changeKey},
	{"give up the key for REPLICA IDENTITY FULL", 1, mayNeedCopy, func(w *schemaWorld, t liveTable) []string {
		if t.isPartitioned() || len(t.Key) == 0 {
			return nil
		}
		w.alter(t, "DROP CONSTRAINT %s CASCADE, REPLICA IDENTITY FULL", t.KeyName)
		w.insertTwins(t, t.Key)
		return []string{t.Name}
	}},
}

// changeKey also gives a keyless table its first key.
func changeKey(w *schemaWorld, t liveTable) []string {
	id := t.id().Name
	key := pick(w.random, t.uniqueOver(id), t.uniqueOver("code"), t.uniqueOver(id, "code"))
	if slices.Equal(key, t.Key) {
		return nil
	}
	w.deleteTwins(t, key)
	if len(t.Key) == 0 {
		return w.alter(t, "ADD PRIMARY KEY (%s), REPLICA IDENTITY DEFAULT", strings.Join(key, ", "))
	}
	w.alter(t, "DROP CONSTRAINT %s CASCADE, ADD PRIMARY KEY (%s)", t.KeyName, strings.Join(key, ", "))
	gainsColumn := slices.ContainsFunc(key, func(column string) bool { return !slices.Contains(t.Key, column) })
	if gainsColumn {
		w.insertTwins(t, t.Key)
	}
	return []string{t.Name}
}

func (w *schemaWorld) insertNegativeAmount(t liveTable) {
	w.note("a row of %s with a negative amount", t.Name)
	w.onPublisher.Exec(t.insertSQL(w.takeRowNumbers(1), 1, map[string]string{"amount": "-n"}))
}

// deleteTwins deletes all rows that agree with another in the columns.
func (w *schemaWorld) deleteTwins(t liveTable, columns []string) {
	w.migrate("DELETE FROM %s WHERE (%s) IN (SELECT %[2]s FROM %[1]s GROUP BY %[2]s HAVING count(*) > 1)", t.Name, strings.Join(columns, ", "))
}
