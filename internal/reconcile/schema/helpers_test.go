package schema_test

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/connect"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/schematest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/reconcile/schema"
	"terraform-provider-postgresql/internal/sqlgen"
)

// side is a database with a connection to read it by.
type side struct {
	*pgtest.DB
	t       *testing.T
	cluster *pg.Cluster
	client  schematest.Client
}

func sideOf(t *testing.T, db *pgtest.DB) side {
	return side{DB: db, t: t, cluster: acctest.Cluster(t, db), client: schematest.ClientOf(t, db)}
}

// read reads the schema as a role that has no right but to connect, unless none is given.
func (s side) read(role ...string) *ir.Schema {
	s.t.Helper()
	var read *ir.Schema
	cluster := s.cluster
	if len(role) > 0 {
		cluster = clusterAs(s.t, s.Endpoint(), role[0])
		defer cluster.Close()
	}
	acctest.Must(s.t, cluster.Read(s.t.Context(), s.Name, func(tx *pg.Tx) (err error) {
		read, err = schema.Read(s.t.Context(), tx)
		return err
	}))
	return read
}

func compare(want, have side) *schema.Comparison {
	want.t.Helper()
	return schema.Compare(want.read(), have.read(), schema.Options{})
}

// describe gives a line for each difference, such as "view public.v: query".
func describe(differences []ir.SchemaDifference) []string {
	var lines []string
	for _, d := range differences {
		var what []string
		switch {
		case d.Want == nil:
			what = append(what, "surplus")
		case d.Have == nil:
			what = append(what, "missing")
		}
		for _, property := range d.Changed {
			what = append(what, string(property))
		}
		for _, property := range d.Undecided {
			what = append(what, "perhaps "+string(property))
		}
		if d.Tolerable {
			what = append(what, "tolerable")
		}
		lines = append(lines, fmt.Sprintf("%s: %s", strings.TrimSpace(string(d.Object().ID.Kind)+" "+d.Object().ID.Name), strings.Join(what, ", ")))
	}
	return lines
}

// explain is describe with the texts that differ.
func explain(differences []ir.SchemaDifference) string {
	var text strings.Builder
	for i, d := range differences {
		fmt.Fprintln(&text, describe(differences[i : i+1])[0], d.Lacking, d.Surplus)
		for _, property := range slices.Concat(d.Changed, d.Undecided) {
			if d.Have != nil {
				fmt.Fprintf(&text, "  want %s %s\n  have %s %s\n", d.Want.Definition, d.Want.Properties[property], d.Have.Definition, d.Have.Properties[property])
			}
		}
	}
	return text.String()
}

// script gives the SQL of all repairs as a message prints it, and the differences for which there is none.
func script(comparison *schema.Comparison) (sql string, unmendable []string) {
	var statements []string
	for _, repair := range comparison.Repairs(comparison.Differences) {
		statements = append(statements, sqlgen.SchemaRepair(repair)...)
		if len(repair.Steps) == 0 {
			unmendable = append(unmendable, describe(repair.Differences)...)
		}
	}
	return check.Indent(strings.Join(statements, "\n")), unmendable
}

// mend pastes the repairs, and requires that each difference has one and that none is left.
func mend(want, have side) {
	want.t.Helper()
	sql, unmendable := script(compare(want, have))
	acctest.Equal(want.t, unmendable, nil)
	have.client.Paste(sql)
	if left := compare(want, have).Differences; len(left) > 0 {
		want.t.Fatalf("left after the repair:\n%s\nwhich was:\n%.6000s", explain(left), sql)
	}
}

func clusterAs(t testing.TB, e pgtest.Endpoint, role string) *pg.Cluster {
	t.Helper()
	server, err := connect.Own(connect.Params{
		"host": e.Host, "port": strconv.Itoa(e.Port), "dbname": e.Database, "user": e.User, "password": e.Password, "sslmode": "disable",
	}, connect.Access{})
	acctest.Must(t, err)
	return pg.New(pg.Settings{Server: server, Role: role, MaxConnections: 1, LockTimeout: time.Second, Log: func(context.Context, string, string) {}})
}

func needsClients(t *testing.T, server *pgtest.Server) {
	if !server.HasClients() {
		t.Skip("this build of PostgreSQL has no pg_dump")
	}
}
