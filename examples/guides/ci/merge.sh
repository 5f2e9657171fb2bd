terraform plan -input=false -out=plan
terraform apply -input=false plan
