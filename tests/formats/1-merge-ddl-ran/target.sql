SET NAMES utf8mb4;

CREATE DATABASE /*!32312 IF NOT EXISTS*/ `binrelay` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;

USE `binrelay`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `checkpoint` (
  `name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `lane` int NOT NULL,
  `format` int NOT NULL,
  `owner` bigint unsigned NOT NULL,
  `round` bigint unsigned NOT NULL,
  `file` varbinary(512) NOT NULL,
  `position` bigint unsigned NOT NULL,
  `gtid_set` longtext COLLATE utf8mb4_bin NOT NULL,
  `had_gtid_set` longtext COLLATE utf8mb4_bin NOT NULL,
  `ahead` longblob NOT NULL,
  `server` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `file_digest` bigint unsigned NOT NULL,
  `epoch_token` bigint unsigned NOT NULL,
  `unfinished` varbinary(640) NOT NULL,
  `unfinished_items` bigint unsigned NOT NULL,
  `ddl_evidence` varchar(255) COLLATE utf8mb4_bin NOT NULL,
  PRIMARY KEY (`name`,`lane`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `checkpoint` VALUES ('default',0,1,14207129250273707326,3,0x62696E6C6F672E303030303031,824,'65d7f19b-03a2-11f2-8533-02fc00000001:1-3','',_binary '','65d7f19b-03a2-11f2-8533-02fc00000001',4900438916935394012,17991436370120827495,0x36356437663139622D303361322D313166322D383533332D3032666330303030303030313A3420616C746572,0,'011c00fd0984e94a944ba1ec10b53e20243fda5f250d6cd2b217689b5fa7ab18');
INSERT INTO `checkpoint` VALUES ('second',0,1,12728956699874442189,4,0x62696E6C6F672E303030303031,824,'6646f7e6-03a2-11f2-aacd-02fc00000001:1-3','',_binary '','6646f7e6-03a2-11f2-aacd-02fc00000001',3713902274956981153,7651177056203587551,_binary '',0,'');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `shards` (
  `table_schema` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `table_name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `view_source` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `state` longblob NOT NULL,
  PRIMARY KEY (`table_schema`,`table_name`,`view_source`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `shards` VALUES ('shop','t','',0x01010102696403696E74000000000000020764656661756C740673686F705F31017400000000067365636F6E640673686F705F320174000000000100000764656661756C74);

CREATE DATABASE /*!32312 IF NOT EXISTS*/ `shop` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;

USE `shop`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `t` (
  `id` int NOT NULL,
  `a` int DEFAULT '7',
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `t` VALUES (11,7);
INSERT INTO `t` VALUES (21,7);
