import {
  to = postgresql_replication_slot.orders
  id = "orders_reader"
}
