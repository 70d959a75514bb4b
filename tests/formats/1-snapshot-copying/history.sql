-- On default:
CREATE DATABASE app;
CREATE TABLE app.made (line VARCHAR(20));
INSERT INTO app.made VALUES ('twin'), ('twin'), ('gone later');
CREATE TABLE app.prepared (id INT PRIMARY KEY);
INSERT INTO app.prepared VALUES (1), (2);
CREATE VIEW app.twins AS SELECT line FROM app.made WHERE line = 'twin';
CREATE DATABASE shop_1;
CREATE TABLE shop_1.orders (id INT PRIMARY KEY, note VARCHAR(20));
INSERT INTO shop_1.orders VALUES (1, 'one'), (2, 'two');
CREATE DATABASE shop_2;
CREATE TABLE shop_2.orders (id INT PRIMARY KEY, note VARCHAR(20));
INSERT INTO shop_2.orders VALUES (3, 'three'), (4, 'four');
CREATE DATABASE zz;
CREATE TABLE zz.last (a INT);
INSERT INTO zz.last VALUES (1);

-- On the target:
CREATE DATABASE app;
CREATE TABLE app.prepared (id INT PRIMARY KEY, INDEX own (id));
CREATE DATABASE zz;
CREATE TABLE zz.last (a INT);

-- Here the relay was killed, and target.sql was dumped.

-- On default:
DELETE FROM app.made WHERE line = 'gone later';
UPDATE app.prepared SET id = 3 WHERE id = 2;
UPDATE shop_2.orders SET note = 'changed' WHERE id = 4;
DELETE FROM shop_1.orders WHERE id = 1;
