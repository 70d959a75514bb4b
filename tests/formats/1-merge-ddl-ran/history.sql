-- On default:
CREATE DATABASE shop_1;
CREATE TABLE shop_1.t (id INT PRIMARY KEY);
INSERT INTO shop_1.t VALUES (11);

-- On second:
CREATE DATABASE shop_2;
CREATE TABLE shop_2.t (id INT PRIMARY KEY);
INSERT INTO shop_2.t VALUES (21);

-- On default:
ALTER TABLE shop_1.t ADD COLUMN a INT DEFAULT 7;

-- Here the relay was killed, and target.sql was dumped.

-- On default:
INSERT INTO shop_1.t VALUES (12, 1);

-- On second:
INSERT INTO shop_2.t VALUES (22);
ALTER TABLE shop_2.t ADD COLUMN a INT DEFAULT 7;
INSERT INTO shop_2.t VALUES (23, 2);
