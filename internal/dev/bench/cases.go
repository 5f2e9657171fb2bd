package main

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"terraform-provider-postgresql/internal/dev/tfcli"
)

const farAway = 20 * time.Millisecond

// work is one terraform command on a prepared database.
type work struct {
	schema []string
	// before is applied beforehand. If it equals config, the command is a plan that must be empty; else an apply.
	before, config string
	// proof is a query that gives want once config is applied.
	proof string
	want  int
	// subscribes gives the database a publisher, on another server, that has the same schema and publishes all of it as p.
	// Its connection string is local.publisher, and the provider reaches it as source.
	subscribes bool
	// startsEmpty leaves the schema to the publisher alone.
	startsEmpty bool
}

func (w work) isPlan() bool { return w.before == w.config }

// replanned is the no-change plan that follows w.
func (w work) replanned() work {
	w.before = w.config
	return w
}

// comparison is work that both providers do from the same configuration.
type comparison struct {
	name, title string
	work        work
	roundTrip   time.Duration
	// target is the most that our time may be, as a share of the other's.
	target float64
}

func comparisons() []comparison {
	one := publications(1, 5)
	many := publications(200, 5)
	grow := publications(1, 300)
	grow.before = publications(1, 1).config
	return []comparison{
		{"plan-1", "No-change plan, one publication of 5 tables", one.replanned(), 0, 0.78},
		{"plan-1-far", "No-change plan, one publication of 5 tables", one.replanned(), farAway, 0.34},
		{"plan-200", "No-change plan, 200 publications of 5 tables", many.replanned(), 0, 0.30},
		{"plan-200-far", "No-change plan, 200 publications of 5 tables", many.replanned(), farAway, 0.14},
		{"create-200", "Creating those 200", many, 0, 0.70},
		{"create-200-far", "Creating those 200", many, farAway, 0.50},
		{"add-299-far", "Adding 299 tables to one publication", grow, farAway, 0.20},
		{"plan-1000", "No-change plan, one publication of 1,000 tables", publications(1, 1000).replanned(), 0, 1.00},
	}
}

// scaling is work that is measured at a size and at ten times it.
type scaling struct {
	name, title string
	size        int
	work        func(size int) work
}

func scalings() []scaling {
	return []scaling{
		{"scale-filters", "Filtered tables in one publication", 100, filteredTables},
		{"scale-all-tables", "Tables under `all_tables`", 2000, allTables},
		{"scale-partitions", "Partitions under one identity", 100, partitionedIdentity},
		{"scale-identities", "Identity resources", 50, identities},
		{"scale-policy", "Keyless tables under one policy with `on_ddl`", 1000, policyOnDDL},
		{"scale-publishable", "Tables of `postgresql_publishable_tables`, a tenth with a column list", 1000, publishableTables},
		{"scale-link", "Tables of a subscription with `publisher`", 100, subscribedTables},
		{"scale-sync-schema", "Tables that `sync_schema` creates", 500, syncedTables},
	}
}

const (
	countPublished = "SELECT count(*) FROM pg_publication_tables"
	countFull      = "SELECT count(*) FROM pg_class WHERE relreplident = 'f' AND relkind = 'r'"
)

func publications(count, tablesEach int) work {
	tables := tableNames(count * tablesEach)
	var config strings.Builder
	for i := range count {
		config.WriteString(publication(fmt.Sprint("p", i), "tables = "+tfcli.List(tables[i*tablesEach:][:tablesEach]...)))
	}
	return work{schema: createTables(tables), config: config.String(), proof: countPublished, want: len(tables)}
}

func filteredTables(size int) work {
	tables := tableNames(size)
	var filters strings.Builder
	for i, table := range tables {
		fmt.Fprintf(&filters, "    %q = \"id > %d\"\n", table, i)
	}
	return work{
		schema: createTables(tables),
		config: publication("p", "tables = "+tfcli.List(tables...)+"\n  row_filters = {\n"+filters.String()+"  }"),
		proof:  "SELECT count(prqual) FROM pg_publication_rel",
		want:   size,
	}
}

func allTables(size int) work {
	return work{schema: createTables(tableNames(size)), config: publication("p", "all_tables = true"), proof: countPublished, want: size}
}

