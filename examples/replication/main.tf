resource "postgresql_replica_identity" "customers" {
  provider = postgresql.publisher

  table = "sales.customers"
  mode  = "index"
  index = "customers_id_region"
}

resource "postgresql_publication" "eu" {
  provider = postgresql.publisher

  name         = "eu_sales"
  tables       = [postgresql_replica_identity.customers.table]
  row_filters  = { "sales.customers" = "region = 'eu'" }
  column_lists = { "sales.customers" = ["id", "name", "region"] }
}

resource "postgresql_subscription" "warehouse" {
  provider = postgresql.subscriber

  name          = "warehouse"
  conninfo      = var.publisher
  publications  = [postgresql_publication.eu.name]
  wait_for_sync = true

  # The apply that publishes another table also delivers its rows.
  refresh_triggers = { tables = join(",", postgresql_publication.eu.tables) }

  # From Terraform 1.11, password_wo keeps the password out of the state instead.
  waive = ["subscription-password-in-state"]
}
