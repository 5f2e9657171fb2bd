psql -XAt -v ON_ERROR_STOP=1 --output sequences.sql "$OLD" <<'SQL'
SELECT format('SELECT setval(%L, %s);', format('%I.%I', schemaname, sequencename), last_value)
  FROM pg_sequences
 WHERE last_value IS NOT NULL;
SQL
psql -v ON_ERROR_STOP=1 --file sequences.sql "$NEW"
