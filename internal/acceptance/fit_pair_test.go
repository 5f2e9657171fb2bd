package acceptance

import (
	"fmt"
	"math/rand/v2"
	"slices"
	"strings"
)

// fitSide is the table s.t on one server.
type fitSide struct {
	major   int
	columns map[string]string
	// bounds holds one for each partition, by the column k.
	strategy string
	bounds   []string
	keys     string
	// after runs once the table exists.
	after []string
}

// fitPair starts as one table on both sides, and then takes a few changes, each of which may or may not do harm.
type fitPair struct {
	*rand.Rand
	from, to fitSide
	value    fitType

	publish, list, filter string
	viaRoot, generated    bool
	// secondList is the column list of a second publication, if there is one.
	secondList *string
	copyData   bool
	options    map[string]string

	login, loginOptions, owner string
}

var (
	fitBounds = []string{"FOR VALUES FROM (-10) TO (10)", "FOR VALUES FROM (10) TO (30)"}
	fitKeys   = []string{"id", "id", "id, k", "id, k", "email", "full", "full", "full with id", "full below", "root and email", "deferrable", "none"}
)

func fitPick[T any](p *fitPair, choices ...T) T { return choices[p.IntN(len(choices))] }

func newFitPair(seed uint64, fromMajor, toMajor int) *fitPair {
	p := &fitPair{Rand: rand.New(rand.NewPCG(seed, 1)), options: map[string]string{}}
	family := fitPick(p, append(fitFamilies, fitFamilies[:2]...)...)
	p.value, p.copyData = fitPick(p, family...), p.IntN(3) > 0
	p.publish = fitPick(p, "insert, update, delete, truncate", "insert, update, delete, truncate", "insert, update, delete", "insert, update", "insert, delete", "insert")
	keys, partitioned := fitPick(p, fitKeys...), p.IntN(3) == 0
	p.viaRoot = partitioned && p.IntN(3) > 0
	for side, major := range map[*fitSide]int{&p.from: fromMajor, &p.to: toMajor} {
		*side = fitSide{major: major, keys: keys, columns: map[string]string{
			"id": "int NOT NULL", "k": "int NOT NULL", "email": "text NOT NULL", "n": "int", "v": p.value.name,
		}}
		if partitioned {
			side.strategy, side.bounds = "RANGE", fitBounds
		}
	}
	if p.IntN(6) == 0 {
		p.options["binary"] = "on"
	}
	retype := func() { p.retype(family) }
	changes := []func(){p.rekey, p.addColumn, p.generate, p.repartition, p.constrain, p.restrict, p.changeLogin, p.changeOwner, retype}
	first := fitPick(p, append(changes, retype, retype, p.rekey, p.changeOwner)...)
	first()
	if p.IntN(3) == 0 {
		fitPick(p, p.addColumn, p.rekey, retype)()
	}
	return p
}

func (p *fitPair) retype(family []fitType) {
	if p.IntN(4) == 0 {
		family = fitPick(p, fitFamilies[:2]...)
	}
	p.to.columns["v"] = fitPick(p, family...).name
	// Whether a CHECK on a wider type refuses a value of a narrower one cannot be told.
	if p.to.columns["v"] == "positive" && slices.Contains([]string{"smallint", "numeric(4)"}, p.value.name) {
		p.to.columns["v"] = "whole"
	}
}

func (p *fitPair) rekey() { p.to.keys = fitPick(p, fitKeys...) }

func (p *fitPair) addColumn() {
	p.to.columns["extra"] = fitPick(p, "int", "json", "int NOT NULL", "int NOT NULL DEFAULT 1", "int DEFAULT 1", "seven NOT NULL", "required",
		"int GENERATED ALWAYS AS IDENTITY", "int NOT NULL GENERATED ALWAYS AS (k + 1) STORED", "int CHECK (extra IS NOT NULL)")
}

func (p *fitPair) generate() {
	const stored = "int GENERATED ALWAYS AS (k * 2) STORED"
	for _, side := range []*fitSide{&p.from, &p.to} {
		kinds := []string{"", "int", stored, stored}
		if side.major >= 18 {
			kinds = append(kinds, "int GENERATED ALWAYS AS (k * 2) VIRTUAL")
		}
		if kind := fitPick(p, kinds...); kind != "" {
			side.columns["g"] = kind
		}
	}
	p.generated = p.from.major >= 18 && p.IntN(2) == 0
}

func (p *fitPair) repartition() {
	first, second := fitBounds[0], fitBounds[1]
	half := "FOR VALUES WITH (modulus 2, remainder 0)"
	p.to.strategy = "RANGE"
	if len(p.from.bounds) > 0 && !p.viaRoot {
		p.to.bounds = fitPick(p, []string{first}, []string{first, "DEFAULT"}, []string{first, "FOR VALUES FROM (10) TO (20)"},
			[]string{"FOR VALUES FROM (MINVALUE) TO (10)", "FOR VALUES FROM (10) TO (100)"})
		return
	}
	p.to.bounds = fitPick(p, nil, []string{first}, fitBounds, []string{first, "DEFAULT"}, []string{first, second, "DEFAULT"},
		[]string{"FOR VALUES FROM (MINVALUE) TO (10)", "FOR VALUES FROM (10) TO (MAXVALUE)"}, []string{first, "FOR VALUES FROM (10) TO (20)"},
		[]string{half}, []string{half, "FOR VALUES WITH (modulus 4, remainder 1)", "FOR VALUES WITH (modulus 4, remainder 3)"})
	if slices.Contains(p.to.bounds, half) {
		p.to.strategy = "HASH"
	}
}

