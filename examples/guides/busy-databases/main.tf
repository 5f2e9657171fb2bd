provider "postgresql" {
  lock_timeout   = "1500ms"
  lock_retry_for = "30m"
}

resource "postgresql_replica_identity" "orders" {
  table = "sales.orders"
  mode  = "full"

  # timeouts is a block, so it takes no "=".
  timeouts {
    create = "35m"
    update = "35m"
  }
}
