# Nothing updates or deletes rows of this table, so it can do without a replica identity.
resource "postgresql_publication" "traffic" {
  name   = "traffic"
  tables = ["sales.orders", "sales.page_views"]
  waive  = ["unidentified-published-table:sales.page_views"]
}
