SELECT id, a, b FROM app.t ORDER BY id;
SELECT column_name, column_type FROM information_schema.columns WHERE table_schema = 'app' AND table_name = 't' ORDER BY ordinal_position;
SELECT index_name, column_name FROM information_schema.statistics WHERE table_schema = 'app' AND table_name = 't' ORDER BY 1, 2;
