-- Whether the policy's include and exclude choose a table. lineage holds the table and its partition ancestors.
BEGIN
  RETURN (
    SELECT bool_or(EXISTS (SELECT FROM unnest({{.Include}}) p(s, t) WHERE nspname LIKE s AND relname LIKE t))
      AND NOT bool_or(EXISTS (SELECT FROM unnest({{.Exclude}}) p(s, t) WHERE nspname LIKE s AND relname LIKE t))
    FROM pg_class c, LATERAL (SELECT nspname FROM pg_namespace WHERE oid = c.relnamespace OFFSET 0) n
    WHERE c.oid = ANY (lineage));
END
