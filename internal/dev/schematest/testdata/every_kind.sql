-- One of each kind of object that every version from 14 has.
CREATE SCHEMA shop AUTHORIZATION keeper;
CREATE SCHEMA "Odd ""name""";
CREATE EXTENSION citext;
CREATE EXTENSION postgres_fdw;
GRANT USAGE ON SCHEMA shop TO app;
REVOKE EXECUTE ON FUNCTION citext_hash(citext) FROM PUBLIC;
GRANT EXECUTE ON FUNCTION pg_catalog.pg_reload_conf() TO app;

CREATE COLLATION plain (LC_COLLATE = 'C', LC_CTYPE = 'C');
CREATE TYPE mood AS ENUM ('sad', 'it''s fine', 'glad');
CREATE TYPE spot AS (x int, note text COLLATE "C");
CREATE TYPE span AS RANGE (SUBTYPE = float8, SUBTYPE_DIFF = float8mi);
CREATE DOMAIN amount AS numeric(10, 2) DEFAULT 0 NOT NULL CONSTRAINT positive CHECK (VALUE >= 0);
CREATE TYPE word;
CREATE FUNCTION word_in(cstring) RETURNS word LANGUAGE internal IMMUTABLE STRICT AS 'textin';
CREATE FUNCTION word_out(word) RETURNS cstring LANGUAGE internal IMMUTABLE STRICT AS 'textout';
CREATE TYPE word (INPUT = word_in, OUTPUT = word_out, STORAGE = extended);
COMMENT ON COLUMN spot.x IS 'across';

