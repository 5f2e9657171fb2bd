-- Refuses the write, unless it is a subscription's, or the table's owner has asked to pass the fence.
BEGIN
  IF EXISTS (SELECT FROM pg_stat_get_subscription(NULL) WHERE pid = pg_backend_pid()) THEN
    RETURN NULL;
  END IF;
  IF current_setting('{{.Pass}}', true) = 'on' AND pg_has_role((SELECT relowner FROM pg_class WHERE oid = TG_RELID), 'USAGE') THEN
    RETURN NULL;
  END IF;
  RAISE read_only_sql_transaction USING MESSAGE = format('cannot write to %I.%I: %s', TG_TABLE_SCHEMA, TG_TABLE_NAME, {{.Reason}}),
    DETAIL = {{.Detail}}, HINT = {{.Hint}};
END
