-- On the target:
CREATE DATABASE shop;
CREATE TABLE shop.notes (id INT PRIMARY KEY, line VARCHAR(20));

-- On default:
CREATE DATABASE shop_1;
USE shop_1;
CREATE TABLE orders (id INT PRIMARY KEY, note VARCHAR(20), legacy INT, qty SMALLINT UNSIGNED);
CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR(20) CHARACTER SET latin1);
CREATE TABLE notes (id INT PRIMARY KEY, line VARCHAR(20));
CREATE VIEW big AS SELECT id FROM orders WHERE qty > 1;
INSERT INTO orders VALUES (101, 'first', 1, 1), (102, 'second', 2, 60000);
INSERT INTO items VALUES (101, 'café');
INSERT INTO notes VALUES (101, 'early');

-- On second:
CREATE DATABASE shop_2;
USE shop_2;
CREATE TABLE orders (id INT PRIMARY KEY, note VARCHAR(20), legacy INT, qty SMALLINT UNSIGNED);
CREATE TABLE items (id INT PRIMARY KEY, name VARCHAR(20) CHARACTER SET latin1);
CREATE TABLE notes (id INT PRIMARY KEY, line VARCHAR(20));
CREATE VIEW big AS SELECT id FROM orders WHERE qty > 1;
INSERT INTO orders VALUES (201, 'first', 1, 1), (202, 'second', 2, 60000);
INSERT INTO items VALUES (201, 'café');
INSERT INTO notes VALUES (201, 'early');

-- On default:
USE shop_1;
UPDATE orders SET note = 'old shape', legacy = 9 WHERE id = 101;
ALTER TABLE orders ADD COLUMN total DECIMAL(8,2) AFTER id;
INSERT INTO orders VALUES (103, 9.95, 'added', 3, 3);
ALTER TABLE orders DROP COLUMN legacy;
INSERT INTO orders VALUES (104, 1.50, 'dropped', 4);
ALTER TABLE orders RENAME COLUMN note TO remark;
INSERT INTO orders VALUES (105, 2.50, 'renamed', 50000);
ALTER TABLE orders MODIFY qty BIGINT;
INSERT INTO orders VALUES (106, 3.50, 'widened', -5000000000);
ALTER TABLE orders ADD INDEX (remark);
CREATE OR REPLACE VIEW big AS SELECT id, qty FROM orders WHERE qty > 3;
CREATE TABLE _items_gho LIKE items;
ALTER TABLE _items_gho ADD COLUMN price INT NOT NULL DEFAULT 7;
INSERT INTO _items_gho (id, name) SELECT id, name FROM items;

-- On second:
INSERT INTO shop_2.orders VALUES (200, 'behind', 5, 65535);

-- Here the relay was killed, and target.sql was dumped.

-- On default:
USE shop_1;
RENAME TABLE items TO _items_del, _items_gho TO items;
DROP TABLE _items_del;
INSERT INTO items VALUES (102, 'thé', 12);
INSERT INTO notes VALUES (102, 'late');
DELETE FROM orders WHERE id = 103;

-- On second:
USE shop_2;
UPDATE orders SET note = 'old shape', legacy = 9 WHERE id = 201;
ALTER TABLE orders ADD COLUMN total DECIMAL(8,2) AFTER id;
INSERT INTO orders VALUES (203, 9.95, 'added', 3, 3);
ALTER TABLE orders DROP COLUMN legacy;
INSERT INTO orders VALUES (204, 1.50, 'dropped', 4);
ALTER TABLE orders RENAME COLUMN note TO remark;
INSERT INTO orders VALUES (205, 2.50, 'renamed', 50000);
ALTER TABLE orders MODIFY qty BIGINT;
INSERT INTO orders VALUES (206, 3.50, 'widened', -5000000000);
ALTER TABLE orders ADD INDEX (remark);
CREATE OR REPLACE VIEW big AS SELECT id, qty FROM orders WHERE qty > 3;
CREATE TABLE _items_gho LIKE items;
ALTER TABLE _items_gho ADD COLUMN price INT NOT NULL DEFAULT 7;
INSERT INTO _items_gho (id, name) SELECT id, name FROM items;
USE shop_2;
RENAME TABLE items TO _items_del, _items_gho TO items;
DROP TABLE _items_del;
INSERT INTO items VALUES (202, 'thé', 12);
INSERT INTO notes VALUES (202, 'late');
DELETE FROM orders WHERE id = 203;
