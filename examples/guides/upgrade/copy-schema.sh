pg_dump --schema-only --no-publications --no-subscriptions --file schema.sql "$OLD"
psql -v ON_ERROR_STOP=1 --single-transaction --file schema.sql "$NEW"
