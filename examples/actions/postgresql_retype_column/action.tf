action "postgresql_retype_column" "customer_id" {
  config {
    table  = "sales.customers"
    column = "id"
    type   = "bigint"
  }
}
