-- Terraform's role. app_owner owns the tables.
CREATE ROLE terraform LOGIN IN ROLE app_owner;
GRANT CREATE ON DATABASE shop TO terraform;
GRANT USAGE ON SCHEMA sales TO terraform;
GRANT pg_read_all_stats TO terraform;

-- The role that a subscriber or connector logs in as.
CREATE ROLE replicator LOGIN REPLICATION;
GRANT USAGE ON SCHEMA sales TO replicator;
GRANT SELECT ON sales.customers, sales.orders TO replicator;

-- A role for plans alone.
CREATE ROLE planner LOGIN;
ALTER ROLE planner SET default_transaction_read_only = on;
