terraform state replace-provider cyrilgdn/postgresql terraform.local/pgrepl/postgresql
terraform init
terraform plan
