resource "postgresql_replica_identity_policy" "keyless" {
  name   = "keyless"
  on_ddl = true
}

resource "postgresql_publication" "everything" {
  name       = "everything"
  all_tables = true
  depends_on = [postgresql_replica_identity_policy.keyless]
}
