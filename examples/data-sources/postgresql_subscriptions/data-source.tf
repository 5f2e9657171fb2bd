data "postgresql_subscriptions" "all" {
  managed = ["warehouse"]
}

output "strays" {
  value = data.postgresql_subscriptions.all.unmanaged
}
