# The reverse stream publishes the new server's tables, so they need their identities too.
resource "postgresql_replica_identity" "keyless_on_new" {
  provider = postgresql.new
  for_each = local.keyless

  table = each.key
  mode  = "full"
}

resource "postgresql_switchover" "upgrade" {
  provider   = postgresql.new
  depends_on = [postgresql_replica_identity.keyless_on_new]

  subscription = postgresql_subscription.upgrade.name
  publisher    = "old"
  primary      = "publisher"
  max_pause    = "10s"

  reverse_conninfo            = var.new
  reverse_password_wo         = var.replication_password
  reverse_password_wo_version = 1
}
