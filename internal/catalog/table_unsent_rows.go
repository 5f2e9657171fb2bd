package catalog

// childrenColumn names a table's inheritance children, at any depth, that a publication could list.
const childrenColumn = `CASE WHEN c.relhassubclass AND c.relkind = 'r' THEN (
    WITH RECURSIVE child(oid) AS (
      SELECT inhrelid FROM pg_inherits WHERE inhparent = c.oid
      UNION SELECT unnest(ARRAY(SELECT inhrelid FROM pg_inherits WHERE inhparent = child.oid)) FROM child)
    SELECT json_agg((pg_identify_object_as_address('pg_class'::regclass, child.oid, 0)).object_names) FROM child
    WHERE (SELECT relkind = 'r' AND relpersistence = 'p' FROM pg_class WHERE oid = child.oid)) END`

// hiddenFromColumn names the replication roles that may read the table c, and from which its row security may hide rows. A
// role sees every row if one of its permissive policies and all of its restrictive ones are USING (true). That is read
// from the stored parse tree, because printing a policy waits for the table's lock.
const hiddenFromColumn = `CASE WHEN c.relrowsecurity THEN ARRAY(
    SELECT pg_get_userbyid(r) FROM unnest(ARRAY(
      SELECT oid FROM pg_roles WHERE rolcanlogin AND NOT rolsuper AND NOT rolbypassrls
        AND (rolreplication OR pg_has_role(oid, to_regrole('rds_replication'), 'MEMBER')))) r
    WHERE has_any_column_privilege(r, c.oid, 'SELECT') AND (c.relforcerowsecurity OR NOT pg_has_role(r, c.relowner, 'USAGE'))
      AND (SELECT bool_or(polpermissive AND ` + policyIsTrue + `) AND bool_and(polpermissive OR ` + policyIsTrue + `)
        FROM pg_policy WHERE polrelid = c.oid AND polcmd IN ('r', '*') AND polqual IS NOT NULL
          AND EXISTS (SELECT FROM unnest(polroles) target WHERE target = 0 OR pg_has_role(r, target, 'USAGE'))) IS NOT TRUE) END`

const policyIsTrue = `polqual::text ~ '^[{]CONST .*:constvalue 1 [[][ 0]* 1 '`
