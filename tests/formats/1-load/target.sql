SET NAMES utf8mb4;

CREATE DATABASE /*!32312 IF NOT EXISTS*/ `app` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;

USE `app`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `done` (
  `line` varchar(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `done` VALUES ('twin');
INSERT INTO `done` VALUES ('twin');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `half` (
  `id` int NOT NULL,
  `word` char(8) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `half` VALUES (1,'w1');
INSERT INTO `half` VALUES (2,'w2');
INSERT INTO `half` VALUES (3,'w3');
INSERT INTO `half` VALUES (4,'w4');
INSERT INTO `half` VALUES (5,'w5');
INSERT INTO `half` VALUES (6,'w6');
INSERT INTO `half` VALUES (7,'w7');
INSERT INTO `half` VALUES (8,'w8');
INSERT INTO `half` VALUES (9,'w9');
INSERT INTO `half` VALUES (10,'w10');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `waiting` (
  `id` int DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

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
INSERT INTO `checkpoint` VALUES ('default',0,1,18394905417528019114,0,0x62696E6C6F672E303030303031,1916,'65d7f19b-03a2-11f2-8533-02fc00000001:1-7','',_binary '','00000000-0000-0000-0000-000000000000',0,0,0x696D706F727420303162646538353036656439663766383A342037646534613834306434616131623633,1,'');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `imported` (
  `item` varbinary(640) NOT NULL,
  `name` varchar(64) COLLATE utf8mb4_bin NOT NULL,
  `rows_done` bigint unsigned NOT NULL,
  `is_done` tinyint NOT NULL,
  `note` longblob NOT NULL,
  PRIMARY KEY (`item`,`name`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_bin;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `imported` VALUES (0x66696C65206170702E646F6E652E3030303030303030302E73716C,'default',2,1,_binary '');
INSERT INTO `imported` VALUES (0x66696C65206170702E68616C662E3030303030303030302E73716C2E677A,'default',10,0,_binary '');
INSERT INTO `imported` VALUES (0x696D706F7274,'default',0,0,0x64756D702039333266323365326430336138626537);
INSERT INTO `imported` VALUES (0x7461626C652060617070602E60646F6E6560,'default',0,0,_binary '');
INSERT INTO `imported` VALUES (0x7461626C652060617070602E6068616C6660,'default',0,0,_binary '');
INSERT INTO `imported` VALUES (0x7461626C652060617070602E6077616974696E6760,'default',0,0,_binary '');
