import {
  to = postgresql_replica_identity.customers
  id = "sales.customers"
}
