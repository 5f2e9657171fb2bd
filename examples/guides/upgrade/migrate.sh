for server in "$NEW" "$OLD"; do
  psql -c 'ALTER TABLE sales.orders ADD COLUMN note text' \
       -c 'CREATE TABLE sales.refunds (order_id bigint PRIMARY KEY)' \
       -v ON_ERROR_STOP=1 --single-transaction "$server"
done
terraform apply
