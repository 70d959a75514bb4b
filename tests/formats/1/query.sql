SELECT * FROM shop.orders ORDER BY id;
SELECT * FROM app.log ORDER BY line;
