SET ROLE app_owner;
ALTER TABLE sales.orders ADD COLUMN note text, ADD COLUMN seen timestamptz DEFAULT now();
CREATE TABLE sales.refunds (order_id bigint PRIMARY KEY);