CREATE FUNCTION twice(n int DEFAULT 1) RETURNS int LANGUAGE sql IMMUTABLE RETURN n * 2;
CREATE FUNCTION plus(int, int) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT $1 + $2';
CREATE FUNCTION close_to(int, int) RETURNS bool LANGUAGE sql IMMUTABLE RETURN abs($1 - $2) < 2;
CREATE FUNCTION stamp() RETURNS trigger LANGUAGE plpgsql SECURITY DEFINER SET search_path = pg_catalog, pg_temp AS $$
BEGIN
	-- A tab, a quote (') and a backslash (\) must survive.

  RETURN NEW;
END $$;
CREATE FUNCTION on_ddl() RETURNS event_trigger LANGUAGE plpgsql AS 'BEGIN END';
CREATE FUNCTION spot_x(spot) RETURNS int LANGUAGE sql IMMUTABLE AS 'SELECT $1.x';
CREATE FUNCTION keys(json, VARIADIC "user" text[]) RETURNS TABLE (key text, value json) LANGUAGE sql AS 'SELECT * FROM json_each($1)';
CREATE PROCEDURE tidy(INOUT n int) LANGUAGE plpgsql AS 'BEGIN n := 1; END';
CREATE AGGREGATE total(int) (SFUNC = plus, STYPE = int, INITCOND = '0', PARALLEL = SAFE);
CREATE AGGREGATE how_many(*) (SFUNC = int8inc, STYPE = int8, INITCOND = '0');
CREATE AGGREGATE middle(float8 ORDER BY anyelement) (SFUNC = ordered_set_transition, STYPE = internal, FINALFUNC = percentile_disc_final, FINALFUNC_EXTRA);
CREATE OPERATOR ~= (FUNCTION = close_to, LEFTARG = int, RIGHTARG = int, COMMUTATOR = ~=, RESTRICT = eqsel);
CREATE OPERATOR !! (FUNCTION = twice, RIGHTARG = int);
CREATE OPERATOR FAMILY numbers USING btree;
CREATE OPERATOR CLASS numbers4 FOR TYPE int USING btree FAMILY numbers AS
  OPERATOR 1 <, OPERATOR 2 <=, OPERATOR 3 =, OPERATOR 4 >=, OPERATOR 5 >, FUNCTION 1 btint4cmp(int, int);
ALTER OPERATOR FAMILY numbers USING btree ADD OPERATOR 1 < (int, bigint), FUNCTION 1 btint48cmp(int, bigint);
CREATE CAST (spot AS int) WITH FUNCTION spot_x(spot) AS ASSIGNMENT;
CREATE CONVERSION latin FOR 'LATIN1' TO 'UTF8' FROM iso8859_1_to_utf8;
CREATE FUNCTION plcopy_handler() RETURNS language_handler LANGUAGE c AS '$libdir/plpgsql', 'plpgsql_call_handler';
CREATE TRUSTED LANGUAGE plcopy HANDLER plcopy_handler;
CREATE TRANSFORM FOR int LANGUAGE plcopy (FROM SQL WITH FUNCTION prsd_lextype(internal), TO SQL WITH FUNCTION int4recv(internal));
CREATE ACCESS METHOD pile TYPE TABLE HANDLER heap_tableam_handler;
CREATE TEXT SEARCH PARSER splitter (START = prsd_start, GETTOKEN = prsd_nexttoken, END = prsd_end, LEXTYPES = prsd_lextype);
CREATE TEXT SEARCH TEMPLATE lowering (INIT = dsimple_init, LEXIZE = dsimple_lexize);
CREATE TEXT SEARCH DICTIONARY lowered (TEMPLATE = lowering, STOPWORDS = english);
CREATE TEXT SEARCH CONFIGURATION finding (PARSER = splitter);
ALTER TEXT SEARCH CONFIGURATION finding ADD MAPPING FOR asciiword, word WITH lowered, simple;
CREATE EVENT TRIGGER watching ON ddl_command_end WHEN TAG IN ('CREATE TABLE') EXECUTE FUNCTION on_ddl();

CREATE FOREIGN DATA WRAPPER bare OPTIONS (debug 'on');
CREATE SERVER far TYPE 'other' VERSION '1' FOREIGN DATA WRAPPER postgres_fdw OPTIONS (dbname 'far');
CREATE USER MAPPING FOR app SERVER far OPTIONS (user 'them');
CREATE FOREIGN TABLE remote (id int OPTIONS (column_name 'key') NOT NULL, note text) SERVER far OPTIONS (table_name 'there');

CREATE SEQUENCE tickets AS int START 10 INCREMENT 5 CYCLE;
CREATE TABLE customers (
  id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY,
  email citext NOT NULL CONSTRAINT one_email UNIQUE WITH (fillfactor = 80),
  name text COLLATE plain,
  feeling mood DEFAULT 'glad',
  notes text,
  doubled int GENERATED ALWAYS AS (twice(id)) STORED,
  age int
) WITH (fillfactor = 90);
CREATE TABLE shop.orders (
  id serial PRIMARY KEY,
  customer int REFERENCES customers ON DELETE CASCADE DEFERRABLE,
  price amount,
  ticket int NOT NULL DEFAULT nextval('tickets'),
  during span,
  place spot,
  label varchar(20),
  quantity int CONSTRAINT some_quantity CHECK (quantity > 0),
  CONSTRAINT apart EXCLUDE USING gist (during WITH &&)
);
ALTER TABLE shop.orders OWNER TO keeper, ENABLE ROW LEVEL SECURITY;
ALTER TABLE customers ALTER notes SET STORAGE EXTERNAL, ALTER notes SET COMPRESSION pglz, ALTER name SET STATISTICS 50, ALTER age SET (n_distinct = 100);
ALTER TABLE customers CLUSTER ON one_email, REPLICA IDENTITY USING INDEX one_email;
ALTER TABLE customers ADD CONSTRAINT grown CHECK (age >= 18) NOT VALID;
CREATE INDEX by_name ON customers (lower(name) DESC) INCLUDE (age) WHERE age > 0;
ALTER INDEX by_name ALTER 1 SET STATISTICS 20;
CREATE UNIQUE INDEX by_ticket ON shop.orders (ticket numbers4);
CREATE STATISTICS together (dependencies) ON age, name FROM customers;
CREATE POLICY own ON shop.orders TO app USING (customer IN (SELECT id FROM customers WHERE name = current_user)) WITH CHECK (quantity < 100);
CREATE TRIGGER stamping BEFORE INSERT OR UPDATE OF label ON shop.orders FOR EACH ROW WHEN (NEW.quantity > 1) EXECUTE FUNCTION stamp('a');
CREATE CONSTRAINT TRIGGER later AFTER INSERT ON customers DEFERRABLE FOR EACH ROW EXECUTE FUNCTION stamp();
CREATE RULE telling AS ON DELETE TO customers DO ALSO NOTIFY gone;

CREATE TABLE events (id int, day date, note text DEFAULT 'none', size int CONSTRAINT sized CHECK (size > 0), customer int REFERENCES customers, PRIMARY KEY (id, day)) PARTITION BY RANGE (day);
CREATE TABLE events_old PARTITION OF events FOR VALUES FROM (MINVALUE) TO ('2020-01-01');
CREATE TABLE events_new PARTITION OF events FOR VALUES FROM ('2020-01-01') TO ('2030-01-01') PARTITION BY HASH (id);
CREATE TABLE events_new_0 PARTITION OF events_new FOR VALUES WITH (MODULUS 1, REMAINDER 0);
CREATE INDEX by_note ON events (note);
CREATE TRIGGER stamping AFTER INSERT ON events FOR EACH ROW EXECUTE FUNCTION stamp();
CREATE TABLE remarks (event int, day date, FOREIGN KEY (event, day) REFERENCES events);
CREATE TABLE animals (name text NOT NULL, legs int DEFAULT 4 CHECK (legs >= 0));
CREATE TABLE birds (wings int) INHERITS (animals);
ALTER TABLE animals ADD weight int;
CREATE TABLE spots OF spot;
CREATE UNLOGGED TABLE scratch (id serial, w word) USING pile;
CREATE TABLE "Odd ""name"""."two
lines" ("a.b" int PRIMARY KEY, "select" json DEFAULT '{"a":
1}');

