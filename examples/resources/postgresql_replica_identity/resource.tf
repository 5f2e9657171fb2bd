# A unique index that holds the column which a row filter reads.
resource "postgresql_replica_identity" "customers" {
  table = "sales.customers"
  mode  = "index"
  index = "customers_id_region"
}

# The whole row, for a table with no key.
resource "postgresql_replica_identity" "page_views" {
  table = "sales.page_views"
  mode  = "full"
}

# A partitioned table and all its partitions.
resource "postgresql_replica_identity" "payments" {
  table = "sales.payments"
  mode  = "full"
}
