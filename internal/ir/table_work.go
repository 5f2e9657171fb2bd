package ir

// WorkKind says what a server is doing to a table.
type WorkKind string

// The kinds of work whose progress a server reports.
const (
	FirstCopyWork  WorkKind = "copy"
	IndexBuildWork WorkKind = "index"
)

// TableWork is a first copy or an index build that is running now. A figure is nil where it is not known.
type TableWork struct {
	Kind  WorkKind
	Table TableName
	// Index and Phase are empty for a copy. Index is also empty where the server does not show the name.
	Index Name
	Phase string
	// BytesDone is what a copy has received, or what a build has scanned in its present phase.
	BytesDone, BytesTotal *int64
	// RowsDone is what a copy has written, or what a build has put in the index. A copy's RowsTotal is an estimate.
	RowsDone, RowsTotal *int64
}

// ShareDone gives the part of a copy, or of a build's present phase, that is done, from 0 to 1. It gives nil without a
// total, and also once the work has passed its total, which was then too low an estimate.
func (w TableWork) ShareDone() *float64 {
	done, total := w.RowsDone, w.RowsTotal
	if w.BytesTotal != nil {
		done, total = w.BytesDone, w.BytesTotal
	}
	if done == nil || total == nil || *total == 0 || *done > *total {
		return nil
	}
	return new(float64(*done) / float64(*total))
}
