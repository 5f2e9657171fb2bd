# HCP Terraform fills this in.
variable "tfc_aws_dynamic_credentials" {
  type = object({
    default = object({ shared_config_file = string })
    aliases = map(object({ shared_config_file = string }))
  })
}

provider "postgresql" {
  scheme                  = "awspostgres"
  host                    = "shop.abc123.eu-west-1.rds.amazonaws.com"
  database                = "shop"
  username                = "terraform"
  aws_rds_iam_auth        = true
  aws_shared_config_files = [var.tfc_aws_dynamic_credentials.default.shared_config_file]
}
