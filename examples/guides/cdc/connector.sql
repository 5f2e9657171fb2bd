-- Without BYPASSRLS, row security would hide rows from the connector's snapshot.
CREATE ROLE debezium LOGIN REPLICATION BYPASSRLS;
GRANT USAGE ON SCHEMA sales TO debezium;
GRANT SELECT ON sales.customers, sales.orders TO debezium;

-- A published table takes an UPDATE only if it has a key.
CREATE TABLE sales.heartbeat (id integer PRIMARY KEY, beat_at timestamptz NOT NULL);
INSERT INTO sales.heartbeat VALUES (1, now());
GRANT SELECT, UPDATE ON sales.heartbeat TO debezium;
