SELECT * FROM app.done;
SELECT * FROM app.half ORDER BY id;
SELECT * FROM app.waiting ORDER BY id;
