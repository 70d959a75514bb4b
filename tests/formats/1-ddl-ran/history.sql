-- On default:
CREATE DATABASE app;
CREATE TABLE app.t (id INT PRIMARY KEY, a INT, b INT);
INSERT INTO app.t VALUES (1, 10, 20);

-- On default:
ALTER TABLE app.t CHANGE a b INT, CHANGE b a INT, ADD INDEX (id, a);

-- Here the relay was killed, and target.sql was dumped.

-- On default:
INSERT INTO app.t (id, a, b) VALUES (2, 30, 40);
