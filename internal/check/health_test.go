package check

import (
	"testing"

	"terraform-provider-postgresql/internal/ir"
)

func TestHealthOfTheApplyWorker(t *testing.T) {
	steady := ir.Status{Worker: 7, Position: "0/1"}
	for _, test := range []struct {
		name   string
		health Health
		want   string
	}{
		{"steady", Health{steady, steady}, ""},
		{"none", Health{}, "no apply worker stays running"},
		{"restarted", Health{steady, ir.Status{Worker: 8, ApplyErrors: 3}}, "no apply worker stays running (errors so far: 3)"},
		{"silent", Health{ir.Status{Worker: 7}, steady}, "the apply worker has heard nothing from the publisher"},
		{"young without errors", Health{steady, ir.Status{Worker: 7, Young: []int{7}}}, ""},
		{"old after errors", Health{steady, ir.Status{Worker: 7, ApplyErrors: 3}}, ""},
		{"young after errors", Health{steady, ir.Status{Worker: 7, Young: []int{7}, ApplyErrors: 1}}, "no apply worker stays running (errors so far: 1)"},
		{"young and errors are not counted", Health{steady, ir.Status{Worker: 7, Young: []int{7}, ApplyErrors: -1}}, "no apply worker stays running"},
	} {
		t.Run(test.name, func(t *testing.T) {
			wantEqual(t, test.health.Applying(), test.want == "")
			if test.want != "" {
				wantEqual(t, Diagnosis{Health: test.health}.Findings()[0].Problem, test.want)
			}
		})
	}
}

func TestHealthOfTheFirstCopy(t *testing.T) {
	type copied = map[ir.TableName]bool
	neither := copied{orders: false, items: false}
	before := ir.Status{Copied: neither, SyncWorkers: []int{9}, SyncErrors: 1}
	for _, test := range []struct {
		name    string
		now     ir.Status
		copying bool
	}{
		{"done despite errors", ir.Status{Copied: copied{orders: true, items: true}, SyncErrors: 2}, true},
		{"one more table", ir.Status{Copied: copied{orders: true, items: false}, SyncErrors: 1}, true},
		{"lasting worker", ir.Status{Copied: neither, SyncWorkers: []int{9}, SyncErrors: 1}, true},
		{"young worker", ir.Status{Copied: neither, SyncWorkers: []int{9}, Young: []int{9}, SyncErrors: 1}, false},
		{"another worker", ir.Status{Copied: neither, SyncWorkers: []int{10}, SyncErrors: 1}, false},
		{"new error", ir.Status{Copied: neither, SyncWorkers: []int{9}, SyncErrors: 2}, false},
	} {
		t.Run(test.name, func(t *testing.T) { wantEqual(t, Health{before, test.now}.Copying(), test.copying) })
	}
}

func TestHealthNamesUncopiedTables(t *testing.T) {
	status := ir.Status{Worker: 7, Position: "0/1", SyncErrors: 2, Copied: map[ir.TableName]bool{events: true, items: false, orders: false}}
	wantFindings(t, Diagnosis{Health: Health{status, status}, Filled: []ir.TableName{orders}}.Findings(), SubscriptionNotRunning,
		": public.orders already holds rows, so its first copy probably fails on a duplicate key (errors so far: 2)",
		": public.items has not finished its first copy (errors so far: 2)")
}

func TestStoppedItself(t *testing.T) {
	stops, failed := settings{ir.DisableOnError: ir.On}, ir.Status{SyncErrors: 1}
	wantEqual(t, StoppedItself(&ir.Subscription{Options: stops}, failed), true)
	wantEqual(t, StoppedItself(&ir.Subscription{Options: stops}, ir.Status{}), false)
	wantEqual(t, StoppedItself(&ir.Subscription{Options: stops, Enabled: true}, failed), false)
	wantEqual(t, StoppedItself(&ir.Subscription{}, failed), false)
}
