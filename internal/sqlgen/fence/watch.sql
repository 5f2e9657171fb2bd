-- Fences the tables that a statement has added to the replicated ones, with the rights of the role that ran it.
-- An error in this function only warns, so that it never fails that statement.
DECLARE
  joined oid[];
  subject regclass;
BEGIN
  IF TG_TAG = 'ALTER SUBSCRIPTION' THEN
    joined := ARRAY(SELECT srrelid FROM pg_event_trigger_ddl_commands() d JOIN pg_subscription s ON s.oid = d.objid JOIN pg_subscription_rel ON srsubid = s.oid
      WHERE s.subname = {{.Subscription}} AND s.subenabled);
  ELSE
    joined := ARRAY(
      WITH touched AS (SELECT c.*, d.command_tag, d.in_extension FROM pg_event_trigger_ddl_commands() d JOIN pg_class c ON c.oid = d.objid
        WHERE d.classid = 'pg_class'::regclass AND c.relkind IN ('r', 'p') AND c.relpersistence = 'p')
      SELECT oid FROM touched WHERE command_tag <> 'ALTER TABLE' AND NOT in_extension
        AND ({{.AllTables}} OR (SELECT nspname FROM pg_namespace WHERE oid = relnamespace) = ANY ({{.Schemas}}))
      UNION SELECT inhrelid FROM touched JOIN pg_inherits ON inhrelid = touched.oid JOIN pg_trigger ON tgrelid = inhparent
        WHERE relispartition AND tgname = '{{.Stem}}'
      UNION SELECT inhrelid FROM touched JOIN pg_inherits ON inhparent = touched.oid JOIN pg_trigger ON tgrelid = inhparent
        WHERE relkind = 'p' AND tgname = '{{.Stem}}');
  END IF;

  FOR subject IN
    WITH RECURSIVE family(oid) AS (
      SELECT j FROM unnest(joined) j WHERE NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = j AND tgname = '{{.Stem}}')
      UNION SELECT inhrelid FROM family JOIN pg_inherits ON inhparent = family.oid WHERE (SELECT relispartition FROM pg_class WHERE oid = inhrelid))
    SELECT c.oid FROM family JOIN pg_class c USING (oid)
    WHERE relkind IN ('r', 'p') AND NOT EXISTS (SELECT FROM pg_trigger WHERE tgrelid = c.oid AND tgname = '{{.Stem}}')
  LOOP
    EXECUTE format('{{.CreateTrigger}}', subject);
  END LOOP;
EXCEPTION WHEN OTHERS THEN
  RAISE WARNING 'the switchover could not fence a table of this statement: %', SQLERRM USING HINT = 'Run terraform apply.';
END
