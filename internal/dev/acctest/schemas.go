package acctest

// ConsumerSchema creates the tables t and u.
const ConsumerSchema = "CREATE TABLE t (id int PRIMARY KEY, s text); CREATE TABLE u (id int PRIMARY KEY, s text)"

// FindingsSchema has a relation of each kind that a finding can be about.
const FindingsSchema = `
CREATE TABLE t (id int PRIMARY KEY, s text, v varchar(9), g int GENERATED ALWAYS AS (id + 1) STORED);
CREATE TABLE orders (id int PRIMARY KEY);
CREATE TABLE ev (id int PRIMARY KEY, s text) PARTITION BY RANGE (id);
CREATE TABLE ev1 PARTITION OF ev FOR VALUES FROM (0) TO (10);
CREATE TABLE ev2 PARTITION OF ev FOR VALUES FROM (10) TO (20);
CREATE SCHEMA sales; CREATE SCHEMA archive;
CREATE TABLE sales.lines (id int PRIMARY KEY, s text);
CREATE SCHEMA logs;
CREATE TABLE logs.log (id int PRIMARY KEY) PARTITION BY RANGE (id);
CREATE TABLE archive.log_old PARTITION OF logs.log FOR VALUES FROM (0) TO (10);
CREATE VIEW a_view AS SELECT 1 AS id;
CREATE MATERIALIZED VIEW a_snapshot AS SELECT 1 AS id;
CREATE UNLOGGED TABLE scratch (id int PRIMARY KEY);
CREATE FOREIGN DATA WRAPPER nowhere; CREATE SERVER nowhere FOREIGN DATA WRAPPER nowhere;
CREATE FOREIGN TABLE remote (id int) SERVER nowhere`

// ShopSchema has plain and partitioned tables in three schemas.
const ShopSchema = `
CREATE TABLE t (id int PRIMARY KEY, s text);
CREATE TABLE people (id int PRIMARY KEY, name text, ssn text);
CREATE TABLE kept (id int PRIMARY KEY);
CREATE TABLE ev (id int PRIMARY KEY, s text) PARTITION BY RANGE (id);
CREATE TABLE ev1 PARTITION OF ev FOR VALUES FROM (0) TO (10);
CREATE TABLE ev2 PARTITION OF ev FOR VALUES FROM (10) TO (20);
CREATE SCHEMA sales; CREATE TABLE sales.orders (id int PRIMARY KEY, status text);
CREATE SCHEMA audit; CREATE TABLE audit.log (id int PRIMARY KEY);`

// LeavesSchema has the plain tables t and u, and ev with the partitions ev1 and ev2. t and ev have a unique index, TABLE_key.
const LeavesSchema = `
CREATE TABLE t (id int PRIMARY KEY, v int NOT NULL DEFAULT 0); CREATE UNIQUE INDEX t_key ON t (id, v);
CREATE TABLE u (id int PRIMARY KEY, v int);
CREATE TABLE ev (id int PRIMARY KEY, v int) PARTITION BY LIST (id); CREATE UNIQUE INDEX ev_key ON ev (id);
CREATE TABLE ev1 PARTITION OF ev FOR VALUES IN (1); CREATE TABLE ev2 PARTITION OF ev FOR VALUES IN (2);
INSERT INTO ev VALUES (1, 0), (2, 0)`
