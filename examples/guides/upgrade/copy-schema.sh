pg_dump --format custom --schema-only --no-publications --no-subscriptions --file schema.dump "$OLD"
# Leave out the indexes that the subscription builds after the copy. It copies no comment and no tablespace.
psql -XAt -v ON_ERROR_STOP=1 -o later.txt "$OLD" <<'SQL'
SELECT format(' %s %s %s ', entry, nspname, i.relname)
FROM pg_index JOIN pg_class i ON i.oid = indexrelid JOIN pg_class t ON t.oid = indrelid
  JOIN pg_namespace n ON n.oid = i.relnamespace, unnest(ARRAY['INDEX', 'INDEX ATTACH']) entry
WHERE NOT indisunique AND NOT indisexclusion AND t.relkind IN ('r', 'p') AND t.relpersistence = 'p'
  AND COALESCE(pg_partition_root(i.oid), i.oid) NOT IN (
    SELECT COALESCE(pg_partition_root(oid), oid) FROM pg_class
    WHERE reltablespace <> 0 OR obj_description(oid, 'pg_class') IS NOT NULL);
SQL
pg_restore --create --list schema.dump | grep -vFf later.txt > all.list
# A table's owner needs CREATE on its schema, so the database and the schemas go first, with their grants.
first=' (DATABASE|PROPERTIES|SCHEMA|EXTENSION) - | - (DATABASE|SCHEMA) '
grep -E "$first" all.list > first.list
grep -vE "$first" all.list > rest.list
pg_restore --create --use-list first.list --file first.sql schema.dump
pg_restore --use-list rest.list --file rest.sql schema.dump
psql -X -v ON_ERROR_STOP=1 --file first.sql --file rest.sql "$NEW_ADMIN"
