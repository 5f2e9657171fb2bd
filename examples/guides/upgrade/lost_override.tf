# Terraform merges a file whose name ends in _override.tf into the others.
provider "postgresql" {
  alias = "new"
  waive = ["publisher-unreachable"]
}

resource "postgresql_switchover" "upgrade" {
  # Without the reference, -target takes in nothing else.
  subscription = var.name
  waive        = ["primary-unreachable"]
}
