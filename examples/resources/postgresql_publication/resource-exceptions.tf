resource "postgresql_publication" "everything" {
  name          = "everything"
  all_tables    = true
  except_tables = ["sales.page_views"]
  all_sequences = true
}
