# Unset, the primary stays where the servers say that it is.
variable "primary" {
  type    = string
  default = null
}

resource "postgresql_switchover" "upgrade" {
  provider = postgresql.new

  subscription = postgresql_subscription.upgrade.name
  publisher    = "old"
  primary      = var.primary
  max_pause    = "10s"

  reverse_conninfo            = var.new
  reverse_password_wo         = var.replication_password
  reverse_password_wo_version = 1
}
