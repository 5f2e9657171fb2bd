-- Definitions that a server prints otherwise after a restore, or that two versions print differently.
CREATE TABLE p (
  id int PRIMARY KEY,
  state varchar(10) DEFAULT 'new' CHECK (state IN ('new', 'old')),
  code char(2) CHECK (code NOT IN ('a', 'b')),
  n int DEFAULT -1 CHECK (n BETWEEN -1 AND 9 AND n <> 5),
  m numeric(6, 2) DEFAULT 1.50 CHECK (m NOT BETWEEN 2 AND 3 OR m IS NULL),
  tags varchar(5)[] DEFAULT ARRAY['a', 'b']::varchar[],
  at timestamptz DEFAULT CURRENT_TIMESTAMP(0) + interval '1 day',
  day date DEFAULT (now() AT TIME ZONE 'utc')::date,
  nothing varchar(3) DEFAULT NULL,
  bits bit(3) DEFAULT B'101',
  "json" json DEFAULT '{}'::json,
  doc jsonb CHECK (doc @? '$.a ? (@ > 1 && @ < 5)'),
  "system_user" text DEFAULT current_user,
  "merge_action" text GENERATED ALWAYS AS (CASE WHEN state IN ('new', 'x') THEN 'y' END) STORED,
  CHECK ((id, n) <> (1, 2) OR id IN (n, 3) OR n > 0)
);
CREATE TABLE q (id int, n int, extra text);
CREATE INDEX p_partial ON p ((state || 'x'), (n + 1)) WHERE state IN ('new', 'old') AND n BETWEEN 1 AND 2;
CREATE DOMAIN short AS varchar(5) NOT NULL CHECK (VALUE IN ('a', 'b'));
CREATE STATISTICS p_stats ON (n + 1), (state IN ('a', 'b')), id FROM p;
CREATE STATISTICS p_one ON (lower(state)) FROM p;
CREATE POLICY p_policy ON p USING (state IN ('new', 'old') AND EXISTS (SELECT 1 FROM q WHERE q.id = p.id));
CREATE FUNCTION pass() RETURNS trigger LANGUAGE plpgsql AS 'BEGIN RETURN NEW; END';
CREATE TRIGGER p_trigger BEFORE UPDATE ON p FOR EACH ROW WHEN (NEW.state IN ('a', 'b') AND OLD.n BETWEEN 1 AND 2) EXECUTE FUNCTION pass();

CREATE VIEW one_table AS SELECT id, state, "json", "system_user", n + 1 FROM p WHERE state IN ('new', 'old') ORDER BY n;
CREATE VIEW aliased AS SELECT x.id AS n, x.n AS id, x AS whole, (x.tags)[1] FROM p x ORDER BY x.n, 1;
CREATE VIEW grouped AS SELECT state, count(*) FILTER (WHERE n > 1), grouping(state) FROM p GROUP BY ROLLUP (state) HAVING max(n) > 0;
CREATE VIEW windowed AS SELECT DISTINCT ON (id) id, rank() OVER w, sum(n) OVER (ORDER BY id ROWS 1 PRECEDING) FROM p WINDOW w AS (PARTITION BY state) LIMIT 5;
CREATE VIEW united AS SELECT 'a' AS k, 1 AS v, NULL::int AS w UNION ALL SELECT 'b', -1, NULL UNION SELECT state, n, id FROM p;
CREATE VIEW nested AS SELECT s.id, (SELECT 'x'), ARRAY(SELECT n FROM q), EXISTS (SELECT 1, 'a' FROM q WHERE q.n = s.id) FROM (SELECT id FROM p) s;
CREATE VIEW with_query AS WITH RECURSIVE r(n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM r WHERE n < 5), m AS MATERIALIZED (SELECT id FROM p) SELECT n FROM r;
CREATE VIEW joined AS SELECT * FROM p JOIN q USING (id, n) FULL JOIN LATERAL (VALUES (1, 'a')) v(id, t) USING (id);
CREATE VIEW from_function AS SELECT g, ordinality FROM generate_series(1, 3) WITH ORDINALITY g;
CREATE VIEW from_values AS VALUES (1, 'a'), (2, NULL);
CREATE VIEW starred AS SELECT row_to_json(q), to_json(q.*)::jsonb AS b, ROW(q.*) IS NULL AS r, (q).extra, json_object('{a,b}') FROM q;
CREATE VIEW special AS SELECT extract(year FROM at) a, at AT TIME ZONE 'utc' b, substring(state FROM 1 FOR 2) c, trim(BOTH 'x' FROM state) d, position('a' IN state) e,
  overlay(state PLACING 'a' FROM 1) f, state SIMILAR TO 'a%' g, state LIKE 'a!%' ESCAPE '!' h, normalize(state) i, state IS NORMALIZED j, (at, at) OVERLAPS (at, at) k,
  current_schema l, localtimestamp m, state COLLATE "C" n, coalesce(state, 'x') o, nullif(n, 1) p, greatest(n, m) q, n IS DISTINCT FROM id r, collation for (state) s,
  CASE state WHEN 'a' THEN 1 ELSE 2.5 END t, doc['a'] u, 'a & (b | c)'::tsquery v, '1'::interval day w, 1e10 x, 'p'::regclass y, n = ANY ('{1,2}') z FROM p;
