-- app_owner stands for every role that owns a table or a sequence.
CREATE ROLE mover LOGIN REPLICATION BYPASSRLS IN ROLE app_owner;
GRANT CREATE ON DATABASE shop TO mover;
