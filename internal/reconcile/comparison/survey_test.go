package comparison_test

import (
	"fmt"
	"testing"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/reconcile/comparison"
	"terraform-provider-postgresql/internal/reconcile/stream"
)

// BenchmarkQuickSurvey times what compare_rows = "quick" adds to a switch between equal sides.
func BenchmarkQuickSurvey(b *testing.B) {
	for _, size := range []struct {
		tables, rows int
		key          string
	}{{1000, 100, "PRIMARY KEY"}, {1, 1_000_000, "PRIMARY KEY"}, {1, 3_000_000, "PRIMARY KEY"}, {1, 3_000_000, ""}} {
		b.Run(fmt.Sprintf("tables=%d/rows=%d/keyed=%t", size.tables, size.rows, size.key != ""), func(b *testing.B) {
			w := watch(b, "SELECT")
			forEachTable := func(sql string) string {
				return fmt.Sprintf("DO $$BEGIN FOR i IN 1..%d LOOP EXECUTE format($sql$%s$sql$, i); END LOOP; END$$", size.tables, sql)
			}
			create := forEachTable("CREATE TABLE t%1$s (id int " + size.key + ", at timestamptz, note text); INSERT INTO t%1$s " +
				fmt.Sprintf("SELECT n, to_timestamp(n), md5(n::text) FROM generate_series(1, %d) n", size.rows))
			w.subscriber.Exec("ALTER SUBSCRIPTION " + string(w.request.Subscription) + " DISABLE")
			w.subscriber.Exec(create)
			w.publisher.Exec(create)
			w.publisher.WaitFor(acctest.LinkSlots + " AND active")
			w.publisher.Exec("SELECT pg_replication_slot_advance($1, pg_current_wal_lsn())", string(w.request.Subscription))
			w.subscriber.Exec("ALTER SUBSCRIPTION " + string(w.request.Subscription) + " ENABLE")
			w.subscriber.Exec("ALTER SUBSCRIPTION " + string(w.request.Subscription) + " REFRESH PUBLICATION WITH (copy_data = false)")

			survey := comparison.Survey{Sender: ir.PublisherSide, Quick: true, Skips: func(ir.TableName) bool { return false }, Stream: &stream.Stream{
				Publisher:    stream.Database{Cluster: w.client.Publishers.ByName["source"], Name: ir.Name(w.publisher.Name)},
				Subscriber:   stream.OwnDatabase(w.client, w.request.Database),
				Subscription: &ir.Subscription{Name: w.request.Subscription, Slot: w.request.Subscription, Publications: ir.Names{"p"}},
			}}
			acctest.Must(b, survey.Stream.CatchUp(b.Context(), stream.CatchUp{Proof: stream.SlotConfirmed}))
			for b.Loop() {
				results, err := survey.Run(b.Context())
				acctest.Must(b, err)
				if summary := comparison.Summary(results); summary != "" || len(results) != size.tables {
					b.Fatalf("got %d tables, and %s", len(results), summary)
				}
			}
		})
	}
}
