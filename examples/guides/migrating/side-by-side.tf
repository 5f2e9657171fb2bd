terraform {
  required_providers {
    postgresql = { source = "terraform.local/pgrepl/postgresql" }
    cyrilgdn   = { source = "cyrilgdn/postgresql" }
  }
}

resource "postgresql_publication" "ledger" {
  name          = "ledger"
  tables        = ["sales.customers", "sales.orders"]
  publish_param = ["insert", "update"]
}

resource "postgresql_grant" "reader" {
  provider = cyrilgdn

  database    = postgresql_publication.ledger.database
  role        = "public"
  schema      = "sales"
  object_type = "schema"
  privileges  = ["USAGE"]
}
