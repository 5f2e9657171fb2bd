variable "publisher_conninfo" {
  description = "Such as \"host=db1 dbname=shop user=replicator sslmode=require\", with no password."
  type        = string
}

variable "replication_password" {
  type      = string
  ephemeral = true
}

resource "postgresql_subscription" "warehouse" {
  name         = "warehouse"
  publications = ["orders"]

  conninfo            = var.publisher_conninfo
  password_wo         = var.replication_password
  password_wo_version = 1

  check_publisher = true
  wait_for_sync   = true

  timeouts {
    create = "2h"
  }
}
