SET NAMES utf8mb4;

CREATE DATABASE /*!32312 IF NOT EXISTS*/ `app` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;

USE `app`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `made` (
  `line` varchar(20) DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `made` VALUES ('twin');
INSERT INTO `made` VALUES ('twin');
INSERT INTO `made` VALUES ('gone later');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `prepared` (
  `id` int NOT NULL,
  PRIMARY KEY (`id`),
  KEY `own` (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `prepared` VALUES (1);
INSERT INTO `prepared` VALUES (2);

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
INSERT INTO `checkpoint` VALUES ('default',0,1,9312265170404236985,0,_binary '',4,'','',_binary '','00000000-0000-0000-0000-000000000000',0,0,0x696D706F727420326633303262336437636539316461393A342035643935346664333237396362353365,1,'');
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
INSERT INTO `imported` VALUES (0x636F707920617070006D616465,'default',0,0,0x606C696E6560);
INSERT INTO `imported` VALUES (0x636F707920617070007072657061726564,'default',0,0,0x60696460);
INSERT INTO `imported` VALUES (0x636F70792073686F705F31006F7264657273,'default',0,0,0x606964602C606E6F746560);
INSERT INTO `imported` VALUES (0x636F70792073686F705F32006F7264657273,'default',0,0,0x606964602C606E6F746560);
INSERT INTO `imported` VALUES (0x636F7079207A7A006C617374,'default',0,0,0x606160);
INSERT INTO `imported` VALUES (0x696D706F7274,'default',0,0,0x736E617073686F743A20636F7079696E67);
INSERT INTO `imported` VALUES (0x6D6164652060617070602E606D61646560,'default',0,0,_binary '');
INSERT INTO `imported` VALUES (0x6D616465206073686F70602E606F726465727360,'default',0,0,_binary '');
INSERT INTO `imported` VALUES (0x7461626C652060617070602E606D61646560,'default',0,0,_binary '');
INSERT INTO `imported` VALUES (0x7461626C652060617070602E60707265706172656460,'default',0,0,_binary '');
INSERT INTO `imported` VALUES (0x7461626C65206073686F70602E606F726465727360,'default',0,0,_binary '');
INSERT INTO `imported` VALUES (0x7461626C6520607A7A602E606C61737460,'default',0,0,_binary '');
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
INSERT INTO `shards` VALUES ('app','made','',0x010101046C696E650B7661726368617228323029002E00000000010764656661756C7403617070046D6164650000000001000000);
INSERT INTO `shards` VALUES ('app','prepared','',0x01010102696403696E74000000000000010764656661756C74036170700870726570617265640000000001000000);
INSERT INTO `shards` VALUES ('shop','orders','',0x01010202696403696E740000046E6F74650B7661726368617228323029002E00000000020764656661756C740673686F705F31066F7264657273000000000764656661756C740673686F705F32066F72646572730000000001000000);
INSERT INTO `shards` VALUES ('zz','last','',0x010101016103696E74000000000000010764656661756C74027A7A046C6173740000000001000000);
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `stage_6c5814639ed7aab8` (
  `id` int NOT NULL,
  `note` varchar(20) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `stage_6c5814639ed7aab8` VALUES (1,'one');
INSERT INTO `stage_6c5814639ed7aab8` VALUES (2,'two');
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `stage_f36bb7a2d923cd8b` (
  `id` int NOT NULL,
  `note` varchar(20) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
INSERT INTO `stage_f36bb7a2d923cd8b` VALUES (3,'three');
INSERT INTO `stage_f36bb7a2d923cd8b` VALUES (4,'four');

CREATE DATABASE /*!32312 IF NOT EXISTS*/ `shop` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;

USE `shop`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `orders` (
  `id` int NOT NULL,
  `note` varchar(20) DEFAULT NULL,
  PRIMARY KEY (`id`)
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;

CREATE DATABASE /*!32312 IF NOT EXISTS*/ `zz` /*!40100 DEFAULT CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci */ /*!80016 DEFAULT ENCRYPTION='N' */;

USE `zz`;
/*!40101 SET @saved_cs_client     = @@character_set_client */;
/*!50503 SET character_set_client = utf8mb4 */;
CREATE TABLE `last` (
  `a` int DEFAULT NULL
) ENGINE=InnoDB DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_0900_ai_ci;
/*!40101 SET character_set_client = @saved_cs_client */;
