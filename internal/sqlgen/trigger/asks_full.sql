-- Whether the user's own statement sets FULL on a table that has it already. That leaves no trace in the catalog, so
-- the statement's text has to tell. A script that is sent as one query is searched only once.
DECLARE
  sets_full text := 'replica[[:space:]]+identity[[:space:]]+full';
  query_stamp text := extract(epoch FROM statement_timestamp()) || ';';
  statements text := current_setting('pgrepl.full_statements', true);
  names_table text := (SELECT '(^|[^[:alnum:]_])' || regexp_replace(split_part(relname, ';', -1), '[^a-zA-Z0-9_]', '.{1,2}', 'g') || '[^[:alnum:]_]'
    FROM pg_class WHERE oid = subject);
  callers text;
BEGIN
  IF statements IS NULL OR NOT starts_with(statements, query_stamp) THEN
    statements := set_config('pgrepl.full_statements',
      query_stamp || array_to_string(ARRAY(SELECT s FROM string_to_table(current_query(), ';') s WHERE s ~* sets_full), ';'), true);
  END IF;
  GET DIAGNOSTICS callers = PG_CONTEXT;
  RETURN EXISTS (SELECT FROM string_to_table(statements || ';' || callers, ';') s WHERE CASE WHEN s ~* sets_full THEN s ~* names_table END);
END
