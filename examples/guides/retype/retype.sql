BEGIN;
SET LOCAL lock_timeout = '2s';

ALTER PUBLICATION eu_sales DROP TABLE ONLY sales.customers;
ALTER TABLE sales.customers ALTER COLUMN id TYPE bigint;
ALTER PUBLICATION eu_sales ADD TABLE ONLY sales.customers (id, name, region) WHERE (region = 'eu');

COMMIT;
