provider "postgresql" {
  host             = "db.internal"
  database         = "shop"
  username         = "terraform"
  sslrootcert      = "server-ca.pem"
  password_command = ["vault", "kv", "get", "-field=password", "secret/shop/terraform"]
}
