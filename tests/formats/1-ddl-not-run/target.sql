SET NAMES utf8mb4;

CREATE DATABASE /*!32312 IF NOT EXISTS*/ `app` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;

USE `app`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `t` (
  `id` int NOT NULL,
  `a` int DEFAULT NULL,
  `b` int DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `t` VALUES (1,10,20);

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
INSERT INTO `checkpoint` VALUES ('default',0,1,7526521512830288509,3,0x62696E6C6F672E303030303031,830,'65d7f19b-03a2-11f2-8533-02fc00000001:1-3','',_binary '','65d7f19b-03a2-11f2-8533-02fc00000001',17408344680432849544,12809379279999059168,0x36356437663139622D303361322D313166322D383533332D3032666330303030303030313A34,0,'e2a28a7aa732faa8ebf16e327ae8014d37003709b4546381d1dd309b0c0d7323');
