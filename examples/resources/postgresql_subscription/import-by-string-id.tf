import {
  to = postgresql_subscription.warehouse
  id = "warehouse"
}
