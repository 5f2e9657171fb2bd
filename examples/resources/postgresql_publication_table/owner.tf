resource "postgresql_publication" "shared" {
  name              = "shared"
  tables            = ["stock.products"]
  keep_other_tables = true
}
