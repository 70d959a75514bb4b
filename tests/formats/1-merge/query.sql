SELECT * FROM shop.orders ORDER BY id;
SELECT * FROM shop.items ORDER BY id;
SELECT * FROM shop.notes ORDER BY id;
SELECT * FROM shop.big ORDER BY id;
SELECT column_name, column_type FROM information_schema.columns WHERE table_schema = 'shop' AND table_name = 'orders' ORDER BY ordinal_position;
SELECT index_name, column_name FROM information_schema.statistics WHERE table_schema = 'shop' AND table_name = 'orders' ORDER BY 1, 2;
