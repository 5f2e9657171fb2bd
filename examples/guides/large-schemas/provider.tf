provider "postgresql" {
  never_publish = ["sales.customers.tax_id", "*.*.password*"]
}
