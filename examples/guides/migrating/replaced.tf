terraform {
  required_providers {
    postgresql = { source = "terraform.local/pgrepl/postgresql" }
  }
}

resource "postgresql_publication" "ledger" {
  name          = "ledger"
  tables        = ["sales.customers", "sales.orders"]
  publish_param = ["insert", "update"]
}
