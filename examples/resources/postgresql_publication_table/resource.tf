resource "postgresql_publication_table" "orders" {
  publication = "shared"
  table       = "sales.orders"
  row_filter  = "id > 1000"
  columns     = ["id", "total"]
}
