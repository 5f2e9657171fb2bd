package subscribing

import (
	"testing"

	"terraform-provider-postgresql/internal/check"
	linkcheck "terraform-provider-postgresql/internal/check/link"
	"terraform-provider-postgresql/internal/dev/checktest"
	"terraform-provider-postgresql/internal/ir"
)

func TestStoppedItself(t *testing.T) {
	stops, failed := checktest.Settings{ir.DisableOnError: ir.On}, ir.Status{SyncErrors: 1}
	checktest.WantEqual(t, StoppedItself(&ir.Subscription{Options: stops}, failed), true)
	checktest.WantEqual(t, StoppedItself(&ir.Subscription{Options: stops}, ir.Status{}), false)
	checktest.WantEqual(t, StoppedItself(&ir.Subscription{Options: stops, Enabled: true}, failed), false)
	checktest.WantEqual(t, StoppedItself(&ir.Subscription{}, failed), false)
}

func TestHealthOfTheApplyWorker(t *testing.T) {
	steady := ir.Status{Worker: 7, Position: "0/1"}
	for _, test := range []struct {
		name   string
		health linkcheck.Health
		want   string
	}{
		{"steady", linkcheck.Health{Before: steady, Now: steady}, ""},
		{"none", linkcheck.Health{}, "no apply worker stays running"},
		{"restarted", linkcheck.Health{Before: steady, Now: ir.Status{Worker: 8, ApplyErrors: 3}}, "no apply worker stays running (errors so far: 3)"},
		{"silent", linkcheck.Health{Before: ir.Status{Worker: 7}, Now: steady}, "the apply worker has heard nothing from the publisher"},
		{"young without errors", linkcheck.Health{Before: steady, Now: ir.Status{Worker: 7, RecentWorkers: []int{7}}}, ""},
		{"old after errors", linkcheck.Health{Before: steady, Now: ir.Status{Worker: 7, ApplyErrors: 3}}, ""},
		{"young after errors", linkcheck.Health{Before: steady, Now: ir.Status{Worker: 7, RecentWorkers: []int{7}, ApplyErrors: 1}}, "no apply worker stays running (errors so far: 1)"},
		{"young and errors are not counted", linkcheck.Health{Before: steady, Now: ir.Status{Worker: 7, RecentWorkers: []int{7}, ApplyErrors: -1}}, "no apply worker stays running"},
	} {
		t.Run(test.name, func(t *testing.T) {
			checktest.WantEqual(t, test.health.Applying(), test.want == "")
			if test.want != "" {
				checktest.WantEqual(t, Diagnosis{Health: test.health}.Findings()[0].Problem, test.want)
			}
		})
	}
}

func TestHealthOfTheFirstCopy(t *testing.T) {
	type copied = map[ir.TableName]bool
	neither := copied{checktest.Orders: false, checktest.Items: false}
	before := ir.Status{Copied: neither, SyncWorkers: []int{9}, SyncErrors: 1}
	for _, test := range []struct {
		name    string
		now     ir.Status
		copying bool
	}{
		{"done despite errors", ir.Status{Copied: copied{checktest.Orders: true, checktest.Items: true}, SyncErrors: 2}, true},
		{"one more table", ir.Status{Copied: copied{checktest.Orders: true, checktest.Items: false}, SyncErrors: 1}, true},
		{"lasting worker", ir.Status{Copied: neither, SyncWorkers: []int{9}, SyncErrors: 1}, true},
		{"young worker", ir.Status{Copied: neither, SyncWorkers: []int{9}, RecentWorkers: []int{9}, SyncErrors: 1}, false},
		{"another worker", ir.Status{Copied: neither, SyncWorkers: []int{10}, SyncErrors: 1}, false},
		{"new error", ir.Status{Copied: neither, SyncWorkers: []int{9}, SyncErrors: 2}, false},
	} {
		t.Run(test.name, func(t *testing.T) {
			checktest.WantEqual(t, linkcheck.Health{Before: before, Now: test.now}.Copying(), test.copying)
		})
	}
}

func TestHealthNamesUncopiedTables(t *testing.T) {
	status := ir.Status{Worker: 7, Position: "0/1", SyncErrors: 2, Copied: map[ir.TableName]bool{checktest.Events: true, checktest.Items: false, checktest.Orders: false}}
	checktest.WantFindings(t, Diagnosis{Health: linkcheck.Health{Before: status, Now: status}, Filled: []ir.TableName{checktest.Orders}}.Findings(), check.SubscriptionNotRunning,
		": public.orders already holds rows, so its first copy probably fails on a duplicate key (errors so far: 2)",
		": public.items has not finished its first copy (errors so far: 2)")
}
