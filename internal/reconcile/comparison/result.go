package comparison

import (
	"cmp"
	"fmt"
	"strings"

	"terraform-provider-postgresql/internal/ir"
)

// Status is the outcome for a table, or for a row.
type Status string

// A table is Equal, Different or Undecided, or one of the last five if its rows were not compared. A row is Missing,
// Extra, Different or Undecided.
const (
	Equal         Status = "equal"
	Different     Status = "different"
	Undecided     Status = "undecided"
	Missing       Status = "missing"
	Extra         Status = "extra"
	NotSubscribed Status = "not_subscribed"
	NotCopied     Status = "not_copied"
	NotPublished  Status = "not_published"
	NotFollowing  Status = "not_following"
	NotCompared   Status = "not_compared"
)

// Sample is the key of a row that is not equal.
type Sample struct {
	Status Status
	Key    map[ir.Name]string
}

// Tally counts the rows of a table.
type Tally struct {
	PublisherRows, SubscriberRows        int64
	Missing, Extra, Different, Undecided int64
	Samples                              []Sample
	// Partial is set if only some rows were looked at, and Estimated if the numbers come from counting some pages.
	Partial, Estimated bool
	// shortfall is how many rows fewer the subscriber had than the publisher had both just before and just after.
	shortfall int64
}

func (t Tally) proved() int64 { return t.Missing + t.Extra + t.Different }

// withoutProof counts each difference as undecided. A row whose key reads otherwise on the two sides counts once.
func (t Tally) withoutProof() Tally {
	doubted := Tally{PublisherRows: t.PublisherRows, SubscriberRows: t.SubscriberRows, Undecided: t.Undecided + t.Different + max(t.Missing, t.Extra)}
	for _, sample := range t.Samples {
		doubted.Samples = append(doubted.Samples, Sample{Status: Undecided, Key: sample.Key})
	}
	return doubted
}

func (t Tally) saysMoreThan(earlier Tally) bool {
	if t.Undecided == 0 || t.proved() > earlier.proved() {
		return true
	}
	return t.proved() == earlier.proved() && t.Undecided < earlier.Undecided
}

// Result is what was found of one table.
type Result struct {
	Table ir.TableName
	// Skipped is set for a table whose rows were not compared.
	Skipped Status
	// WhySkipped is set where that status has no usual cause, or has another one.
	WhySkipped string
	Tally
	// WhyUndecided says what kept the table's writers from being paused, and the remedy.
	WhyUndecided string
	// Inexact is set if the rows differ only in these columns, and perhaps only in how the columns' two types print a value.
	Inexact ir.Names
}

// Status is Equal only if every row is known to be.
func (r *Result) Status() Status {
	switch {
	case r.Skipped != "":
		return r.Skipped
	case r.proved() > 0:
		return Different
	case r.Undecided > 0:
		return Undecided
	}
	return Equal
}

var whySkipped = map[Status]string{
	NotSubscribed: "it is published but not subscribed; refresh the subscription",
	NotCopied:     "its first copy is not done; wait for that, as wait_for_sync does",
	NotPublished:  "it is subscribed but no longer published, so no change arrives; publish it again, or refresh the subscription",
	NotFollowing:  "a switchover has made the subscriber the primary, and no reverse stream runs; apply the switchover, with reverse_conninfo",
}

// Summary has a line for each table that is not equal.
func Summary(results []*Result) string {
	var lines []string
	for _, r := range results {
		if r.Status() != Equal {
			lines = append(lines, fmt.Sprintf("%s: %s.", r.Table, r.problem()))
		}
	}
	return strings.Join(lines, "\n")
}

func (r *Result) problem() string {
	if r.Skipped != "" {
		return cmp.Or(r.WhySkipped, whySkipped[r.Skipped])
	}
	counts := fmt.Sprintf("%d missing, %d extra, %d different", r.Missing, r.Extra, r.Different)
	if r.Undecided == 0 {
		return counts
	}
	if len(r.Inexact) > 0 {
		return fmt.Sprintf("%s, %d undecided. The two sides have different types for %s, and the comparison cannot convert those values as replication does",
			counts, r.Undecided, r.Inexact)
	}
	return fmt.Sprintf("%s, %d undecided. Those kept changing, and writes were not paused because %s", counts, r.Undecided, r.WhyUndecided)
}
