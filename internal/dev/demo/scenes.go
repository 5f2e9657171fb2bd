package main

import (
	"context"
	"fmt"
	"regexp"
)

// The parts of Terraform's output that are shown.
var (
	progress      = regexp.MustCompile(`(?m)^(\S+: (Creation|Modifications|Destruction) complete|(Apply|Destroy) complete!).*`)
	filterDiff    = regexp.MustCompile(`(?ms)^  # postgresql_publication\.eu will be updated in-place$.*?'us'.*?^    }$`)
	pendingColumn = regexp.MustCompile(`(?ms)^ +[~+] pending +=.*?source.*?^ +\]`)
	noChanges     = regexp.MustCompile(`(?m)^No changes\..*`)
	refusal       = regexp.MustCompile(`(?ms)^Error: [^\n]*\(unidentified-published-table\)$.*`)
)

const (
	apply     = "apply -auto-approve"
	plan      = "plan -detailed-exitcode"
	customers = "SELECT * FROM sales.customers ORDER BY id"
	pageViews = "SELECT url, views FROM sales.page_views"
	listed    = "postgresql_replica_identity.customers.table"
	keyless   = "[" + listed + `, "sales.page_views"]`
)

// scene is a claim and the steps that bear it out.
type scene struct {
	title string
	steps []func() error
}

// play runs the scenes until a step fails or ctx ends, and then stops the servers.
func (s *stage) play(ctx context.Context) error {
	defer s.close()
	for i, scene := range s.scenes(ctx) {
		fmt.Fprintf(s.out, "\n%d. %s\n", i+1, scene.title)
		for _, step := range scene.steps {
			if err := step(); ctx.Err() != nil {
				return ctx.Err()
			} else if err != nil {
				return fmt.Errorf("step %d did not turn out as told: %w", i+1, err)
			}
		}
	}
	s.close()
	fmt.Fprintln(s.out, "\nThe servers are stopped and removed. The configuration began as examples/replication.")
	return nil
}

func (s *stage) scenes(ctx context.Context) []scene {
	publisher, subscriber := &s.publisher, &s.subscriber
	start := func(on *side, prompt string) func() error {
		return func() (err error) {
			*on, err = s.startSide(prompt)
			return err
		}
	}
	terraform := func(command string, exitCode int, excerpt *regexp.Regexp) func() error {
		return func() error { return s.terraform(ctx, command, exitCode, excerpt) }
	}
	exec := func(on *side, sql string) func() error { return func() error { return s.exec(*on, sql) } }
	query := func(on *side, sql string, want ...string) func() error {
		return func() error { return s.query(ctx, *on, sql, want...) }
	}
	edit := func(name, from, to string) func() error { return func() error { return s.edit(name, from, to) } }
	add := func(name, text string) func() error { return func() error { return s.add(name, text) } }

	return []scene{
		{"Start two disposable servers. Terraform's output below is cut to the lines that matter.\n", []func() error{
			start(publisher, "publisher"),
			start(subscriber, "subscriber"),
			s.openWorkspace,
			exec(publisher, applicationTables),
			exec(publisher, "INSERT INTO sales.customers VALUES (1, 'North Mill', 'eu', 'DE-111'), (2, 'West Dock', 'us', 'US-222')"),
			exec(publisher, "INSERT INTO sales.page_views VALUES ('/pricing', 1)"),
		}},
		{"One apply creates the table on the empty subscriber, and replicates European customers without their tax_id.", []func() error{
			edit("versions.tf", "  connection_string = var.subscriber", "  connection_string = var.subscriber\n  publishers        = { shop = { connection_string = var.publisher } }"),
			edit("main.tf", "  wait_for_sync = true", "  wait_for_sync = true\n"+syncSchema),
			terraform(apply, 0, progress),
			exec(publisher, "INSERT INTO sales.customers VALUES (3, 'East Yard', 'us', 'US-333'), (4, 'South Farm', 'eu', 'FR-444')"),
			query(subscriber, customers, "1|North Mill|eu", "4|South Farm|eu"),
		}},
		{"Someone publishes American customers by hand. The plan catches it, and an apply repairs it.", []func() error{
			exec(publisher, "ALTER PUBLICATION eu_sales SET TABLE sales.customers (id, name, region) WHERE (region IN ('eu', 'us'))"),
			terraform(plan, 2, filterDiff),
			terraform(apply, 0, progress),
			query(publisher, "SELECT tablename, rowfilter FROM pg_publication_tables", "customers|(region = 'eu'::text)"),
		}},
		{"Publishing a table with no key would make its UPDATEs fail, so the apply is refused.", []func() error{
			edit("main.tf", "["+listed+"]", keyless),
			terraform(apply, 1, refusal),
			query(publisher, "UPDATE sales.page_views SET views = 2 RETURNING url, views", "/pricing|2"),
		}},
		{"With the identity that the error offers, the table is published and its updates arrive.", []func() error{
			add("page_views.tf", pageViewsIdentity),
			edit("main.tf", keyless, "["+listed+", postgresql_replica_identity.sales_page_views.table]"),
			terraform(apply, 0, progress),
			exec(publisher, "UPDATE sales.page_views SET views = 3"),
			query(subscriber, pageViews, "/pricing|3"),
			terraform(plan, 0, noChanges),
		}},
		{"A migration on the publisher stops the stream. The plan lists what is missing, and one apply follows it.", []func() error{
			exec(publisher, "ALTER TABLE sales.page_views ADD COLUMN source text NOT NULL DEFAULT 'direct'"),
			exec(publisher, "INSERT INTO sales.page_views VALUES ('/docs', 1, 'search')"),
			terraform(plan, 2, pendingColumn),
			terraform(apply, 0, progress),
			query(subscriber, "SELECT * FROM sales.page_views ORDER BY url", "/docs|1|search", "/pricing|3|direct"),
			exec(publisher, "DELETE FROM sales.page_views WHERE url = '/docs'"),
			query(subscriber, pageViews, "/pricing|3"),
		}},
		{"To move the application, send every customer and copy that table again.", []func() error{
			edit("main.tf", restrictions, ""),
			edit("main.tf", "  wait_for_sync = true", "  wait_for_sync = true\n"+`  recopy        = { "sales.customers" = "with every row" }`),
			terraform(apply, 0, progress),
			query(subscriber, customers, "1|North Mill|eu|DE-111", "2|West Dock|us|US-222", "3|East Yard|us|US-333", "4|South Farm|eu|FR-444"),
		}},
		{"A comparison finds a row that differs, and then that none does.", []func() error{
			add("compare.tf", comparison),
			exec(subscriber, "UPDATE sales.page_views SET views = 99"),
			terraform(apply, 0, regexp.MustCompile(`(?m)^comparison = "sales.page_views: 1 missing, 1 extra.*`)),
			exec(subscriber, "UPDATE sales.page_views SET views = 3"),
			terraform(apply, 0, regexp.MustCompile(`(?m)^comparison = "equal"`)),
		}},
		{"A switchover makes the subscriber the primary. The publisher is fenced, and follows it.", []func() error{
			add("switchover.tf", switchover),
			terraform(apply, 0, progress),
			func() error {
				return s.refused(*publisher, "UPDATE sales.page_views SET views = 4", "is not the primary")
			},
			exec(subscriber, "UPDATE sales.page_views SET views = 5"),
			query(publisher, pageViews, "/pricing|5"),
		}},
		{"Destroy leaves no publication and no slot.", []func() error{
			terraform("destroy -auto-approve", 0, progress),
			query(publisher, "SELECT count(*) FROM pg_publication", "0"),
			query(publisher, "SELECT count(*) FROM pg_replication_slots", "0"),
		}},
	}
}

