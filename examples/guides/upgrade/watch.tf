data "postgresql_replication_slots" "old" {
  provider   = postgresql.old
  depends_on = [postgresql_subscription.upgrade]
}

output "unread_bytes" {
  value = one([for s in data.postgresql_replication_slots.old.slots : s.unread_bytes if s.name == "upgrade"])
}
