INSERT INTO `waiting` VALUES
(1),
(1);