func partitionedIdentity(size int) work {
	schema := []string{"CREATE TABLE events (id int, status text) PARTITION BY LIST (id)"}
	for i, table := range tableNames(size) {
		schema = append(schema, fmt.Sprintf("CREATE TABLE %s PARTITION OF events FOR VALUES IN (%d)", table, i))
	}
	return work{schema: inBatches(schema), config: fullIdentity("events", "public.events"), proof: countFull, want: size}
}

func identities(size int) work {
	tables := tableNames(size)
	var config strings.Builder
	for i, table := range tables {
		config.WriteString(fullIdentity(fmt.Sprint("t", i), table))
	}
	return work{schema: createKeylessTables(size), config: config.String(), proof: countFull, want: size}
}

const policyBlock = "resource \"postgresql_replica_identity_policy\" \"p\" {\n  name   = \"p\"\n  on_ddl = %t\n}\n"

func policy(size int) work {
	return work{schema: createKeylessTables(size), config: fmt.Sprintf(policyBlock, false), proof: countFull, want: size}
}

func policyOnDDL(size int) work {
	w := policy(size)
	w.config = fmt.Sprintf(policyBlock, true)
	return w
}

// publishableTables has the counts decide a publication's comment, since Terraform takes minutes to apply so long a list.
func publishableTables(size int) work {
	const config = `data "postgresql_publishable_tables" "all" {
  exclude_columns = ["t*0.status"]
}
locals { all = data.postgresql_publishable_tables.all }
`
	return work{
		schema: createTables(tableNames(size)), config: config + publication("p", "comment = length(local.all.names) + length(local.all.column_lists)"),
		proof: "SELECT obj_description(oid, 'pg_publication') FROM pg_publication", want: size + size/10,
	}
}

func subscribedTables(size int) work {
	const config = `resource "postgresql_subscription" "s" {
  name         = "s"
  conninfo     = local.publisher
  publications = ["p"]
  publisher    = "source"
  copy_data    = false
  waive        = ["subscription-password-in-state"]
}
`
	return work{schema: createTables(tableNames(size)), config: config, proof: "SELECT count(*) FROM pg_subscription_rel", want: size, subscribes: true}
}

// syncedTables copies no rows, so that the time is that of the schema and not that of the server's workers.
func syncedTables(size int) work {
	statements := make([]string, size)
	for i := range statements {
		statements[i] = fmt.Sprintf(applicationTable, i)
	}
	return work{
		schema: inBatches(statements), config: syncingSubscription("copy_data = false"), subscribes: true, startsEmpty: true,
		proof: "SELECT count(*) FROM pg_indexes WHERE schemaname = 'public'", want: 2 * size,
	}
}

// syncingSubscription writes a subscription with sync_schema and one further argument.
func syncingSubscription(argument string) string {
	return `resource "postgresql_subscription" "s" {
  name          = "s"
  conninfo      = local.publisher
  publications  = ["p"]
  publisher     = "source"
  sync_schema   = "tables"
  wait_for_sync = true
  waive         = ["subscription-password-in-state"]
  ` + argument + "\n}\n"
}

func publication(name, body string) string {
	return fmt.Sprintf("resource \"postgresql_publication\" %[1]q {\n  name = %[1]q\n  %s\n}\n", name, body)
}

func fullIdentity(label, table string) string {
	return fmt.Sprintf("resource \"postgresql_replica_identity\" %q {\n  table = %q\n  mode  = \"full\"\n}\n", label, table)
}

func tableNames(count int) []string {
	names := make([]string, count)
	for i := range names {
		names[i] = fmt.Sprint("public.t", i)
	}
	return names
}

func createTables(names []string) []string {
	return createTablesOf(names, "id int PRIMARY KEY, status varchar(20)")
}

func createKeylessTables(count int) []string {
	return createTablesOf(tableNames(count), "id int, status varchar(20)")
}

func createTablesOf(names []string, columns string) []string {
	statements := make([]string, len(names))
	for i, name := range names {
		statements[i] = "CREATE TABLE " + name + " (" + columns + ")"
	}
	return inBatches(statements)
}

// inBatches keeps each transaction within the server's lock table.
func inBatches(statements []string) []string {
	var batches []string
	for batch := range slices.Chunk(statements, 250) {
		batches = append(batches, strings.Join(batch, ";\n"))
	}
	return batches
}
