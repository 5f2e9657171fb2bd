# Connection strings. The first two are for Terraform, and the third is for the subscriber's server.
variable "subscriber" { sensitive = true }
variable "publisher" { sensitive = true }
variable "conninfo" { sensitive = true }

provider "postgresql" {
  connection_string = var.subscriber

  publishers = {
    shop = { connection_string = var.publisher }
  }
}

resource "postgresql_subscription" "replica" {
  name         = "replica"
  conninfo     = var.conninfo
  publications = ["sales"]

  publisher     = "shop"
  sync_schema   = "tables"
  wait_for_sync = true
}
