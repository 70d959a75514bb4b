CREATE TABLE `done` (line VARCHAR(20));
