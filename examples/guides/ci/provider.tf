variable "fail_on" {
  type    = set(string)
  default = []
}

# Connects by PGHOST, PGDATABASE, PGUSER, PGPASSWORD and PGSSLMODE.
provider "postgresql" {
  fail_on = var.fail_on
}
