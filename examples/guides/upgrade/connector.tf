variable "new" { type = string }

provider "postgresql" {
  connection_string = var.new
}

resource "postgresql_publication" "cdc" {
  name   = "cdc"
  tables = ["sales.orders"]
}

resource "postgresql_replication_slot" "cdc" {
  name         = "debezium"
  publications = [postgresql_publication.cdc.name]
}
