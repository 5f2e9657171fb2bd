# Every table, present and future. Inserts need no replica identity.
resource "postgresql_publication" "archive" {
  name       = "archive"
  all_tables = true
  publish    = ["insert"]
}

# A whole schema, and one table of another.
resource "postgresql_publication" "search" {
  name    = "search"
  schemas = ["stock"]
  tables  = ["sales.orders"]
}

# A partitioned table, which consumers see as one.
resource "postgresql_publication" "ledger" {
  name                       = "ledger"
  tables                     = ["sales.payments"]
  publish_via_partition_root = true
}
