package walk

import (
	"strings"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

var columnMigrations = []migrationKind{
	{"add a column with no default", 6, provable, func(w *schemaWorld, t liveTable) []string {
		return w.alter(t, "ADD %s %s", w.newName("column"), w.drawType().name)
	}},
	{"add a column with a constant default", 4, provable, func(w *schemaWorld, t liveTable) []string {
		added := w.drawType()
		return w.alter(t, "ADD %s %s DEFAULT %s%s", w.newName("column"), added.name, added.constant, pick(w.random, "", " NOT NULL"))
	}},
	{"add a column with DEFAULT now()", 2, provable, func(w *schemaWorld, t liveTable) []string {
		return w.alter(t, "ADD %s timestamptz NOT NULL DEFAULT now()", w.newName("column"))
	}},
	{"add a column with a volatile default", 1, mayNeedCopy, func(w *schemaWorld, t liveTable) []string {
		definition := pick(w.random, "uuid DEFAULT gen_random_uuid()", "timestamptz DEFAULT clock_timestamp()", "bigserial")
		return w.alter(t, "ADD %s %s", w.newName("column"), definition)
	}},
	{"add a column, backfill it and set NOT NULL", 3, provable, func(w *schemaWorld, t liveTable) []string {
		return w.setNotNull(t, w.addAndWrite(t))
	}},
	{"add, write and rename a column", 1, mayNeedCopy, func(w *schemaWorld, t liveTable) []string {
		added := w.addAndWrite(t)
		return w.alter(t, "RENAME %s TO %s", added.Name, w.newName("renamed"))
	}},
	{"add, write and drop a column", 2, provableWithKey, func(w *schemaWorld, t liveTable) []string {
		added := w.addAndWrite(t)
		return w.alter(t, "DROP %s", added.Name)
	}},
	{"rename a column", 3, provable, func(w *schemaWorld, t liveTable) []string {
		renamed := pick(w.random, append(t.otherColumns(), t.id())...)
		return w.alter(t, "RENAME %s TO %s", renamed.Name, w.newName("renamed"))
	}},
	{"drop a column", 4, provableWithKey, onColumn(func(w *schemaWorld, t liveTable, c liveColumn) []string {
		return w.alter(t, "DROP %s", c.Name)
	})},
	{"drop a column and add one of its name", 1, mayNeedCopy, onColumn(func(w *schemaWorld, t liveTable, c liveColumn) []string {
		w.alter(t, "DROP %s", c.Name)
		return w.alter(t, "ADD %s %s", c.Name, pick(w.random, c.Type, w.drawType().name))
	})},
	{"widen a column without a rewrite", 3, provable, widening(map[string]string{
		"character varying(20)": "character varying(60)", "character varying(60)": "text", "numeric(10,2)": "numeric(14,2)",
	})},
	// The catalog does not show whether a rewrite had a USING.
	{"widen a column with a rewrite", 2, mayNeedCopy, widening(map[string]string{"smallint": "integer", "integer": "bigint"})},
	{"retype a column with USING", 1, mayNeedCopy, onColumn(func(w *schemaWorld, t liveTable, c liveColumn) []string {
		retyped := "text USING 'was ' || " + c.Name + "::text"
		if c.Type == "smallint" || c.Type == "integer" {
			retyped = pick(w.random, c.Type, "bigint") + " USING " + c.Name + " + 1"
		}
		return w.alter(t, "ALTER %s DROP DEFAULT, ALTER %[1]s TYPE %s", c.Name, retyped)
	})},
	{"set a default", 2, provable, onColumn(func(w *schemaWorld, t liveTable, c liveColumn) []string {
		return w.alter(t, "ALTER %s SET DEFAULT %s", c.Name, typeNamed(c.Type).constant)
	})},
	{"drop a default", 1, provable, onColumn(func(w *schemaWorld, t liveTable, c liveColumn) []string {
		return w.alter(t, "ALTER %s DROP DEFAULT", c.Name)
	})},
	{"backfill a column and set NOT NULL", 1, provable, onColumn(func(w *schemaWorld, t liveTable, c liveColumn) []string {
		if c.NotNull {
			return nil
		}
		return w.setNotNull(t, c)
	})},
	{"drop NOT NULL", 2, provable, onColumn(func(w *schemaWorld, t liveTable, c liveColumn) []string {
		if !c.NotNull {
			return nil
		}
		return w.alter(t, "ALTER %s DROP NOT NULL", c.Name)
	})},
	{"add an enum label", 3, provable, func(w *schemaWorld, _ liveTable) []string {
		w.migrate("ALTER TYPE %s ADD VALUE %s%s", enumType, w.newLabel(), pick(w.random, "", " BEFORE 'new'", " AFTER 'new'"))
		return w.tablesWithEnum()
	}},
	{"rename an enum label", 1, provable, func(w *schemaWorld, _ liveTable) []string {
		labels := w.onPublisher.Strings("SELECT unnest(enum_range(NULL::" + enumType + "))")
		renamed := pick(w.random, without(labels, "new")...)
		w.migrate("ALTER TYPE %s RENAME VALUE %s TO %s", enumType, pgtest.Literal(renamed), w.newLabel())
		return w.tablesWithEnum()
	}},
}

// drawType favours the enum, so that most migrations of its labels meet rows.
func (w *schemaWorld) drawType() columnType {
	if w.oneIn(6) {
		return typeNamed(enumType)
	}
	return pick(w.random, columnTypes...)
}

// onColumn migrates one of the columns that are not fixed.
func onColumn(run func(w *schemaWorld, t liveTable, c liveColumn) []string) func(*schemaWorld, liveTable) []string {
	return func(w *schemaWorld, t liveTable) []string {
		if len(t.otherColumns()) == 0 {
			return nil
		}
		return run(w, t, pick(w.random, t.otherColumns()...))
	}
}

// widening takes the wider type for each narrower one.
func widening(wider map[string]string) func(*schemaWorld, liveTable) []string {
	return func(w *schemaWorld, t liveTable) []string {
		narrow := where(append(t.otherColumns(), t.id()), func(c liveColumn) bool { return wider[c.Type] != "" })
		if len(narrow) == 0 {
			return nil
		}
		widened := pick(w.random, narrow...)
		return w.alter(t, "ALTER %s TYPE %s", widened.Name, wider[widened.Type])
	}
}

func (w *schemaWorld) addAndWrite(t liveTable) liveColumn {
	added := liveColumn{Name: w.newName("column"), Type: w.drawType().name}
	w.alter(t, "ADD %s %s", added.Name, added.Type)
	w.writeTo(t.Name)
	return added
}

func (w *schemaWorld) setNotNull(t liveTable, c liveColumn) []string {
	w.migrate("UPDATE %s SET %s = %s WHERE %[2]s IS NULL", t.Name, c.Name, typeNamed(c.Type).constant)
	return w.alter(t, "ALTER %s SET NOT NULL", c.Name)
}

func (w *schemaWorld) newLabel() string { return pgtest.Literal(strings.Trim(w.newName("label"), `"`)) }

func (w *schemaWorld) tablesWithEnum() []string {
	names := []string{}
	for _, t := range where(w.tables(), liveTable.usesEnum) {
		names = append(names, t.Name)
	}
	return names
}
