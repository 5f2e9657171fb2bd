terraform {
  required_providers {
    postgresql = { source = "app.terraform.io/my-organization/postgresql" }
  }
}

variable "ca_certificate" {
  description = "The PEM text of the server's certificate authority."
  type        = string
}

# Set PGHOST, PGDATABASE, PGUSER and a sensitive PGPASSWORD as environment variables of the workspace.
provider "postgresql" {
  sslmode     = "verify-full"
  sslrootcert = var.ca_certificate
}