CREATE VIEW adults WITH (security_barrier) AS SELECT id, name, age FROM customers WHERE age >= 18 WITH CHECK OPTION;
CREATE VIEW buyers AS SELECT a.name, total(o.quantity) AS bought FROM adults a JOIN shop.orders o ON o.customer = a.id GROUP BY a.name;
ALTER VIEW adults ALTER age SET DEFAULT 18;
CREATE MATERIALIZED VIEW ranking AS SELECT name, bought FROM buyers WITH NO DATA;
CREATE UNIQUE INDEX by_buyer ON ranking (name);
CREATE FUNCTION oldest() RETURNS int LANGUAGE sql STABLE BEGIN ATOMIC SELECT max(age) FROM customers; END;

GRANT SELECT, INSERT ON customers TO app WITH GRANT OPTION;
GRANT UPDATE (name, age) ON customers TO app;
GRANT ALL ON shop.orders, tickets TO "Odd ""one"", =/";
GRANT SELECT (name) ON adults TO PUBLIC;
GRANT USAGE ON FOREIGN SERVER far TO app;
GRANT USAGE ON SEQUENCE customers_id_seq TO app;
REVOKE ALL ON FUNCTION stamp() FROM PUBLIC;
REVOKE ALL ON TYPE mood FROM PUBLIC;
SET ROLE app;
GRANT SELECT ON customers TO keeper;
RESET ROLE;
ALTER DEFAULT PRIVILEGES IN SCHEMA shop GRANT SELECT ON TABLES TO app;
ALTER DEFAULT PRIVILEGES FOR ROLE keeper REVOKE EXECUTE ON FUNCTIONS FROM PUBLIC;
COMMENT ON TABLE customers IS E'Who buys.\nIt''s two lines.';
COMMENT ON COLUMN customers.age IS 'in years';
COMMENT ON CONSTRAINT positive ON DOMAIN amount IS 'no debts';
COMMENT ON INDEX one_email IS 'for logins';
COMMENT ON AGGREGATE how_many(*) IS 'counts';
COMMENT ON POLICY own ON shop.orders IS 'only theirs';
