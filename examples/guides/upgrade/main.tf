# Connection strings with no password. Terraform reads that from PGPASSWORD or the password file.
variable "old" { type = string }
variable "new" { type = string }

variable "replication_password" {
  type      = string
  ephemeral = true
}

# The name of the publication, the subscription and its slot.
variable "name" { default = "upgrade" }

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

# A table without a key needs the identity FULL. The new server publishes too, for the way back.
resource "postgresql_replica_identity_policy" "old" {
  provider = postgresql.old
  name     = var.name
}

resource "postgresql_replica_identity_policy" "new" {
  provider = postgresql.new
  name     = var.name
}

data "postgresql_publishable_tables" "old" {
  provider = postgresql.old
}

resource "postgresql_publication" "upgrade" {
  provider   = postgresql.old
  depends_on = [postgresql_replica_identity_policy.old]

  name                       = var.name
  tables                     = data.postgresql_publishable_tables.old.names
  publish_via_partition_root = true
}

resource "postgresql_subscription" "upgrade" {
  provider   = postgresql.new
  depends_on = [postgresql_replica_identity_policy.new]

  name                = var.name
  publications        = [postgresql_publication.upgrade.name]
  conninfo            = var.old
  password_wo         = var.replication_password
  password_wo_version = 1
  publisher           = "old"
  sync_schema         = "tables"
  wait_for_sync       = true

  timeouts {
    create = "12h"
    update = "12h"
  }
}
