import {
  to       = postgresql_subscription.warehouse
  identity = { name = "warehouse" }
}
