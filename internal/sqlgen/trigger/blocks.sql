-- Whether a publication would fail updates or deletes of a table that had this key. lineage holds the table and its partition ancestors.
DECLARE
  major int := current_setting('server_version_num')::int / 10000;
BEGIN
  IF major < 15 THEN
    RETURN key IS NOT NULL AND key = '{}' AND EXISTS (SELECT FROM pg_publication WHERE (pubupdate OR pubdelete)
      AND (puballtables OR oid = ANY (ARRAY(SELECT prpubid FROM pg_publication_rel WHERE prrelid = ANY (lineage)))));
  END IF;
  RETURN EXISTS (
    SELECT FROM (
      SELECT publication, max(height) AS top FROM unnest(lineage) WITH ORDINALITY l(member, height), LATERAL (
        SELECT prpubid FROM pg_publication_rel WHERE prrelid = member
        UNION ALL SELECT pnpubid FROM pg_publication_namespace WHERE pnnspid = (SELECT relnamespace FROM pg_class WHERE oid = member)
        UNION ALL SELECT oid FROM pg_publication WHERE puballtables) taking(publication)
      GROUP BY publication) taken
    JOIN pg_publication p ON p.oid = publication AND (p.pubupdate OR p.pubdelete)
      AND NOT (p.puballtables AND p.oid = ANY (ARRAY(SELECT prpubid FROM pg_publication_rel WHERE prrelid = ANY (lineage)))) -- The table is in EXCEPT.
    LEFT JOIN LATERAL (SELECT prrelid, prattrs, prqual FROM pg_publication_rel
      WHERE prpubid = p.oid AND prrelid = lineage[CASE WHEN p.pubviaroot THEN top ELSE 1 END] OFFSET 0) r ON true
    WHERE key = '{}'
      OR r.prattrs IS NOT NULL AND (key IS NULL
        OR NOT key <@ ARRAY(SELECT attname FROM pg_attribute WHERE attrelid = r.prrelid AND attnum = ANY (r.prattrs)))
      OR r.prqual IS NOT NULL AND NOT key @> ARRAY(
        SELECT attname FROM pg_attribute WHERE attrelid = r.prrelid AND attnum > 0 AND strpos(r.prqual::text, ':varattno ' || attnum || ' ') > 0)
      OR major >= 18 AND r.prattrs IS NULL AND ARRAY(
        SELECT attgenerated::text FROM pg_attribute WHERE attrelid = lineage[1] AND NOT attisdropped AND (key IS NULL OR attname = ANY (key))
      ) && CASE to_jsonb(p) ->> 'pubgencols' WHEN 's' THEN ARRAY['v'] ELSE ARRAY['v', 's'] END);
END
