-- Terraform's role, which will own the subscription. Its workers write as app_owner, which owns the tables.
CREATE ROLE terraform LOGIN IN ROLE pg_create_subscription, app_owner;
GRANT CREATE ON DATABASE shop TO terraform;
GRANT USAGE ON SCHEMA sales TO app_owner;
