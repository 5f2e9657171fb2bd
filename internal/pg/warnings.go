package pg

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgproto3"
)

// Warning is a notice of severity WARNING from the server.
type Warning struct{ State, Message string }

// Warnings collects the distinct warnings of the statements that one goroutine sends.
type Warnings []Warning

type warningsKey struct{}

// Collect returns a context under which statements add their warnings to w.
func (w *Warnings) Collect(ctx context.Context) context.Context {
	return context.WithValue(ctx, warningsKey{}, w)
}

func collectWarning(ctx context.Context, notice *pgproto3.NoticeResponse) {
	warnings, collecting := ctx.Value(warningsKey{}).(*Warnings)
	warning := Warning{notice.Code, escapeBytes(notice.Message)}
	if collecting && notice.SeverityUnlocalized == "WARNING" && !slices.Contains(*warnings, warning) {
		*warnings = append(*warnings, warning)
	}
}