// applicationTables holds only the example's tables that the demo publishes, since a switchover needs the whole schema on both sides.
const applicationTables = `CREATE SCHEMA sales;
CREATE TABLE sales.customers (id integer PRIMARY KEY, name text NOT NULL, region text NOT NULL, tax_id text);
CREATE UNIQUE INDEX customers_id_region ON sales.customers (id, region);
CREATE TABLE sales.page_views (url text NOT NULL, views integer NOT NULL)`

const syncSchema = `  publisher     = "shop"
  sync_schema   = "tables"`

const pageViewsIdentity = `resource "postgresql_replica_identity" "sales_page_views" {
  provider = postgresql.publisher
  table    = "sales.page_views"
  mode     = "full"
}`

const restrictions = `  row_filters  = { "sales.customers" = "region = 'eu'" }
  column_lists = { "sales.customers" = ["id", "name", "region"] }`

const comparison = `data "postgresql_subscription_comparison" "warehouse" {
  provider     = postgresql.subscriber
  subscription = postgresql_subscription.warehouse.name
  publisher    = "shop"
}

output "comparison" {
  value = coalesce(data.postgresql_subscription_comparison.warehouse.summary, "equal")
}`

const switchover = `resource "postgresql_replica_identity" "customers_on_subscriber" {
  provider = postgresql.subscriber
  table    = "sales.customers"
  mode     = "index"
  index    = "customers_id_region"
}

resource "postgresql_replica_identity" "page_views_on_subscriber" {
  provider = postgresql.subscriber
  table    = "sales.page_views"
  mode     = "full"
}

resource "postgresql_switchover" "warehouse" {
  provider         = postgresql.subscriber
  depends_on       = [postgresql_replica_identity.customers_on_subscriber, postgresql_replica_identity.page_views_on_subscriber]
  subscription     = postgresql_subscription.warehouse.name
  publisher        = "shop"
  primary          = "subscriber"
  reverse_conninfo = var.subscriber
  waive            = ["subscription-password-in-state", "switchover-leaves-behind"]
}`
