# Connection strings with no password. Terraform reads that from PGPASSWORD or the password file.
variable "old" { type = string }
variable "new" { type = string }

variable "replication_password" {
  type      = string
  ephemeral = true
}

provider "postgresql" {
  alias             = "old"
  connection_string = var.old
}

provider "postgresql" {
  alias             = "new"
  connection_string = var.new

  publishers = {
    old = { connection_string = var.old, password = var.replication_password }
  }
}

locals {
  keyless = toset(["sales.page_views"])
}

resource "postgresql_replica_identity" "keyless" {
  provider = postgresql.old
  for_each = local.keyless

  table = each.key
  mode  = "full"
}

resource "postgresql_publication" "upgrade" {
  provider = postgresql.old

  name       = "upgrade"
  all_tables = true
  depends_on = [postgresql_replica_identity.keyless]
}

resource "postgresql_subscription" "upgrade" {
  provider = postgresql.new

  name                = "upgrade"
  publications        = [postgresql_publication.upgrade.name]
  conninfo            = var.old
  password_wo         = var.replication_password
  password_wo_version = 1
  publisher           = "old"
  wait_for_sync       = true

  timeouts {
    create = "12h"
  }
}
