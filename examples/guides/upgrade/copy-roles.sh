pg_dumpall --roles-only --no-role-passwords --file all-roles.sql --dbname "$OLD"
# Leave out the roles that the new server has already, and make no superuser.
psql -XAt -o existing.txt "$NEW_ADMIN" \
  -c "SELECT word || quote_ident(rolname) FROM pg_roles, unnest(ARRAY['ROLE ', 'TO ']) word"
sed -E 's/ (NO)?SUPERUSER//; s/ GRANTED BY [^;]+//' all-roles.sql | grep -vwFf existing.txt > roles.sql
psql -X -v ON_ERROR_STOP=1 --single-transaction "$NEW_ADMIN" \
  -c "SET createrole_self_grant = 'inherit, set'" -f roles.sql
