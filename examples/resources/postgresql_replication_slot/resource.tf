resource "postgresql_publication" "orders" {
  name   = "orders"
  tables = ["sales.orders"]
}

resource "postgresql_replication_slot" "orders" {
  name         = "orders_reader"
  publications = [postgresql_publication.orders.name]
}
