package pg

import (
	"context"
	"slices"

	"github.com/jackc/pgx/v5/pgconn"
)

// Warning is something that the server said of a statement that it accepted.
type Warning struct{ State, Message string }

// Warnings collects the distinct warnings of the statements that one goroutine sends.
type Warnings []Warning

type warningsKey struct{}

// Collect returns a context under which statements add their warnings to w.
func (w *Warnings) Collect(ctx context.Context) context.Context {
	return context.WithValue(ctx, warningsKey{}, w)
}

// pgx hands over a notice without the statement's context, so the collector waits on the connection.
const warningsSlot = "warnings"

func listen(ctx context.Context, conn *pgconn.PgConn) {
	conn.CustomData()[warningsSlot] = ctx.Value(warningsKey{})
}

func onNotice(conn *pgconn.PgConn, notice *pgconn.Notice) {
	w, listening := conn.CustomData()[warningsSlot].(*Warnings)
	if warning := (Warning{notice.Code, notice.Message}); listening && notice.SeverityUnlocalized == "WARNING" && !slices.Contains(*w, warning) {
		*w = append(*w, warning)
	}
}
