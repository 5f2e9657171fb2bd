pg_dump --format custom --schema-only --no-publications --no-subscriptions --file schema.dump "$OLD"
# A table's owner needs CREATE on its schema, so the database and the schemas go first, with their grants.
first=' (DATABASE|PROPERTIES|SCHEMA|EXTENSION) - | - (DATABASE|SCHEMA) '
pg_restore --create --list schema.dump | grep -E "$first" > first.list
pg_restore --create --list schema.dump | grep -vE "$first" > rest.list
pg_restore --create --use-list first.list --file first.sql schema.dump
pg_restore --use-list rest.list --file rest.sql schema.dump
psql -X -v ON_ERROR_STOP=1 --file first.sql --file rest.sql "$NEW_ADMIN"
