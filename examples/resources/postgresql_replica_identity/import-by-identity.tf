import {
  to       = postgresql_replica_identity.customers
  identity = { table = "sales.customers" }
}
