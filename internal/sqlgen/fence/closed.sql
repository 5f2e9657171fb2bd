-- Refuses the write, unless the pause is over, a subscription makes it, or the table's owner has asked to pass the fence.
BEGIN
  -- A transaction that began before the deadline may not yet have seen that the deadline was taken away.
  IF extract(epoch FROM now()) * 1000 > {{.Until}} THEN
    RETURN NULL;
  END IF;
  IF EXISTS (SELECT FROM pg_stat_get_subscription(NULL) WHERE pid = pg_backend_pid()) THEN
    RETURN NULL;
  END IF;
  IF current_setting('{{.Pass}}', true) = 'on' AND pg_has_role((SELECT relowner FROM pg_class WHERE oid = TG_RELID), 'USAGE') THEN
    RETURN NULL;
  END IF;
  -- A session from before the database became read-only is ended, so that its client looks for the primary again.
  IF {{.ReadOnly}} AND EXISTS (SELECT FROM pg_settings WHERE name = 'default_transaction_read_only' AND reset_val = 'off'
      AND source IN ('default', 'configuration file', 'database')) THEN
    BEGIN
      PERFORM pg_terminate_backend(pg_backend_pid());
    EXCEPTION WHEN insufficient_privilege THEN
    END;
  END IF;
  RAISE read_only_sql_transaction USING MESSAGE = format('cannot write to %I.%I: %s', TG_TABLE_SCHEMA, TG_TABLE_NAME, {{.Reason}}),
    DETAIL = {{.Detail}}, HINT = {{.Hint}};
END
