data "postgresql_replication_slots" "all" {}

output "bytes_held_by_idle_slots" {
  value = { for s in data.postgresql_replication_slots.all.slots : s.name => s.retained_bytes if !s.active }
}
