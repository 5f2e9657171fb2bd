# A filter on updates and deletes may read only the columns of the replica identity.
resource "postgresql_replica_identity" "customers" {
  table = "sales.customers"
  mode  = "index"
  index = "customers_id_region"
}

resource "postgresql_publication" "eu" {
  name = "eu_sales"

  # The reference has Terraform set the identity first.
  tables       = [postgresql_replica_identity.customers.table, "sales.orders"]
  row_filters  = { "sales.customers" = "region = 'eu'" }
  column_lists = { "sales.customers" = ["id", "name", "region"] }
  comment      = "European customers, without their tax numbers"
}
