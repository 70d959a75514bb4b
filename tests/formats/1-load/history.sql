-- On default:
CREATE DATABASE app;
CREATE TABLE app.done (line VARCHAR(20));
INSERT INTO app.done VALUES ('twin'),('twin');
CREATE TABLE app.half (id INT PRIMARY KEY, word CHAR(8));
INSERT INTO app.half VALUES (1,'w1'),(2,'w2'),(3,'w3'),(4,'w4'),(5,'w5'),(6,'w6'),(7,'w7'),(8,'w8'),(9,'w9'),(10,'w10'),(11,'w11'),(12,'w12'),(13,'w13'),(14,'w14'),(15,'w15'),(16,'w16');
CREATE TABLE app.waiting (id INT);
INSERT INTO app.waiting VALUES (1),(1);

-- On the target:
CREATE DATABASE app;
CREATE TABLE app.half (id INT PRIMARY KEY, word CHAR(8));

-- Here the relay was killed, and target.sql was dumped.

-- On default:
DELETE FROM app.half WHERE id IN (2, 15);
INSERT INTO app.waiting VALUES (2);
