package walk

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/dev/acctest"
	"terraform-provider-postgresql/internal/dev/pgtest"
	"terraform-provider-postgresql/internal/dev/tfcli"
)

const migrationNeedsRecopy check.Code = "migration-needs-recopy"

// recopyCodes holds the findings whose recopy the walk follows.
var recopyCodes = []check.Code{migrationNeedsRecopy, check.ChangesMissed, check.SubscriptionNotRunning}

// recopies holds, for the rootOID of each table that was copied again, the finding that first asked for it.
type recopies map[string]check.Code

// applyUntilGreen pastes each recopy that is offered, until an apply gets through and offers none.
func (w *schemaWorld) applyUntilGreen(s *schemaStep) recopies {
	copies := recopies{}
	for range mostRounds {
		result := w.apply(s)
		code, argument := offeredRecopy(result)
		if argument == "" && result.ExitCode == 0 {
			return copies
		}
		if argument == "" {
			w.fail(badRemedy, "the apply fails and offers no recopy")
		}
		// The apply that makes a copy may still warn of the gap that it mends.
		tables := w.tablesNewIn(argument)
		if result.ExitCode == 0 && !slices.ContainsFunc(tables, func(oid string) bool { return copies[oid] == "" }) {
			return copies
		}
		for _, oid := range where(tables, func(oid string) bool { return copies[oid] == "" }) {
			copies[oid] = code
		}
		w.note("%s offers %s", code, argument)
		w.figures.add("remedies followed: "+string(code), 1)
		w.settings.recopy = argument
	}
	w.fail(badRemedy, "after %d rounds of remedies, another is offered", mostRounds)
	return nil
}

// applyDisabled leaves any recopy to the next apply, since a disabled subscription copies nothing.
func (w *schemaWorld) applyDisabled(s *schemaStep) {
	w.settings.disabled = true
	result := w.apply(s)
	w.settings.disabled = false
	if _, argument := offeredRecopy(result); result.ExitCode != 0 && argument == "" {
		w.fail(badRemedy, "the apply of a disabled subscription fails and offers no recopy")
	}
}

// offeredRecopy gives the first error's recopy or, after a green apply, the first warning's.
func offeredRecopy(result *tfcli.Result) (code check.Code, argument string) {
	for _, d := range result.Diagnostics {
		if isError(d) != (result.ExitCode != 0) || !slices.Contains(recopyCodes, codeOf(d)) {
			continue
		}
		for _, a := range adviceIn(d) {
			if strings.HasPrefix(a.code, "recopy = ") {
				return codeOf(d), a.code
			}
		}
	}
	return "", ""
}

var quotedEntry = regexp.MustCompile(`("(?:[^"\\]|\\.)*") = "[^"]*"`)

// tablesNewIn gives the rootOID of each table whose entry the configuration does not have yet.
func (w *schemaWorld) tablesNewIn(argument string) (oids []string) {
	for _, entry := range quotedEntry.FindAllStringSubmatch(argument, -1) {
		if strings.Contains(w.settings.recopy, entry[0]) {
			continue
		}
		name, err := strconv.Unquote(entry[1])
		acctest.Must(w.t, err)
		oids = append(oids, w.rootOID(name))
	}
	return oids
}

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
		result, killed := w.applyOrKill(s.killAtDDL)
		w.runs = append(w.runs, result)
		if !killed {
			w.note("apply: exit code %d", result.ExitCode)
			w.judgeRefusal(result, before)
			return result
		}
		w.note("apply: killed at DDL statement %d", s.killAtDDL)
		w.figures.add("applies killed", 1)
		s.killAtDDL = 0
		w.awaitKilledSessions()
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
