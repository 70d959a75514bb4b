CREATE TABLE `waiting` (id INT);
