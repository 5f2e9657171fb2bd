list "postgresql_replica_identity" "all" {
  provider = postgresql
}
