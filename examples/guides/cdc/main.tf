# FULL gives the connector the whole old row of each update and delete.
resource "postgresql_replica_identity" "orders" {
  table = "sales.orders"
  mode  = "full"
}

resource "postgresql_publication" "cdc" {
  name   = "cdc"
  tables = [postgresql_replica_identity.orders.table, "sales.customers", "sales.heartbeat"]
}

resource "postgresql_replication_slot" "cdc" {
  name         = "debezium"
  publications = [postgresql_publication.cdc.name]
}

data "postgresql_publication" "cdc" {
  name = postgresql_publication.cdc.name
}

output "connector_properties" {
  value = {
    "plugin.name"                 = postgresql_replication_slot.cdc.plugin
    "slot.name"                   = postgresql_replication_slot.cdc.name
    "publication.name"            = postgresql_publication.cdc.name
    "publication.autocreate.mode" = "disabled"

    "heartbeat.interval.ms"  = "60000"
    "heartbeat.action.query" = "UPDATE sales.heartbeat SET beat_at = now()"

    # Debezium reads each entry as a regular expression.
    "table.include.list" = join(",", [
      for t in data.postgresql_publication.cdc.published_tables : replace(t.name, ".", "\\.")
    ])
  }
}
