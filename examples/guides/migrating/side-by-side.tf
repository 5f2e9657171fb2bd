terraform {
  required_providers {
    postgresql = { source = "cyrilgdn/postgresql" }
    pgrepl     = { source = "terraform.local/pgrepl/postgresql" }
  }
}

resource "postgresql_publication" "ledger" {
  provider = pgrepl

  name                       = "ledger"
  tables                     = ["sales.orders", "sales.payments"]
  publish                    = ["insert", "update"]
  publish_via_partition_root = true
}
