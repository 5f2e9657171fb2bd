-- Applies the policy to the tables that a statement has created or altered.
-- An error in this function only warns, so that it never fails that statement.
DECLARE
  setter text := COALESCE(current_setting('{{.SetBy}}', true), '');
  touched oid[];
  subject oid;
BEGIN
  IF setter = '{{.Setter}}' OR (TG_EVENT = 'sql_drop' AND TG_TAG = 'ALTER TABLE') THEN
    RETURN;
  END IF;

  IF TG_EVENT = 'sql_drop' THEN
    FOR subject IN SELECT objid FROM pg_event_trigger_dropped_objects() WHERE object_type = 'table' AND NOT is_temporary LOOP
      DELETE FROM {{.Stem}} WHERE relation = subject;
    END LOOP;
    touched := ARRAY(SELECT objid FROM pg_event_trigger_dropped_objects() WHERE object_type = 'table column' AND NOT is_temporary);
    -- The server does not say whose index was dropped, but the session still holds that table's lock.
    IF TG_TAG <> 'DROP TABLE' AND EXISTS (SELECT FROM pg_event_trigger_dropped_objects() WHERE object_type = 'index' AND NOT is_temporary) THEN
      touched := touched || ARRAY(SELECT DISTINCT l.relation FROM pg_locks l WHERE l.pid = pg_backend_pid() AND NOT l.fastpath
        AND (SELECT relreplident = 'i' FROM pg_class WHERE oid = l.relation));
    END IF;
  ELSIF TG_TAG = 'ALTER EXTENSION' THEN
    touched := ARRAY(SELECT d.objid FROM pg_event_trigger_ddl_commands() c JOIN pg_depend d ON d.refclassid = c.classid AND d.refobjid = c.objid
      WHERE c.object_type = 'extension' AND d.classid = 'pg_class'::regclass);
  ELSE
    touched := ARRAY(SELECT DISTINCT COALESCE((SELECT indrelid FROM pg_index WHERE indexrelid = objid), objid) FROM pg_event_trigger_ddl_commands()
      WHERE (object_type IN ('table', 'table column') OR command_tag = 'ALTER INDEX') AND schema_name <> 'pg_temp');
  END IF;

  FOREACH subject IN ARRAY touched LOOP
    IF TG_TAG = 'ALTER TABLE' THEN
      DELETE FROM {{.Stem}} m WHERE relation = subject AND CASE
        WHEN setter IN ('{{.ByResource}}', '{{.ByNobody}}') OR identity <> (SELECT relreplident FROM pg_class WHERE oid = subject) THEN true
        WHEN identity = 'f' THEN {{.Stem}}_asks_full(subject) END;
    END IF;
    IF setter = '{{.ByResource}}' THEN
      INSERT INTO {{.Stem}} SELECT oid, relreplident FROM pg_class WHERE oid = subject AND relreplident IN ('d', 'n') ON CONFLICT DO NOTHING;
    ELSE
      PERFORM {{.Stem}}_settle(subject, false);
    END IF;
  END LOOP;
EXCEPTION WHEN OTHERS THEN
  RAISE WARNING 'the replica identity policy could not follow this statement: %', SQLERRM USING HINT = 'Run terraform plan.';
END
