terraform {
  required_providers {
    postgresql = { source = "cyrilgdn/postgresql" }
  }
}

resource "postgresql_publication" "ledger" {
  name                             = "ledger"
  tables                           = ["sales.orders", "sales.payments"]
  publish_param                    = ["insert", "update"]
  publish_via_partition_root_param = true
  drop_cascade                     = true
}
