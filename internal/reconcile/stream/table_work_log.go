package stream

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/hashicorp/terraform-plugin-log/tflog"

	"terraform-provider-postgresql/internal/catalog"
	"terraform-provider-postgresql/internal/check"
	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
)

// LogIndexBuilds logs every few seconds each index build that runs on the subscription's tables, until stop is called.
// The builds may occupy the whole pool, so it reads over an extra connection, which it opens after the first interval.
func (d Database) LogIndexBuilds(ctx context.Context, subscription ir.Name) (stop func()) {
	ctx, cancel := context.WithCancel(ctx)
	stopped := make(chan struct{})
	go func() {
		defer close(stopped)
		watcher := d.WithExtraConnection()
		defer watcher.Cluster.Close()
		for pg.Sleep(ctx, logEvery) == nil {
			var builds []ir.TableWork
			// A reading that fails costs only its lines of the log.
			_ = watcher.Query(ctx, catalog.ReadIndexBuilds(subscription, &builds))
			for _, build := range builds {
				tflog.Info(ctx, "Still building "+describeIndexBuild(build), map[string]any{"subject": subscription})
			}
		}
	}()
	return func() {
		cancel()
		<-stopped
	}
}

// copyReporter keeps a Progress up to date with how far a subscription's first copies are.
type copyReporter struct {
	subscriber   Database
	subscription ir.Name
	totals       *CopyTotals
	progress     *Progress
	// running is what the reading at readAt found.
	running []ir.TableWork
	readAt  time.Time
}

// report may be called at any rate. It reads the server only about as often as the Progress logs.
func (r *copyReporter) report(ctx context.Context, uncopied []ir.TableName) {
	if len(uncopied) == 0 {
		r.progress.Set("waiting for changes to stream")
		return
	}
	if time.Since(r.readAt) > logEvery/2 {
		// A reading that fails costs only the figures.
		_ = r.subscriber.Query(ctx, catalog.ReadFirstCopies(r.subscription, &r.running))
		r.totals.fill(ctx, r.running)
		r.readAt = time.Now()
	}
	parts := []string{"waiting for the first copy of " + check.SomeTables(uncopied)}
	for _, work := range r.running {
		if work.BytesDone != nil {
			parts = append(parts, describeFirstCopy(work))
		}
	}
	r.progress.Set(strings.Join(parts, "; "))
}

// describeFirstCopy gives a text such as "public.t has received 1.5 MiB, 2000 of about 8000 rows (25%)".
func describeFirstCopy(work ir.TableWork) string {
	text := fmt.Sprintf("%s has received %s, %d", work.Table, check.ByteSize(*work.BytesDone), *work.RowsDone)
	if work.RowsTotal != nil {
		text += fmt.Sprintf(" of about %d", *work.RowsTotal)
	}
	return text + " rows" + describeShare(work)
}

// describeIndexBuild gives a text such as "index i of public.t (building index: scanning table): 1.0 MiB of 4.0 MiB (25%)".
func describeIndexBuild(work ir.TableWork) string {
	index := "an index"
	if work.Index != "" {
		index = fmt.Sprintf("index %s", work.Index)
	}
	text := fmt.Sprintf("%s of %s (%s)", index, work.Table, work.Phase)
	switch {
	case work.BytesTotal != nil:
		text += fmt.Sprintf(": %s of %s", check.ByteSize(*work.BytesDone), check.ByteSize(*work.BytesTotal))
	case work.RowsTotal != nil:
		text += fmt.Sprintf(": %d of %d rows", *work.RowsDone, *work.RowsTotal)
	}
	return text + describeShare(work)
}

func describeShare(work ir.TableWork) string {
	share := work.ShareDone()
	if share == nil {
		return ""
	}
	return fmt.Sprintf(" (%d%%)", int(*share*100))
}
