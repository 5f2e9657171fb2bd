package walk

import (
	"regexp"
	"time"

	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

// apply runs one apply to its end, under writes. One that is killed is followed by another.
func (w *schemaWorld) apply(s *schemaStep) *tfcli.Result {
	w.configure()
	for _, name := range w.onPublisher.Strings(namesQuery) {
		w.namesAtApplies[name] = true
	}
	stopWriting := w.keepWriting()
	defer stopWriting()
	for {
		before := w.subscriberSchema()
		started := time.Now()
		result, killed := w.applyOrKill(s.killAtDDL)
		w.runs = append(w.runs, result)
		if !killed {
			w.note("apply: exit code %d after %.1f s", result.ExitCode, time.Since(started).Seconds())
			w.judgeRefusal(result, before)
			return result
		}
		w.note("apply: killed at DDL statement %d", s.killAtDDL)
		w.figures.add("applies killed", 1)
		s.killAtDDL = 0
		w.awaitKilledSessions()
		// No note says that such a column is the provider's, under a name that the publisher's has had on its way.
		for _, name := range w.onSubscriber.Strings("SELECT 'column ' || attname" + userColumns + " AND col_description(c.oid, attnum) IS NULL") {
			w.namesAtApplies[name] = true
		}
	}
}

var (
	loggedDDL  = regexp.MustCompile(`LOG:  (?:statement|execute [^:]*): `)
	ddlOrError = regexp.MustCompile(`(?:LOG:  (?:statement|execute [^:]*): |\] )((?:ERROR:|CREATE|ALTER|DROP|COMMENT|DO) .*)`)
)

func (w *schemaWorld) applyOrKill(killAtDDL int) (result *tfcli.Result, killed bool) {
	logged := len(w.subscriber.Server.Log())
	process, err := w.terraform.Start("apply", "-json", "-auto-approve")
	acctest.Must(w.t, err)
	w.figures.add("terraform apply", 1)
	for killAtDDL > 0 && !process.Exited() {
		if len(loggedDDL.FindAllString(w.subscriber.Server.Log()[logged:], killAtDDL)) == killAtDDL {
			process.Kill()
		}
		time.Sleep(3 * time.Millisecond)
	}
	result, err = process.Wait()
	acctest.Must(w.t, err)
	return result, result.ExitCode == -1
}

// awaitKilledSessions keeps a killed apply's last statement from being taken for the work of the next apply.
func (w *schemaWorld) awaitKilledSessions() {
	const others = "SELECT count(*) FROM pg_stat_activity WHERE backend_type = 'client backend' AND pid NOT IN (pg_backend_pid(), $1)"
	pgtest.Eventually(w.t, "the sessions of the killed apply to end", func() bool {
		return w.onSubscriber.Value(others, w.locker.PID) == "0"
	})
}
