provider "postgresql" {
  scheme           = "awspostgres" # Verifies the server against Amazon's roots.
  host             = "shop.abc123.eu-west-1.rds.amazonaws.com"
  database         = "shop"
  username         = "terraform"
  aws_rds_iam_auth = true
}
