terraform apply -invoke=action.postgresql_retype_column.customer_id
