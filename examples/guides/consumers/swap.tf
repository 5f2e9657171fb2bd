resource "postgresql_publication" "orders" {
  name          = "orders"
  all_tables    = true # It was: tables = ["sales.orders"]
  swap_in_place = true

  depends_on = [postgresql_replica_identity.page_views]
}

resource "postgresql_replica_identity" "page_views" {
  table = "sales.page_views"
  mode  = "full"
}
