package catalog

import (
	"strings"

	"terraform-provider-postgresql/internal/ir"
	"terraform-provider-postgresql/internal/pg"
	"terraform-provider-postgresql/internal/sqlscan"
)

type consumerRow struct {
	Slot                        ir.Name
	Active                      bool
	Application, Address, Query string
}

// ReadConsumers reads the database's pgoutput slots that have not been invalidated, and who is connected to each.
func ReadConsumers(into *[]ir.Consumer) pg.Statement {
	*into = nil
	return pg.Query(`
SELECT s.slot_name, s.active, COALESCE(a.application_name, ''), COALESCE(host(a.client_addr), ''), COALESCE(a.query, '')
FROM pg_replication_slots s LEFT JOIN LATERAL (SELECT * FROM pg_stat_get_activity(s.active_pid) WHERE s.active) a ON true
WHERE s.plugin = 'pgoutput' AND s.database = current_database() AND s.wal_status IS DISTINCT FROM 'lost'
ORDER BY 1`, func(row consumerRow) error {
		consumer := ir.Consumer{Slot: row.Slot, Active: row.Active, Application: row.Application, Address: row.Address, Streams: streamed(row.Query)}
		if consumer.Streams == nil && strings.HasPrefix(string(row.Slot), ir.RealtimeSlotPrefix) {
			consumer.Streams = ir.Names{ir.RealtimeMessages}
		}
		*into = append(*into, consumer)
		return nil
	})
}

// The closing comma or parenthesis shows that track_activity_query_size did not cut the list short.
var publicationNames = ir.LazyRegexp(`(?is)^\s*START_REPLICATION\s.*?[(,]\s*"?publication_names"?\s+'((?:[^']|'')*)'\s*[,)]`)

// streamed returns the publications that a walsender's START_REPLICATION command names, or nil.
func streamed(query string) ir.Names {
	match := publicationNames().FindStringSubmatch(query)
	if match == nil {
		return nil
	}
	return sqlscan.SplitNameList(strings.ReplaceAll(match[1], "''", "'"))
}
