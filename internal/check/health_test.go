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
		want   []string
	}{
		{"steady", Health{steady, steady}, nil},
		{"none", Health{}, []string{": no apply worker stays running"}},
		{"restarted", Health{steady, ir.Status{Worker: 8, ApplyErrors: 3}}, []string{": no apply worker stays running (errors so far: 3)"}},
		{"silent", Health{ir.Status{Worker: 7}, steady}, []string{": the apply worker has heard nothing from the publisher"}},
		{"young without errors", Health{steady, ir.Status{Worker: 7, Young: []int{7}}}, nil},
		{"old after errors", Health{steady, ir.Status{Worker: 7, ApplyErrors: 3}}, nil},
		{"young after errors", Health{steady, ir.Status{Worker: 7, Young: []int{7}, ApplyErrors: 1}}, []string{": no apply worker stays running (errors so far: 1)"}},
		{"young and errors are not counted", Health{steady, ir.Status{Worker: 7, Young: []int{7}, ApplyErrors: -1}}, []string{": no apply worker stays running"}},
	} {
		t.Run(test.name, func(t *testing.T) { wantFindings(t, test.health.Findings(nil), SubscriptionNotRunning, test.want...) })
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
	wantFindings(t, Health{status, status}.Findings([]ir.TableName{orders}), SubscriptionNotRunning,
		": public.items has not finished its first copy (errors so far: 2)",
		": public.orders already holds rows, so its first copy probably fails on a duplicate key (errors so far: 2)")
}

func TestStoppedItself(t *testing.T) {
	stops, failed := settings{ir.DisableOnError: ir.On}, ir.Status{SyncErrors: 1}
	wantFindings(t, StoppedItself(&ir.Subscription{Options: stops}, failed), SubscriptionNotRunning, ": it has had errors and is disabled, as disable_on_error does")
	wantFindings(t, StoppedItself(&ir.Subscription{Options: stops}, ir.Status{}), SubscriptionNotRunning)
	wantFindings(t, StoppedItself(&ir.Subscription{Options: stops, Enabled: true}, failed), SubscriptionNotRunning)
	wantFindings(t, StoppedItself(&ir.Subscription{}, failed), SubscriptionNotRunning)
}
