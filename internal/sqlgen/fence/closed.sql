-- Refuses the write, unless the table's owner has asked to pass the fence.
BEGIN
  IF current_setting('{{.Pass}}', true) = 'on' AND pg_has_role((SELECT relowner FROM pg_class WHERE oid = TG_RELID), 'USAGE') THEN
    RETURN NULL;
  END IF;
  RAISE read_only_sql_transaction USING MESSAGE = format('cannot write to %I.%I: %s', TG_TABLE_SCHEMA, TG_TABLE_NAME, {{.Reason}}),
    DETAIL = {{.Detail}}, HINT = {{.Hint}};
END