func (p *fitPair) constrain() {
	sql := fitPick(p, "ALTER TABLE s.t ADD CHECK (n > 0)", "ALTER TABLE s.t ALTER n SET NOT NULL", "ALTER TABLE s.t ADD CHECK (n IS NOT NULL)",
		"CREATE UNIQUE INDEX ON s.t (email, k)", "ALTER TABLE s.t ADD UNIQUE (id, k) DEFERRABLE", "CREATE UNIQUE INDEX ON s.t (id, k, email)")
	if !strings.Contains(sql, "(id, k, email)") || p.from.keys == "id, k" {
		p.to.after = append(p.to.after, sql)
	}
	if p.IntN(2) == 0 {
		p.from.after = append(p.from.after, strings.Replace(sql, "n > 0", "n > 5", 1))
	}
}

func (p *fitPair) restrict() {
	if p.IntN(3) == 0 || p.from.major < 15 || len(p.from.bounds) > 0 && !p.viaRoot {
		delete(p.to.columns, "n")
		return
	}
	list, none := "(id, k, email, v)", ""
	p.list, p.filter = fitPick(p, list, list, none), fitPick(p, none, "WHERE (id <> 12)")
	p.secondList = fitPick(p, nil, nil, &list, &none)
	if p.list != "" {
		delete(p.to.columns, "n")
	}
}

func (p *fitPair) changeLogin() {
	const usage, all = "GRANT USAGE ON SCHEMA s TO reader", "GRANT USAGE ON SCHEMA s TO reader; GRANT SELECT ON ALL TABLES IN SCHEMA s TO reader"
	p.login = "reader"
	if p.IntN(2) == 0 {
		p.from.after = append(p.from.after, fitPick(p, all, usage, "GRANT SELECT ON ALL TABLES IN SCHEMA s TO reader", usage+"; GRANT SELECT ON s.t TO reader",
			usage+"; GRANT SELECT (id, k, email, n, v) ON s.t TO reader", usage+"; GRANT SELECT (id, k) ON s.t TO reader",
			all+"; ALTER ROLE reader NOREPLICATION", "GRANT pg_read_all_data TO reader"))
		return
	}
	table := fitPick(p, append(p.from.leaves(), "s.t")...)
	policy := func(text string) string { return fmt.Sprintf("CREATE POLICY p%d ON %s %s", p.IntN(1e9), table, text) }
	p.from.after = append(p.from.after, all, "ALTER TABLE "+table+" ENABLE ROW LEVEL SECURITY", fitPick(p, "",
		policy("USING (true)"), policy("FOR SELECT TO reader USING (true)"), policy("TO postgres USING (true)"), policy("FOR UPDATE USING (true)"),
		policy("USING (id < 0)"), policy("USING (false)"), policy("USING (true)")+";"+policy("AS RESTRICTIVE USING (id < 0)"),
		policy("USING (true)")+";"+policy("AS RESTRICTIVE FOR DELETE USING (false)"), "ALTER ROLE reader BYPASSRLS",
		"ALTER TABLE "+table+" OWNER TO reader", "ALTER TABLE "+table+" OWNER TO reader, FORCE ROW LEVEL SECURITY"))
	p.loginOptions = fitPick(p, "", "", "", "-c row_security=off")
}

func (p *fitPair) changeOwner() {
	p.owner = fitPick(p, "applier", "applier", "applier", "postgres")
	tableOwner := fitPick(p, "applier", "keeper", "keeper")
	add := func(sql ...string) { p.to.after = append(p.to.after, fitPick(p, sql...)) }
	for _, table := range append(p.to.leaves(), "s.t") {
		add("ALTER TABLE " + table + " OWNER TO " + tableOwner)
	}
	add("GRANT USAGE ON SCHEMA s TO " + fitPick(p, "PUBLIC", "PUBLIC", "PUBLIC", "PUBLIC", "applier", "keeper"))
	add("", "GRANT ALL ON s.t TO applier", "GRANT "+fitPick(p, "ALL", "INSERT", "INSERT, UPDATE, DELETE", "SELECT, INSERT, UPDATE, DELETE")+" ON ALL TABLES IN SCHEMA s TO applier")
	if p.to.major >= 16 {
		add("", "GRANT keeper TO applier", "GRANT keeper TO applier", "GRANT keeper TO applier WITH INHERIT FALSE", "GRANT keeper TO applier WITH SET FALSE")
		p.options["run_as_owner"] = fitPick(p, "on", "off", "off")
	} else {
		add("", "GRANT keeper TO applier")
	}
	secure := "ALTER TABLE " + fitPick(p, append(p.to.leaves(), "s.t")...) + " ENABLE ROW LEVEL SECURITY"
	add("", "", "", secure, secure+", FORCE ROW LEVEL SECURITY")
	if p.to.major < 15 {
		p.owner = "postgres"
	}
}

func (s *fitSide) leaves() []string {
	if len(s.bounds) == 0 {
		return []string{"s.t"}
	}
	leaves := make([]string, len(s.bounds))
	for i := range leaves {
		leaves[i] = fmt.Sprint("s.t", i)
	}
	return leaves
}
