# The password is in PGPASSWORD.
provider "postgresql" {
  host        = "db.abcdefghijklmnopqrst.supabase.co"
  database    = "postgres"
  username    = "postgres"
  sslmode     = "verify-full"
  sslrootcert = "server-ca.pem"
}
