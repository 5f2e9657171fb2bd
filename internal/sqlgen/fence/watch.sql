-- Fences the tables that a statement has added to the replicated ones, with the rights of the role that ran it.
-- An error in this function only warns, so that it never fails that statement.
DECLARE
  gate oid;
  joined oid[];
  subject regclass;
  trigger_name name;
  replaced name;
BEGIN
  -- The statements that put a trigger on, here or in an apply, would set this function off again.
  IF current_setting('{{.Fencing}}', true) = 'on' THEN
    RETURN;
  END IF;
  PERFORM set_config('{{.Fencing}}', 'on', true);
  gate := (SELECT p.oid FROM pg_proc p JOIN pg_namespace n ON n.oid = pronamespace WHERE nspname = '{{.Schema}}' AND proname = '{{.Stem}}' AND pronargs = 0);

  IF TG_TAG = 'CREATE TRIGGER' THEN
    -- A dump of the other side brings that side's trigger, which takes the place of the table's own.
    FOR subject, trigger_name IN
      SELECT tgrelid, tgname FROM pg_event_trigger_ddl_commands() d JOIN pg_trigger t ON t.oid = d.objid
      WHERE d.classid = 'pg_trigger'::regclass AND tgfoid = gate AND {{.CoversEveryWrite}}
    LOOP
      EXECUTE format('{{.EnableTrigger}}', trigger_name, subject);
      FOR replaced IN SELECT tgname FROM pg_trigger WHERE tgrelid = subject AND tgfoid = gate AND tgname <> trigger_name LOOP
        BEGIN
          EXECUTE format('LOCK TABLE ONLY %s NOWAIT', subject);
          EXECUTE format('DROP TRIGGER %I ON %s', replaced, subject);
        EXCEPTION WHEN lock_not_available THEN
          -- A second trigger does no harm, whereas waiting would hold up the table's readers.
        END;
      END LOOP;
    END LOOP;
  ELSIF TG_TAG = 'ALTER SUBSCRIPTION' THEN
    joined := ARRAY(SELECT srrelid FROM pg_event_trigger_ddl_commands() d JOIN pg_subscription s ON s.oid = d.objid JOIN pg_subscription_rel ON srsubid = s.oid
      WHERE s.subname = {{.Subscription}} AND s.subenabled);
  ELSE
    joined := ARRAY(
      WITH touched AS (SELECT c.*, d.command_tag, d.in_extension FROM pg_event_trigger_ddl_commands() d JOIN pg_class c ON c.oid = d.objid
        WHERE d.classid = 'pg_class'::regclass AND c.relkind IN ('r', 'p') AND c.relpersistence = 'p')
      SELECT oid FROM touched WHERE command_tag <> 'ALTER TABLE' AND NOT in_extension
        AND ({{.AllTables}} OR (SELECT nspname FROM pg_namespace WHERE oid = relnamespace) = ANY ({{.Schemas}}))
      UNION SELECT inhrelid FROM touched JOIN pg_inherits ON inhrelid = touched.oid JOIN pg_trigger ON tgrelid = inhparent
        WHERE relispartition AND tgfoid = gate
      UNION SELECT inhrelid FROM touched JOIN pg_inherits ON inhparent = touched.oid JOIN pg_trigger ON tgrelid = inhparent
        WHERE relkind = 'p' AND tgfoid = gate);
  END IF;

  FOR subject IN
    WITH RECURSIVE family(oid) AS (
      SELECT j FROM unnest(joined) j WHERE NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = j AND tgfoid = gate)
      UNION SELECT inhrelid FROM family JOIN pg_inherits ON inhparent = family.oid WHERE (SELECT relispartition FROM pg_class WHERE oid = inhrelid))
    SELECT c.oid FROM family JOIN pg_class c USING (oid)
    WHERE relkind IN ('r', 'p') AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgfoid = gate)
  LOOP
    -- The name is random, so that it is not the one which a dump of the other side goes on to create.
    trigger_name := '{{.Stem}}_' || left(gen_random_uuid()::text, 8);
    EXECUTE format('{{.CreateTrigger}}', trigger_name, subject);
    EXECUTE format('{{.EnableTrigger}}', trigger_name, subject);
  END LOOP;
  PERFORM set_config('{{.Fencing}}', 'off', true);
EXCEPTION WHEN OTHERS THEN
  RAISE WARNING 'the switchover could not fence a table of this statement: %', SQLERRM USING HINT = 'Run terraform apply.';
END
