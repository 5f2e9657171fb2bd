pg_dump --create --schema-only --no-publications --no-subscriptions --file schema.sql "$OLD"
psql -X -v ON_ERROR_STOP=1 --file schema.sql "$NEW_ADMIN"
