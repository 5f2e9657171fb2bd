terraform {
  required_providers {
    postgresql = { source = "terraform.local/pgrepl/postgresql" }
  }
}

variable "host" { type = string }
variable "ca_certificate" { type = string }

# The port, user and password come from PGPORT, PGUSER and PGPASSWORD.
provider "postgresql" {
  host        = var.host
  database    = "shop"
  sslmode     = "verify-full"
  sslrootcert = var.ca_certificate

  min_pg_version  = 15
  managed_schemas = ["sales"]
}
