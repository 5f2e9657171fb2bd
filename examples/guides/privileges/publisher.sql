-- Terraform's role. app_owner owns the tables.
CREATE ROLE terraform LOGIN IN ROLE app_owner;
GRANT CREATE ON DATABASE shop TO terraform;
GRANT USAGE ON SCHEMA sales TO terraform;
GRANT pg_read_all_stats TO terraform;

-- The role in a subscription's conninfo. Without BYPASSRLS, row security would cut its first copy short.
CREATE ROLE replicator LOGIN REPLICATION BYPASSRLS;
GRANT USAGE ON SCHEMA sales TO replicator;
GRANT SELECT (id, name, region) ON sales.customers TO replicator;
GRANT SELECT ON sales.orders TO replicator;

-- A role for plans alone.
CREATE ROLE planner LOGIN;
ALTER ROLE planner SET default_transaction_read_only = on;
