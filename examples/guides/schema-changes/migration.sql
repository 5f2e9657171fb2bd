CREATE TABLE sales.invoices (order_id bigint PRIMARY KEY);
ALTER TABLE sales.orders ADD COLUMN tier text DEFAULT 'free';
CREATE INDEX orders_by_tier ON sales.orders (tier);
