package sqlgen

import "strings"

const beginReadWrite = "BEGIN READ WRITE;"

// BeginPastFence begins a transaction that may write to the fenced side, even where move_clients keeps that read-only.
const BeginPastFence = beginReadWrite + "\n" + PassFence + ";"

// AllowWrites lets a session change a database that move_clients keeps read-only.
const AllowWrites = "SET default_transaction_read_only TO off;"

// NeedsAllowWrites reports whether SQL is whole statements that do not ask for a transaction which may write.
func NeedsAllowWrites(sql string) bool {
	return strings.HasSuffix(sql, ";") && !strings.HasPrefix(sql, beginReadWrite)
}
