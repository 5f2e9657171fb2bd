data "postgresql_publication" "orders" {
  name = "orders"
}

output "published_columns" {
  value = { for t in data.postgresql_publication.orders.published_tables : t.name => t.columns }
}

check "writes_work" {
  assert {
    condition     = alltrue(data.postgresql_publication.orders.published_tables[*].writable)
    error_message = "A publication blocks UPDATE or DELETE on a published table."
  }
}
