list "postgresql_publication" "all" {
  provider = postgresql
}
