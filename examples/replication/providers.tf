terraform {
  required_providers {
    postgresql = { source = "terraform.local/pgrepl/postgresql" }
  }
}

# Connection strings for two databases that hold the tables of ../schema.sql.
variable "publisher" {
  type      = string
  sensitive = true
}

variable "subscriber" {
  type      = string
  sensitive = true
}

provider "postgresql" {
  alias             = "publisher"
  connection_string = var.publisher
}

provider "postgresql" {
  alias             = "subscriber"
  connection_string = var.subscriber
}
