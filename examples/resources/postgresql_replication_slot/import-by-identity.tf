import {
  to       = postgresql_replication_slot.orders
  identity = { name = "orders_reader" }
}
