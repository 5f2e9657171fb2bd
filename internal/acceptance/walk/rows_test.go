package walk

import (
	"fmt"
	"regexp"
	"strings"
	"time"

	"terraform-provider-postgresql/internal/dev/pgtest"
)

// repeatedErrors is how often a worker must fail in the same way to count as stopped for good.
const repeatedErrors = 3

var workerError = regexp.MustCompile(`\[logical replication [a-z ]*worker\] ERROR: +(.*)`)

// settle holds the writer, and waits until nothing more will arrive. It says why, if the subscription has stopped.
func (w *world) settle() (stopped string) {
	w.writer.hold()
	w.catchUp()
	// A first copy may have taken in all the earlier writes, so only these are sure to be streamed.
	w.writer.burst()
	return w.catchUp()
}

// catchUp goes by the apply worker's own position. It takes messages in order, so on receiving one from after the
// last write, it has applied all before.
func (s *servers) catchUp() (stopped string) {
	const mark = "SELECT pg_logical_emit_message(true, 'walk', '')"
	const enabled = "SELECT FROM pg_subscription WHERE subenabled"
	const worker = "SELECT max(pid), max(received_lsn) >= $1::pg_lsn FROM pg_stat_subscription WHERE relid IS NULL"
	const copying = "SELECT FROM pg_subscription_rel WHERE srsubstate <> 'r'"
	lastWrite := s.onPublisher.Value(mark)
	logged := len(s.subscriber.Server.Log())
	workers := map[string]bool{}
	err := pgtest.Wait(func() error {
		time.Sleep(10 * time.Millisecond)
		if len(s.onSubscriber.Strings(enabled)) == 0 {
			stopped = "no subscription is enabled"
			return nil
		}
		pid, received, _ := strings.Cut(s.onSubscriber.Value(worker, lastWrite), "|")
		if received == "t" && len(s.onSubscriber.Strings(copying)) == 0 {
			return nil
		}
		// While only a copy fails, the apply worker stays, and the other tables' changes are still to come.
		// Over a slow link a failing worker is replaced at once, so that no look may find it gone.
		workers[pid] = true
		if received == "t" || pid == "NULL" || len(workers) > repeatedErrors {
			if stopped = repeatedError(s.subscriber.Server.Log()[logged:]); stopped != "" {
				return nil
			}
		}
		// A copied table turns ready only when the stream moves on.
		s.onPublisher.Exec(mark)
		return fmt.Errorf("the subscription neither reaches %s nor fails", lastWrite)
	})
	if err != nil {
		// The walk goes on, so that the step's verdict shows what led to this.
		s.reportHang("%v; the subscriber has logged:\n%.2000s", err, s.subscriber.Server.Log()[logged:])
		return "it hangs"
	}
	return stopped
}

func repeatedError(log string) string {
	seen := map[string]int{}
	for _, match := range workerError.FindAllStringSubmatch(log, -1) {
		message := match[1]
		// A worker that restarts may find its predecessor's sender still there.
		if strings.Contains(message, "is active for PID") {
			continue
		}
		seen[message]++
		if seen[message] == repeatedErrors {
			return message
		}
	}
	return ""
}

// awaitConfirmation holds the writer, and waits until the subscription's slot has nothing left to send.
func (w *world) awaitConfirmation() {
	w.writer.hold()
	w.catchUp()
	lastWrite := w.onPublisher.Value("SELECT pg_current_wal_flush_lsn()")
	slot := w.onSubscriber.Value("SELECT subslotname FROM pg_subscription")
	pgtest.Eventually(w.t, "the slot to be confirmed", func() bool {
		return w.onPublisher.Value("SELECT confirmed_flush_lsn >= $1::pg_lsn FROM pg_replication_slots WHERE slot_name = $2", lastWrite, slot) == "t"
	})
}

// harm is how a table fails its promise. The zero value is none.
type harm struct {
	description string
	// inexcusable is set for doubled rows and failing writes, which no move asks for, and none brings about outside Terraform.
	inexcusable bool
}

// compare says how the subscriber's table differs from the promise.
func (w *world) compare(table string, p promise) harm {
	if err := w.onSubscriber.TryExec(p.selectAll(table) + " LIMIT 0"); err != nil {
		return harm{description: err.Error()}
	}
	promised := w.onPublisher.Strings(p.selectPromised(table))
	if len(promised) == 0 {
		w.t.Fatalf("the publisher has no rows of %s to compare", table)
	}
	w.figures.add("rows compared", len(promised))
	owed := map[string]int{}
	for _, row := range promised {
		owed[row]++
	}
	held, ids := w.onSubscriber.Strings(p.selectAll(table)), map[string]bool{}
	for _, row := range held {
		id, _, _ := strings.Cut(row, "|")
		ids[id] = true
		owed[row]--
	}
	var missing, extra int
	for _, count := range owed {
		missing += max(count, 0)
		extra += max(-count, 0)
	}
	if missing+extra == 0 {
		return harm{}
	}
	doubled := len(held) - len(ids)
	return harm{fmt.Sprintf("of %d rows the subscriber lacks %d, and it has %d others, %d of them doubled", len(promised), missing, extra, doubled), doubled > 0}
}

// harms holds each table to its promises, and the application's writes to success.
func (w *world) harms(promises func(table string) []promise) map[string]harm {
	harms := map[string]harm{}
	for _, table := range allTables {
		for _, p := range where(promises(table), func(p promise) bool { return p.rows != 0 }) {
			if found := w.compare(table, p); found != (harm{}) {
				harms[table] = found
			}
		}
	}
	for table, err := range w.writer.takeFailures() {
		harms[table] = harm{"the application's writes fail: " + err.Error(), true}
	}
	return harms
}
