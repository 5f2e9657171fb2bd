resource "postgresql_subscription" "warehouse" {
  name         = "warehouse"
  conninfo     = var.conninfo
  publications = ["orders"]
  publisher    = "shop"

  # Change the text to copy the table once more.
  recopy = { "sales.orders" = "rows deleted by mistake" }
}
