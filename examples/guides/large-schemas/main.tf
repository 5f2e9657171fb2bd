resource "postgresql_replica_identity_policy" "keyless" {
  name    = "keyless"
  include = ["sales.*"]
  on_ddl  = true
}

data "postgresql_publishable_tables" "sales" {
  include         = ["sales.*"]
  exclude         = ["sales.payments"]
  exclude_columns = ["sales.*.tax_id"]
}

resource "postgresql_publication" "sales" {
  name         = "sales"
  tables       = data.postgresql_publishable_tables.sales.names
  column_lists = data.postgresql_publishable_tables.sales.column_lists
  depends_on   = [postgresql_replica_identity_policy.keyless]
}
