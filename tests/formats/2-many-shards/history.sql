-- On default:
CREATE DATABASE shop_1;
USE shop_1;
CREATE TABLE orders_0 (id INT PRIMARY KEY, note LONGTEXT);
INSERT INTO orders_0 VALUES (0, 'first');
CREATE TABLE orders_1 (id INT PRIMARY KEY, note LONGTEXT);
INSERT INTO orders_1 VALUES (1, 'first');
CREATE TABLE orders_2 (id INT PRIMARY KEY, note LONGTEXT);
INSERT INTO orders_2 VALUES (2, 'first');
CREATE TABLE orders_3 (id INT PRIMARY KEY, note LONGTEXT);
INSERT INTO orders_3 VALUES (3, 'first');
CREATE TABLE orders_4 (id INT PRIMARY KEY, note LONGTEXT);
INSERT INTO orders_4 VALUES (4, 'first');
CREATE TABLE orders_5 (id INT PRIMARY KEY, note LONGTEXT);
INSERT INTO orders_5 VALUES (5, 'first');
CREATE TABLE orders_6 (id INT PRIMARY KEY, note LONGTEXT);
INSERT INTO orders_6 VALUES (6, 'first');
CREATE TABLE orders_7 (id INT PRIMARY KEY, note LONGTEXT);
INSERT INTO orders_7 VALUES (7, 'first');
CREATE TABLE orders_8 (id INT PRIMARY KEY, note LONGTEXT);
INSERT INTO orders_8 VALUES (8, 'first');
CREATE TABLE orders_9 (id INT PRIMARY KEY, note LONGTEXT);
INSERT INTO orders_9 VALUES (9, 'first');
ALTER TABLE orders_0 ADD total INT DEFAULT 7 AFTER id;
ALTER TABLE orders_1 ADD total INT DEFAULT 7 AFTER id;
ALTER TABLE orders_2 ADD total INT DEFAULT 7 AFTER id;
ALTER TABLE orders_3 ADD total INT DEFAULT 7 AFTER id;

-- Here the relay was killed, and target.sql was dumped.

-- On default:
USE shop_1;
INSERT INTO orders_0 VALUES (10, 1, REPEAT('large ', 3000000));
INSERT INTO orders_9 VALUES (19, 'behind');
ALTER TABLE orders_4 ADD total INT DEFAULT 7 AFTER id;
ALTER TABLE orders_5 ADD total INT DEFAULT 7 AFTER id;
ALTER TABLE orders_6 ADD total INT DEFAULT 7 AFTER id;
ALTER TABLE orders_7 ADD total INT DEFAULT 7 AFTER id;
ALTER TABLE orders_8 ADD total INT DEFAULT 7 AFTER id;
ALTER TABLE orders_9 ADD total INT DEFAULT 7 AFTER id;
INSERT INTO orders_9 VALUES (29, 2, 'level');
