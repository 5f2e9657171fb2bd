-- One change to every_kind.sql on each line. {a|b} is a random choice, and a change that fails is skipped.
CREATE SCHEMA {more|"More"} AUTHORIZATION {app|keeper}
ALTER SCHEMA {shop|public} OWNER TO {app|keeper}
{GRANT CREATE ON SCHEMA shop TO app|REVOKE USAGE ON SCHEMA public FROM PUBLIC|REVOKE USAGE ON SCHEMA shop FROM app}
COMMENT ON {SCHEMA shop|SCHEMA public|EXTENSION citext|COLLATION plain|TYPE mood|DOMAIN amount|LANGUAGE plcopy|ACCESS METHOD pile} IS {NULL|'a'|'it''s b'}
COMMENT ON {TABLE customers|COLUMN customers.age|COLUMN adults.name|COLUMN spot.x|VIEW buyers|MATERIALIZED VIEW ranking|INDEX by_name|INDEX one_email} IS {NULL|'a'|E'b\n  c'}
COMMENT ON {FUNCTION twice|PROCEDURE tidy|AGGREGATE total(int)|OPERATOR ~= (int, int)|CAST (spot AS int)|CONVERSION latin|SEQUENCE customers_id_seq|STATISTICS together} IS {NULL|'a'}
COMMENT ON {TRIGGER later ON customers|RULE telling ON customers|POLICY own ON shop.orders|CONSTRAINT grown ON customers|CONSTRAINT positive ON DOMAIN amount} IS {NULL|'a'}
COMMENT ON {SERVER far|FOREIGN DATA WRAPPER bare|FOREIGN TABLE remote|EVENT TRIGGER watching|OPERATOR CLASS numbers4 USING btree|OPERATOR FAMILY numbers USING btree} IS {NULL|'a'}
COMMENT ON {TEXT SEARCH PARSER splitter|TEXT SEARCH TEMPLATE lowering|TEXT SEARCH DICTIONARY lowered|TEXT SEARCH CONFIGURATION finding|TRANSFORM FOR int LANGUAGE plcopy} IS {NULL|'a'}
COMMENT ON TYPE customers IS 'pg_dump leaves out the comment on a row type'
{CREATE EXTENSION hstore|CREATE EXTENSION pg_trgm SCHEMA shop|DROP EXTENSION postgres_fdw CASCADE|ALTER EXTENSION postgres_fdw SET SCHEMA shop}
{GRANT EXECUTE ON FUNCTION citext_hash(citext) TO PUBLIC|REVOKE EXECUTE ON FUNCTION citext_cmp FROM PUBLIC|GRANT USAGE ON FOREIGN DATA WRAPPER postgres_fdw TO app}
{REVOKE SELECT ON pg_catalog.pg_am FROM PUBLIC|GRANT SELECT (rolname) ON pg_catalog.pg_authid TO app|REVOKE USAGE ON LANGUAGE plpgsql FROM PUBLIC|GRANT EXECUTE ON FUNCTION pg_reload_conf TO keeper}
{CREATE COLLATION other FROM "POSIX"|ALTER COLLATION plain OWNER TO app|ALTER COLLATION plain RENAME TO plainer}
ALTER TYPE mood {ADD VALUE 'wild'|ADD VALUE 'low' BEFORE 'glad'|RENAME VALUE 'sad' TO 'blue'|OWNER TO app|RENAME TO temper|SET SCHEMA shop}
ALTER TYPE {span|word|spot} OWNER TO {app|keeper}
{CREATE TYPE pair AS (a int, b text)|DROP TYPE pair|ALTER TYPE pair ADD ATTRIBUTE c date|ALTER TYPE pair DROP ATTRIBUTE a}
{CREATE TYPE days AS RANGE (SUBTYPE = date, MULTIRANGE_TYPE_NAME = many_days)|DROP TYPE days|CREATE TYPE nothing AS ENUM ()|CREATE TYPE shell}
ALTER DOMAIN amount {SET DEFAULT 1|DROP DEFAULT|DROP NOT NULL|SET NOT NULL|DROP CONSTRAINT positive|ADD CONSTRAINT small CHECK (VALUE < 99) NOT VALID|RENAME CONSTRAINT positive TO good}
{GRANT USAGE ON TYPE mood TO app|REVOKE USAGE ON DOMAIN amount FROM PUBLIC}
CREATE OR REPLACE FUNCTION twice(n int DEFAULT {1|2}) RETURNS int LANGUAGE sql IMMUTABLE RETURN n {* 2|+ n}
CREATE OR REPLACE FUNCTION plus(int, int) RETURNS int LANGUAGE sql IMMUTABLE AS {'SELECT $1 + $2'|'SELECT $2 + $1'|E'SELECT\n  $1 + $2'}
ALTER FUNCTION {stamp|plus|oldest} {SECURITY INVOKER|SECURITY DEFINER|STRICT|COST 5|PARALLEL SAFE|LEAKPROOF|RESET ALL|SET work_mem = '1MB'|OWNER TO app}
{DROP FUNCTION stamp CASCADE|DROP FUNCTION oldest|DROP PROCEDURE tidy|DROP FUNCTION plus CASCADE|ALTER FUNCTION close_to RENAME TO near}
CREATE {FUNCTION extra(n int) RETURNS int|FUNCTION twice(n bigint) RETURNS int|PROCEDURE extra(n int)} LANGUAGE sql AS 'SELECT count(*)::int FROM public.customers'
DROP FUNCTION keys; CREATE FUNCTION keys(json, VARIADIC {a|b} text[]) RETURNS {int|bigint} LANGUAGE sql AS 'SELECT 1'
GRANT EXECUTE ON {FUNCTION stamp|PROCEDURE tidy|FUNCTION total} TO {app|keeper}
CREATE OR REPLACE AGGREGATE total(int) (SFUNC = plus, STYPE = int{|, INITCOND = '1'|, COMBINEFUNC = plus|, MSFUNC = plus, MINVFUNC = plus, MSTYPE = int})
{DROP AGGREGATE how_many(*)|DROP AGGREGATE middle(float8 ORDER BY anyelement)|ALTER AGGREGATE total(int) OWNER TO app}
{ALTER OPERATOR ~= (int, int) SET (RESTRICT = NONE, JOIN = eqjoinsel)|DROP OPERATOR !! (NONE, int)|CREATE OPERATOR +++ (FUNCTION = plus, LEFTARG = int, RIGHTARG = int)}
ALTER OPERATOR FAMILY numbers USING btree {DROP OPERATOR 1 (int, bigint)|ADD OPERATOR 5 > (int, bigint)|DROP FUNCTION 1 (int, bigint)|OWNER TO app}
{DROP OPERATOR CLASS numbers4 USING btree CASCADE|DROP OPERATOR FAMILY numbers USING btree CASCADE|CREATE OPERATOR CLASS hashing FOR TYPE int USING hash AS OPERATOR 1 =, FUNCTION 1 hashint4(int)}
DROP CAST IF EXISTS (spot AS int){|; CREATE CAST (spot AS int) WITH FUNCTION spot_x(spot) AS IMPLICIT|; CREATE CAST (spot AS int) WITH INOUT}
DROP CONVERSION IF EXISTS latin{|; CREATE DEFAULT CONVERSION latin FOR 'LATIN1' TO 'UTF8' FROM iso8859_1_to_utf8}
{DROP TRANSFORM FOR int LANGUAGE plcopy|DROP LANGUAGE plcopy CASCADE|REVOKE USAGE ON LANGUAGE plcopy FROM PUBLIC|CREATE ACCESS METHOD tree TYPE INDEX HANDLER bthandler}
ALTER TEXT SEARCH CONFIGURATION finding {DROP MAPPING FOR word|ADD MAPPING FOR email WITH simple|ALTER MAPPING FOR asciiword WITH english_stem|OWNER TO app}
{ALTER TEXT SEARCH DICTIONARY lowered (ACCEPT = false)|DROP TEXT SEARCH TEMPLATE lowering CASCADE|DROP TEXT SEARCH PARSER splitter CASCADE}
{ALTER EVENT TRIGGER watching DISABLE|ALTER EVENT TRIGGER watching ENABLE ALWAYS|DROP EVENT TRIGGER watching|CREATE EVENT TRIGGER switchover_lookalike ON sql_drop EXECUTE FUNCTION on_ddl()}
ALTER FOREIGN DATA WRAPPER bare {OPTIONS (SET debug 'off')|OPTIONS (DROP debug)|OPTIONS (ADD verbose 'on')|VALIDATOR postgresql_fdw_validator}
ALTER SERVER far {VERSION '2'|OPTIONS (ADD port '1')|OPTIONS (SET dbname 'near')|OWNER TO app}
{DROP USER MAPPING FOR app SERVER far|CREATE USER MAPPING FOR PUBLIC SERVER far|ALTER USER MAPPING FOR app SERVER far OPTIONS (SET user 'others')|DROP SERVER far CASCADE}
ALTER FOREIGN TABLE remote {OPTIONS (SET table_name 'here')|ALTER id OPTIONS (DROP column_name)|ADD more int|ALTER note TYPE varchar(9)|DROP note|ALTER note SET DEFAULT 'x'}
ALTER SEQUENCE {tickets|shop.orders_id_seq|customers_id_seq} {INCREMENT 2|MAXVALUE 5000|CACHE 10|NO CYCLE|START 20|RESTART}
{ALTER SEQUENCE tickets AS bigint|ALTER SEQUENCE tickets OWNER TO app|ALTER SEQUENCE shop.orders_id_seq OWNED BY NONE|DROP SEQUENCE tickets CASCADE|CREATE SEQUENCE loose|ALTER SEQUENCE customers_id_seq RENAME TO customer_numbers}
ALTER TABLE {customers ALTER id SET GENERATED BY DEFAULT|customers ALTER id DROP IDENTITY|"Odd ""name""".more ALTER id ADD GENERATED ALWAYS AS IDENTITY|events_old ALTER size SET NOT NULL}
CREATE {|UNLOGGED} TABLE "Odd ""name""".more (id int NOT NULL{|, n serial UNIQUE|, c int REFERENCES customers|, m mood CHECK (m <> 'glad')})
DROP TABLE {remarks|scratch|birds|spots|shop.orders CASCADE|customers CASCADE|events CASCADE|animals CASCADE|"Odd ""name""".more}
ALTER TABLE {remarks|scratch|shop.orders} {RENAME TO renamed|SET SCHEMA "Odd ""name"""}
ALTER TABLE {customers|shop.orders|events|animals|scratch} ADD {extra int|extra text NOT NULL DEFAULT 'x'|extra mood[]|other serial}
ALTER TABLE customers ADD tripled int GENERATED ALWAYS AS (id * 3) STORED
ALTER TABLE {customers DROP notes|customers DROP age CASCADE|customers DROP doubled|shop.orders DROP label CASCADE|shop.orders DROP place|events DROP note|animals DROP weight|birds DROP wings}
ALTER TABLE {customers RENAME notes TO remarks|shop.orders RENAME quantity TO number|events RENAME size TO bulk}
ALTER TABLE customers DROP notes, ADD notes text
ALTER TABLE {customers ALTER notes TYPE varchar(50)|customers ALTER notes TYPE text COLLATE "C"|events ALTER size TYPE bigint|remarks ALTER event TYPE smallint|animals ALTER weight TYPE numeric(5, 1)|shop.orders ALTER price TYPE numeric}
ALTER TABLE {customers ALTER age|customers ALTER email|events ALTER note|animals ALTER legs|shop.orders ALTER ticket} {SET|DROP} NOT NULL
ALTER TABLE {customers ALTER age|shop.orders ALTER ticket|events ALTER size|ONLY events_old ALTER size|adults ALTER age} {SET DEFAULT 1|SET DEFAULT twice(2)|DROP DEFAULT}
ALTER TABLE customers ALTER doubled DROP EXPRESSION
ALTER TABLE {customers ALTER notes|customers ALTER name|events ALTER note|ranking ALTER name} {SET STORAGE MAIN|SET STORAGE EXTENDED|SET COMPRESSION default|SET STATISTICS 7|SET STATISTICS -1|SET (n_distinct = 5)}
ALTER TABLE {customers|shop.orders|events_old|ranking} {SET (fillfactor = 50)|RESET (fillfactor)|SET (toast.autovacuum_enabled = false)}
ALTER TABLE {scratch SET LOGGED|remarks SET UNLOGGED|spots NOT OF|birds NO INHERIT animals}
ALTER TABLE {customers|shop.orders|events|events_old|adults|ranking|remote} OWNER TO {app|keeper|postgres}
ALTER TABLE {customers|shop.orders|events} {ENABLE|DISABLE|FORCE|NO FORCE} ROW LEVEL SECURITY
ALTER TABLE {customers|shop.orders} REPLICA IDENTITY {FULL|NOTHING|DEFAULT|USING INDEX customers_pkey|USING INDEX by_ticket}
ALTER TABLE {customers SET WITHOUT CLUSTER|customers CLUSTER ON customers_pkey|shop.orders CLUSTER ON by_ticket}
ALTER TABLE {customers|events|animals} ADD CONSTRAINT added CHECK ({true|1 < 2}) {|NOT VALID}
ALTER TABLE {customers ADD UNIQUE (age)|events ADD UNIQUE (size, id, day)|remarks ADD PRIMARY KEY (event)|animals ADD FOREIGN KEY (legs) REFERENCES customers NOT VALID}
ALTER TABLE {customers DROP CONSTRAINT one_email|customers DROP CONSTRAINT customers_pkey CASCADE|shop.orders DROP CONSTRAINT apart|shop.orders DROP CONSTRAINT orders_customer_fkey}
ALTER TABLE {events DROP CONSTRAINT sized|events DROP CONSTRAINT events_pkey CASCADE|events DROP CONSTRAINT events_customer_fkey|animals DROP CONSTRAINT animals_legs_check}
ALTER TABLE {customers VALIDATE CONSTRAINT grown|shop.orders ALTER CONSTRAINT orders_customer_fkey INITIALLY DEFERRED|customers RENAME CONSTRAINT one_email TO only_email|events RENAME CONSTRAINT sized TO big}
CREATE {|UNIQUE} INDEX added ON {customers (age)|customers (twice(age))|events (id, day)|ranking (bought)|shop.orders USING hash (quantity)}
DROP INDEX {by_name|shop.by_ticket|by_note|by_buyer}
ALTER INDEX {by_name|one_email|shop.by_ticket|events_old_note_idx|events_old_pkey} {SET (fillfactor = 60)|RESET (fillfactor)|RENAME TO called|ALTER 1 SET STATISTICS 30}
CREATE TABLE events_{late|later} PARTITION OF events {DEFAULT|FOR VALUES FROM ('2030-01-01') TO ('2040-01-01')}
{DROP TABLE events_new_0 CASCADE|ALTER TABLE events DETACH PARTITION events_old|ALTER TABLE events DETACH PARTITION events_new}
ALTER TABLE events DETACH PARTITION events_old; ALTER TABLE events ATTACH PARTITION events_old FOR VALUES FROM ('{2000|2010}-01-01') TO ('2020-01-01')
CREATE TABLE fish (fins int) INHERITS (animals)
{DROP STATISTICS together|ALTER STATISTICS together SET STATISTICS 9|ALTER STATISTICS together OWNER TO app|CREATE STATISTICS apart ON (age + 1), id FROM customers}
{DROP POLICY own ON shop.orders|CREATE POLICY few ON customers AS RESTRICTIVE FOR SELECT USING (age > 1)|ALTER POLICY own ON shop.orders TO PUBLIC|ALTER POLICY own ON shop.orders USING (true)}
ALTER TABLE {shop.orders|events_old} {DISABLE|ENABLE|ENABLE ALWAYS|ENABLE REPLICA} TRIGGER stamping
{DROP TRIGGER stamping ON events|DROP TRIGGER later ON customers|CREATE TRIGGER switchover_lookalike INSTEAD OF DELETE ON adults FOR EACH ROW EXECUTE FUNCTION stamp()}
CREATE OR REPLACE TRIGGER stamping {BEFORE|AFTER} INSERT ON {shop.orders|events|animals} FOR EACH ROW EXECUTE FUNCTION stamp({|'b'})
{ALTER TABLE customers DISABLE RULE telling|DROP RULE telling ON customers|CREATE OR REPLACE RULE telling AS ON DELETE TO customers DO INSTEAD NOTHING}
CREATE OR REPLACE VIEW adults AS SELECT id, name, age{|, email} FROM customers WHERE age >= {18|21}
ALTER VIEW adults {SET (check_option = local)|RESET (security_barrier)|RENAME name TO called|RENAME TO grown_ups}
{DROP VIEW adults CASCADE|DROP MATERIALIZED VIEW ranking|CREATE VIEW names AS SELECT name FROM buyers|DROP TABLE remarks; CREATE VIEW remarks AS SELECT 1 AS event}
DROP MATERIALIZED VIEW ranking; CREATE MATERIALIZED VIEW ranking AS SELECT name, bought{| + 1 AS bought} FROM buyers WITH NO DATA
GRANT {SELECT|UPDATE|ALL|TRUNCATE, TRIGGER|SELECT (name)|UPDATE (age)} ON {customers|adults} TO {app|keeper|PUBLIC|"Odd ""one"", =/"}
GRANT {SELECT|DELETE} ON {events|remote|shop.orders} TO app WITH GRANT OPTION
REVOKE {SELECT|ALL|UPDATE (age)|GRANT OPTION FOR INSERT|GRANT OPTION FOR SELECT} ON customers FROM {app|postgres} CASCADE
{GRANT USAGE, UPDATE ON tickets TO app|REVOKE ALL ON customers_id_seq FROM app|REVOKE USAGE ON FOREIGN SERVER far FROM app}
GRANT SELECT ON remarks TO stranger; REVOKE SELECT ON remarks FROM stranger
ALTER DEFAULT PRIVILEGES {|FOR ROLE keeper|IN SCHEMA shop} {GRANT INSERT ON TABLES TO app|GRANT USAGE ON SEQUENCES TO keeper|REVOKE ALL ON FUNCTIONS FROM PUBLIC|REVOKE SELECT ON TABLES FROM app}
{ANALYZE customers|CREATE TEMP TABLE passing (id serial PRIMARY KEY)|CREATE PUBLICATION feed|SELECT nextval('tickets')}
ALTER {FUNCTION twice|INDEX by_name|MATERIALIZED VIEW ranking|TRIGGER stamping ON shop.orders} DEPENDS ON EXTENSION {citext|postgres_fdw}
GRANT SELECT ({ctid|xmin}) ON {animals|pg_catalog.pg_am} TO app
{ALTER DOMAIN amount RENAME CONSTRAINT amount_not_null TO needed|COMMENT ON CONSTRAINT amount_not_null ON DOMAIN amount IS 'a'|CREATE DOMAIN sure AS int CONSTRAINT surely NOT NULL}
ALTER TABLE customers RENAME CONSTRAINT customers_email_not_null TO reachable{|; COMMENT ON CONSTRAINT reachable ON customers IS 'a'}
ALTER TABLE {shop.orders|events|animals} ADD CONSTRAINT present NOT NULL {quantity|note|legs} {|NOT VALID|NO INHERIT}
ALTER TABLE {customers ADD halved int GENERATED ALWAYS AS (id / 2) VIRTUAL|customers ALTER doubled SET EXPRESSION AS (id * 4)|shop.orders ALTER CONSTRAINT orders_customer_fkey NOT ENFORCED|animals ADD CHECK (legs < 9) NOT ENFORCED}
{ALTER TABLE customers ADD UNIQUE NULLS NOT DISTINCT (age)|ALTER VIEW buyers SET (security_invoker)|ALTER TABLE remarks SET ACCESS METHOD pile|ALTER TABLE events SET ACCESS METHOD pile|ALTER TABLE events SET ACCESS METHOD heap|ALTER SEQUENCE tickets SET UNLOGGED}
