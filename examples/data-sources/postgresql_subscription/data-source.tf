check "warehouse" {
  data "postgresql_subscription" "warehouse" {
    name      = "warehouse"
    publisher = "shop"
  }

  assert {
    condition     = data.postgresql_subscription.warehouse.running && length(data.postgresql_subscription.warehouse.findings) == 0
    error_message = "The warehouse is not replicating.\n${join("\n", data.postgresql_subscription.warehouse.findings[*].detail)}"
  }

  assert {
    condition     = coalesce(data.postgresql_subscription.warehouse.lag_bytes, 0) < 100 * 1024 * 1024
    error_message = "The warehouse is over 100 MiB behind."
  }
}
