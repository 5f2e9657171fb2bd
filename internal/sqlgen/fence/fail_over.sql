BEGIN READ WRITE;
DO $$
DECLARE
  fence record;
  incoming name;
BEGIN
  SET LOCAL search_path TO pg_catalog, pg_temp;
  SELECT proname, substr(split_part(prosrc, chr(10), 1), 4)::jsonb AS note INTO STRICT fence FROM pg_proc
    WHERE pronamespace = 'pgrepl'::regnamespace AND proname ~ '^{{.Stem}}$';
  FOR incoming IN SELECT subname FROM pg_subscription JOIN pg_database d ON d.oid = subdbid WHERE datname = current_database()
    AND subname = CASE fence.note ->> 'side' WHEN 'subscriber' THEN fence.note ->> 'subscription' ELSE fence.proname || '_reverse' END
  LOOP
    EXECUTE format('ALTER SUBSCRIPTION %I DISABLE', incoming);
  END LOOP;
END $$;
COMMIT;

BEGIN READ WRITE;
DO $$
DECLARE
  fence record;
  used record;
  now_ms int8 := extract(epoch FROM clock_timestamp()) * 1000;
BEGIN
  SET LOCAL search_path TO pg_catalog, pg_temp;
  SET LOCAL row_security TO off;
  SELECT oid, proname, substr(split_part(prosrc, chr(10), 1), 4)::jsonb AS note INTO STRICT fence FROM pg_proc
    WHERE pronamespace = 'pgrepl'::regnamespace AND proname ~ '^{{.Stem}}$';
  -- End the disabled subscription's workers, which may be waiting for the lost server.
  BEGIN
    PERFORM pg_terminate_backend(w.pid) FROM pg_stat_get_subscription(NULL) w JOIN pg_subscription s ON s.oid = w.subid WHERE NOT s.subenabled;
  EXCEPTION WHEN insufficient_privilege THEN NULL;
  END;
  WHILE EXISTS (SELECT FROM pg_stat_get_subscription(NULL) w JOIN pg_subscription s ON s.oid = w.subid WHERE NOT s.subenabled) LOOP
    PERFORM pg_sleep(0.1);
  END LOOP;
  -- Move each sequence past the values in its columns.
  FOR used IN
    SELECT seqrelid::regclass AS seq, attrelid::regclass AS rel, attname, seqincrement > 0 AS ascends, seqmin, seqmax
    FROM (SELECT objid, refobjid, refobjsubid FROM pg_depend WHERE classid = 'pg_class'::regclass AND deptype IN ('a', 'i')
      UNION SELECT refobjid, adrelid, adnum FROM pg_depend JOIN pg_attrdef d ON d.oid = objid
        WHERE classid = 'pg_attrdef'::regclass AND adbin::text NOT LIKE '%{OPEXPR%') uses(seqrelid, attrelid, attnum)
    JOIN pg_sequence USING (seqrelid) JOIN pg_attribute USING (attrelid, attnum) JOIN pg_type t ON t.oid = atttypid
    WHERE NOT seqcycle AND attrelid IN (SELECT tgrelid FROM pg_trigger WHERE tgfoid = fence.oid)
      AND COALESCE(NULLIF(typbasetype, 0), t.oid)::regtype = ANY ('{int2,int4,int8,numeric}'::regtype[])
  LOOP
    EXECUTE format('SELECT setval(%L, furthest) FROM (SELECT %s(%I)::int8 FROM %s WHERE %3$I BETWEEN %5$s AND %6$s) f(furthest), %1$s WHERE furthest %7$s last_value',
      used.seq, CASE WHEN used.ascends THEN 'max' ELSE 'min' END, used.attname, used.rel, used.seqmin, used.seqmax, CASE WHEN used.ascends THEN '>=' ELSE '<=' END);
  END LOOP;
  -- Open the fence, and record the failover.
  IF fence.note ? 'read_only' THEN
    EXECUTE format('ALTER DATABASE %I RESET default_transaction_read_only', current_database());
  END IF;
  EXECUTE format('CREATE OR REPLACE FUNCTION pgrepl.%I() RETURNS trigger LANGUAGE plpgsql SET search_path = pg_catalog, pg_temp AS %L', fence.proname,
    concat_ws(chr(10), '-- ' || (fence.note - '{preparing,read_only,until,last_pause}'::text[]
      || jsonb_build_object('gate', 'open', 'was_primary', true, 'failed_over', now_ms, 'revision', now_ms::text))::text,
      'BEGIN RETURN NULL; END', '-- pgrepl version {{.Version}}'));
END $$;
COMMIT;
