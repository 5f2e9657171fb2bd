terraform {
  required_providers {
    postgresql = { source = "terraform.local/pgrepl/postgresql" }
  }
}

resource "postgresql_publication" "ledger" {
  name                       = "ledger"
  tables                     = ["sales.orders", "sales.payments"]
  publish                    = ["insert", "update"]
  publish_via_partition_root = true
}
