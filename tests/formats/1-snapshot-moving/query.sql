SELECT * FROM app.made;
SELECT id FROM app.prepared ORDER BY id;
SELECT * FROM app.twins;
SELECT * FROM zz.last;
SELECT * FROM shop.orders ORDER BY id;
SELECT id FROM app.prepared FORCE INDEX (own) LIMIT 1;
