terraform plan -input=false -lock=false -var 'fail_on=["guard", "publication-sends-more"]'
