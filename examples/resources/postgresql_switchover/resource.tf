# Connection strings with no password. Terraform reads that from PGPASSWORD or the password file.
variable "old" { type = string }
variable "new" { type = string }

variable "replication_password" {
  type      = string
  ephemeral = true
}

provider "postgresql" {
  connection_string = var.new

  publishers = {
    old = { connection_string = var.old, password = var.replication_password }
  }
}

resource "postgresql_subscription" "move" {
  name                = "move"
  publications        = ["everything"]
  conninfo            = var.old
  password_wo         = var.replication_password
  password_wo_version = 1
  publisher           = "old"
  wait_for_sync       = true
}

resource "postgresql_switchover" "move" {
  subscription = postgresql_subscription.move.name
  publisher    = "old"
  primary      = "publisher" # "subscriber" switches over, and "publisher" goes back

  reverse_conninfo            = var.new
  reverse_password_wo         = var.replication_password
  reverse_password_wo_version = 1
}
