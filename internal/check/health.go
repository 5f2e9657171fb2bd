package check

import (
	"fmt"
	"slices"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// Health is what two looks at a subscription, a moment apart, show. One look is not enough: a worker that fails is
// restarted over and over, and may be caught while it lives.
type Health struct {
	Before, Now ir.Status
}

// Running reports whether one apply worker has lived throughout.
func (h Health) Running() bool {
	return h.Now.Worker != 0 && h.Now.Worker == h.Before.Worker && h.proven(h.Now.Worker, h.Now.ApplyErrors)
}

// proven doubts a young worker where others have failed, or where the server does not count failures.
func (h Health) proven(worker int, failures int64) bool {
	return failures == 0 || !slices.Contains(h.Now.Young, worker)
}

// Applying reports whether one apply worker has been hearing from the publisher throughout.
func (h Health) Applying() bool { return h.Running() && h.Before.Position != "" }

// Copying reports whether the first copy is done or getting on.
func (h Health) Copying() bool {
	left := len(h.Now.Uncopied())
	lasting := slices.ContainsFunc(h.Now.SyncWorkers, func(pid int) bool {
		return slices.Contains(h.Before.SyncWorkers, pid) && h.proven(pid, h.Now.SyncErrors)
	})
	return left == 0 || h.Now.SyncErrors == h.Before.SyncErrors && (lasting || left < len(h.Before.Uncopied()))
}

// Findings says what is wrong. filled holds the uncopied tables that have rows.
func (h Health) Findings(filled []ir.TableName) []Finding {
	errorCount := func(count int64) string {
		if count <= 0 {
			return ""
		}
		return fmt.Sprintf(" (errors so far: %d)", count)
	}
	if !h.Applying() {
		problem := "no apply worker stays running"
		if h.Running() {
			problem = "the apply worker has heard nothing from the publisher"
		}
		return []Finding{{Code: SubscriptionNotRunning, Problem: problem + errorCount(h.Now.ApplyErrors), Remedy: advise(
			"The subscriber's log has the error. Common causes are an unreachable publisher, a changed password, a slot that is lost or missing, " +
				"a missing publication, table or column, a conflicting row, and too few max_logical_replication_workers. check_publisher = true tells most of them apart.",
		)}}
	}

	var findings []Finding
	for _, table := range h.Now.Uncopied() {
		problem, remedy := "has not finished its first copy", "The subscriber's log has any error. Common causes are a missing column, a row that breaks a constraint, "+
			"no SELECT privilege on the publisher, and too few workers on the subscriber or slots on the publisher. The copy is retried by itself."
		if _, holds := slices.BinarySearchFunc(filled, table, ir.TableName.Compare); holds {
			problem, remedy = "already holds rows, so its first copy probably fails on a duplicate key", "Empty the table on the subscriber; the copy is retried by itself. It is too late for copy_data = false to stop it."
		}
		findings = append(findings, Checker{}.about(SubscriptionNotRunning, "", table, problem+errorCount(h.Now.SyncErrors), Fix{Text: remedy}))
	}
	return findings
}

// StoppedItself warns of a subscription that disable_on_error has turned off.
func StoppedItself(live *ir.Subscription, status ir.Status) []Finding {
	if live.Enabled || live.Options[ir.DisableOnError] != ir.On || status.ApplyErrors+status.SyncErrors <= 0 {
		return nil
	}
	return []Finding{{
		Code: SubscriptionNotRunning, Problem: "it has had errors and is disabled, as disable_on_error does",
		Remedy: advise("The subscriber's log has the error. Mend its cause first, or the subscription stops again once it is enabled."),
	}}
}

// Stalled reports that wait_for_sync failed, which no waiver changes. outcome says how.
func Stalled(subject Subject, findings []Finding, outcome string) []Report {
	var reports []Report
	for _, group := range byCode(findings) {
		rule := rules[group[0].Code]
		reports = append(reports, Report{
			Code: group[0].Code, IsError: true, Summary: fmt.Sprintf("%s %s (%s)", subject, rule.title, group[0].Code),
			Detail: strings.Join(slices.Concat([]string{outcome, problems(group)}, remedies(group)), "\n\n"),
		})
	}
	return reports
}
