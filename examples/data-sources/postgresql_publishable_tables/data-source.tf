data "postgresql_publishable_tables" "shop" {
  exclude         = ["stock.*", "*.page_*"]
  exclude_columns = ["sales.customers.tax_id"]
}

resource "postgresql_publication" "shop" {
  name         = "shop"
  tables       = data.postgresql_publishable_tables.shop.names
  column_lists = data.postgresql_publishable_tables.shop.column_lists
}
