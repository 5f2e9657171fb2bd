terraform destroy
psql -c 'ALTER ROLE app RESET default_transaction_read_only' "$NEW"
