SET ROLE app_owner;
ALTER TABLE sales.orders ADD COLUMN note text;
CREATE TABLE sales.refunds (order_id bigint PRIMARY KEY);
