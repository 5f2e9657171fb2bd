terraform plan -input=false -lock=false -var 'fail_on=["guard", "publisher-unreachable", "publication-sends-more"]'
