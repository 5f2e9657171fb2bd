# The password is in PGPASSWORD.
provider "postgresql" {
  host        = "shop-my-project.aivencloud.com"
  port        = 12691
  database    = "defaultdb"
  username    = "avnadmin"
  sslmode     = "verify-full"
  sslrootcert = "server-ca.pem"
}
