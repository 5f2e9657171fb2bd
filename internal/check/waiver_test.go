package check

import (
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestWaiverCoversFinding(t *testing.T) {
	onPartition := Finding{Code: UnidentifiedTable, Tables: []ir.TableName{eventsLeaf, events}}
	onSlot := Finding{Code: SlotLost, Object: "feed"}
	for _, test := range []struct {
		waiver  string
		finding Finding
		covers  bool
	}{
		{"unidentified-published-table", onPartition, true},
		{"unidentified-published-table:public.events_leaf", onPartition, true},
		{`unidentified-published-table: "events_leaf"`, onPartition, true},
		{"unidentified-published-table:public.events", onPartition, true},
		{"unidentified-published-table:sales.events", onPartition, false},
		{"unidentified-published-table:p", onPartition, false},
		{"filter-outside-identity", onPartition, false},
		{"filter-outside-identity:public.events", onPartition, false},
		{"slot-lost:feed", onSlot, true},
		{"slot-lost: feed", onSlot, true},
		{"slot-lost:p", onSlot, false},
		{"stale-plan:p", Finding{Code: StalePlan}, true},
		{"stale-plan:q", Finding{Code: StalePlan}, false},
		{"stale-plan", Finding{Code: StalePlan, Verdict: RefusesApplyUnwaivable}, false},
		{"schema-with-column-list", Finding{Code: SchemaWithColumnList}, false},
		{"name-taken:p", Finding{Code: NameTaken}, true},
	} {
		t.Run(test.waiver, func(t *testing.T) {
			waiver, err := ParseWaiver(test.waiver)
			if err != nil {
				t.Fatal(err)
			}
			reports := Reports(publicationSubject, []Finding{test.finding}, Waivers{waiver})
			wantEqual(t, len(reports) == 0, test.covers)
		})
	}
}

func TestMalformedWaivers(t *testing.T) {
	for text, want := range map[string]string{
		"stale-plans": "\"stale-plans\" is not a finding's code (did you mean `stale-plan`?); the findings guide lists them all",
		"stale-plan:": "nothing follows the colon; name an object there, or leave the colon out to waive the code for all",
	} {
		_, err := ParseWaiver(text)
		if err == nil || err.Error() != want {
			t.Errorf("%q: got %v, want %s", text, err, want)
		}
	}
}
