provider "postgresql" {
  host             = "db.internal"
  database         = "shop"
  username         = "terraform"
  password_command = ["vault", "kv", "get", "-field=password", "secret/shop/terraform"]
}