CREATE VIEW sampled AS SELECT id FROM ONLY p TABLESAMPLE system (1) FOR UPDATE SKIP LOCKED;
CREATE MATERIALIZED VIEW kept AS SELECT id, state FROM p WHERE state IN ('a', 'b') WITH NO DATA;
ALTER TABLE q ADD state text;

CREATE RULE writing AS ON INSERT TO one_table DO INSTEAD INSERT INTO p (id, state) VALUES (NEW.id, NEW.state) RETURNING id, state, "json", "system_user", n + 1;
CREATE RULE changing AS ON UPDATE TO q WHERE OLD.n BETWEEN 1 AND 2 AND NEW.n > 0 DO ALSO (UPDATE p SET n = NEW.n WHERE id = OLD.id; DELETE FROM p x WHERE x.n = 0);
CREATE FUNCTION reading(wanted int, given json) RETURNS SETOF int LANGUAGE sql BEGIN ATOMIC SELECT id FROM p WHERE n = wanted AND state IN ('a', 'b') AND given IS NULL; END;
CREATE FUNCTION returning_one(a varchar DEFAULT 'x', b int DEFAULT -1) RETURNS bool LANGUAGE sql RETURN a IN ('a', 'b') AND b BETWEEN 1 AND 2;
CREATE PROCEDURE storing(k int) LANGUAGE sql BEGIN ATOMIC
  INSERT INTO p (id) VALUES (k) ON CONFLICT (id) DO UPDATE SET n = excluded.n + p.n WHERE p.n > 0 RETURNING id;
  INSERT INTO q SELECT id, n, 'x' FROM p;
  UPDATE p SET (n, code) = (SELECT 1, 'a') WHERE id = k RETURNING n;
  DELETE FROM q WHERE id = k;
  SELECT 'done', 1;
END;

CREATE TABLE collated (v varchar(5) CHECK (v IN ('a' COLLATE "C", 'b')), dropped text) WITH (toast.autovacuum_enabled = false);
ALTER TABLE collated DROP dropped;
CREATE STATISTICS heir_stats ON wings, weight FROM birds;
CREATE VIEW serialized AS SELECT xmlserialize(content x AS text) FROM (SELECT NULL::xml AS x) s;
CREATE VIEW of_catalog AS SELECT attname, attndims, attstattarget FROM pg_attribute;
-- A restore numbers the names of these NOT NULL constraints in another order.
CREATE TABLE z (id int NOT NULL);
CREATE TABLE copy_of_z (LIKE z);
-- A restore gives this partition a DEFAULT NULL.
CREATE TABLE defaulted (id int, state varchar(10) DEFAULT 'new', cost numeric(8, 2) DEFAULT 0) PARTITION BY RANGE (id);
CREATE TABLE undefaulted (LIKE defaulted);
ALTER TABLE defaulted ATTACH PARTITION undefaulted DEFAULT;
CREATE MATERIALIZED VIEW kept_fresh AS SELECT 1 AS one;
ALTER MATERIALIZED VIEW kept_fresh OWNER TO keeper;
