-- case: fk_cascade_merged_update
CREATE TABLE `brt`.`p` (`id` int NOT NULL, `u` int NULL, `v` int NULL, PRIMARY KEY (`id`), UNIQUE KEY `u` (`u`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
CREATE TABLE `brt`.`c` (`id` int NOT NULL, `pid` int NULL, PRIMARY KEY (`id`), KEY `pid` (`pid`), CONSTRAINT `c_ibfk_1` FOREIGN KEY (`pid`) REFERENCES `brt`.`p` (`id`) ON DELETE CASCADE ON UPDATE CASCADE) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
-- case: fk_alter_unnamed_then_drop
CREATE TABLE `brt`.`p` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
CREATE TABLE `brt`.`c` (`id` int NOT NULL, `pid` int NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`c` ADD KEY `pid` (`pid`);
ALTER TABLE `brt`.`c` ADD CONSTRAINT `c_ibfk_1` FOREIGN KEY (`pid`) REFERENCES `brt`.`p` (`id`);
ALTER TABLE `brt`.`c` DROP FOREIGN KEY `c_ibfk_1`;
-- case: fk_implicit_index_drop
CREATE TABLE `brt`.`p` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
CREATE TABLE `brt`.`c` (`id` int NOT NULL, `pid` int NULL, PRIMARY KEY (`id`), KEY `pid` (`pid`), CONSTRAINT `c_ibfk_1` FOREIGN KEY (`pid`) REFERENCES `brt`.`p` (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`c` DROP FOREIGN KEY `c_ibfk_1`;
ALTER TABLE `brt`.`c` DROP INDEX `pid`;
-- case: fk_rename_table_then_drop
CREATE TABLE `brt`.`p` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
CREATE TABLE `brt`.`c` (`id` int NOT NULL, `pid` int NULL, PRIMARY KEY (`id`), KEY `pid` (`pid`), CONSTRAINT `c_ibfk_1` FOREIGN KEY (`pid`) REFERENCES `brt`.`p` (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
RENAME TABLE `brt`.`c` TO `brt`.`d`;
ALTER TABLE `brt`.`d` DROP FOREIGN KEY `c_ibfk_1`;
ALTER TABLE `brt`.`d` ADD CONSTRAINT `d_ibfk_1` FOREIGN KEY (`pid`) REFERENCES `brt`.`p` (`id`);
ALTER TABLE `brt`.`d` DROP FOREIGN KEY `d_ibfk_1`;
-- case: fk_implicit_index_superseded
CREATE TABLE `brt`.`p` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
CREATE TABLE `brt`.`c` (`id` int NOT NULL, `pid` int NULL, `x` int NULL, PRIMARY KEY (`id`), KEY `f` (`pid`), CONSTRAINT `f` FOREIGN KEY (`pid`) REFERENCES `brt`.`p` (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`c` DROP FOREIGN KEY `f`;
ALTER TABLE `brt`.`c` ADD KEY `k` (`pid`, `x`);
ALTER TABLE `brt`.`c` DROP INDEX `f`;
ALTER TABLE `brt`.`c` ADD CONSTRAINT `f` FOREIGN KEY (`pid`) REFERENCES `brt`.`p` (`id`);
ALTER TABLE `brt`.`c` ADD KEY `f` (`x`);
-- case: fk_widen
CREATE TABLE `brt`.`p` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
CREATE TABLE `brt`.`c` (`id` int NOT NULL, `pid` int NULL, PRIMARY KEY (`id`), KEY `f` (`pid`), CONSTRAINT `f` FOREIGN KEY (`pid`) REFERENCES `brt`.`p` (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`c` DROP FOREIGN KEY `f`;
ALTER TABLE `brt`.`p` CHANGE COLUMN `id` `id` bigint NOT NULL;
ALTER TABLE `brt`.`c` CHANGE COLUMN `pid` `pid` bigint NULL;
ALTER TABLE `brt`.`c` ADD CONSTRAINT `f` FOREIGN KEY (`pid`) REFERENCES `brt`.`p` (`id`);
-- case: fk_self_cascade
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `pid` int NULL, PRIMARY KEY (`id`), KEY `pid` (`pid`), CONSTRAINT `t_ibfk_1` FOREIGN KEY (`pid`) REFERENCES `brt`.`t` (`id`) ON DELETE CASCADE) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
-- case: pk_int_to_bigint
CREATE TABLE `brt`.`t` (`id` int NOT NULL AUTO_INCREMENT, `v` int NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` CHANGE COLUMN `id` `id` bigint NOT NULL AUTO_INCREMENT;
-- case: drop_col_composite
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` int NULL, `b` int NULL, PRIMARY KEY (`id`), KEY `k` (`a`, `b`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` DROP INDEX `k`;
ALTER TABLE `brt`.`t` DROP COLUMN `b`;
ALTER TABLE `brt`.`t` ADD KEY `k` (`a`);
-- case: convert_utf8_to_mb4
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` varchar(20) CHARACTER SET utf8 COLLATE utf8_general_ci NULL, `b` text CHARACTER SET utf8 COLLATE utf8_general_ci NULL, PRIMARY KEY (`id`), KEY `a` (`a`)) ENGINE = InnoDB CHARACTER SET utf8 COLLATE utf8_general_ci;
ALTER TABLE `brt`.`t` DROP INDEX `a`;
ALTER TABLE `brt`.`t` CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` CHANGE COLUMN `a` `a` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL;
ALTER TABLE `brt`.`t` CHANGE COLUMN `b` `b` mediumtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL;
ALTER TABLE `brt`.`t` ADD KEY `a` (`a`);
-- case: collate_indexed
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL, PRIMARY KEY (`id`), UNIQUE KEY `a` (`a`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` DROP INDEX `a`;
ALTER TABLE `brt`.`t` CHANGE COLUMN `a` `a` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NULL;
ALTER TABLE `brt`.`t` ADD UNIQUE KEY `a` (`a`);
-- case: unicode_520
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NULL, PRIMARY KEY (`id`), KEY `a` (`a`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin;
-- case: fulltext_drop
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` text CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
-- case: check_drop
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` int NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
-- case: drop_constraint_unique_fk
CREATE TABLE `brt`.`p` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` int NULL, `pid` int NULL, PRIMARY KEY (`id`), UNIQUE KEY `uq` (`a`), KEY `fk` (`pid`), CONSTRAINT `fk` FOREIGN KEY (`pid`) REFERENCES `brt`.`p` (`id`) ON DELETE CASCADE) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` DROP FOREIGN KEY `fk`;
-- case: default_text_expr
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` text CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL, `j` json NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
-- case: default_expr_arith
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` datetime NULL, `b` int NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
-- case: add_col_current_date
CREATE TABLE `brt`.`t` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` ADD COLUMN `d` date NULL;
UPDATE `brt`.`t` SET `d` = current_date;
ALTER TABLE `brt`.`t` MODIFY COLUMN `d` date NULL DEFAULT (current_date);
ALTER TABLE `brt`.`t` ADD COLUMN `e` datetime NULL DEFAULT 'binrelay:clock:0';
ALTER TABLE `brt`.`t` MODIFY COLUMN `e` datetime NULL DEFAULT CURRENT_TIMESTAMP;
-- case: add_col_notnull_implicit
CREATE TABLE `brt`.`t` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` ADD COLUMN `a` int NOT NULL;
ALTER TABLE `brt`.`t` ADD COLUMN `b` varchar(3) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NOT NULL;
ALTER TABLE `brt`.`t` ADD COLUMN `c` enum('x','y') CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NOT NULL;
ALTER TABLE `brt`.`t` ADD COLUMN `d` datetime NOT NULL;
ALTER TABLE `brt`.`t` ADD COLUMN `f` blob NOT NULL;
ALTER TABLE `brt`.`t` ADD COLUMN `g` bit(3) NOT NULL;
ALTER TABLE `brt`.`t` ADD COLUMN `h` binary(3) NOT NULL;
ALTER TABLE `brt`.`t` ADD COLUMN `y` year NOT NULL;
ALTER TABLE `brt`.`t` ADD COLUMN `s` set('a') CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NOT NULL;
ALTER TABLE `brt`.`t` ADD COLUMN `de` decimal(5,2) NOT NULL;
ALTER TABLE `brt`.`t` ADD COLUMN `ti` time(2) NOT NULL;
-- case: add_json_notnull
CREATE TABLE `brt`.`t` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` ADD COLUMN `e` json NOT NULL;
-- case: enum_changes
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `e` enum('a','b') CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL, `s` set('a','b') CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` CHANGE COLUMN `e` `e` enum('z','b','a') CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL;
ALTER TABLE `brt`.`t` CHANGE COLUMN `s` `s` set('z','b','a') CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL;
-- case: varchar_to_varbinary
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` varchar(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` ADD COLUMN `binrelay_copy` varbinary(40) NULL AFTER `a`;
UPDATE `brt`.`t` SET `binrelay_copy` = `a`;
ALTER TABLE `brt`.`t` DROP COLUMN `a`;
ALTER TABLE `brt`.`t` CHANGE COLUMN `binrelay_copy` `a` varbinary(40) NULL;
-- case: blob_to_text
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` blob NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` ADD COLUMN `binrelay_copy` text CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL AFTER `a`;
UPDATE `brt`.`t` SET `binrelay_copy` = `a`;
ALTER TABLE `brt`.`t` DROP COLUMN `a`;
ALTER TABLE `brt`.`t` CHANGE COLUMN `binrelay_copy` `a` text CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL;
-- case: partition_ops
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `d` date NOT NULL, PRIMARY KEY (`id`, `d`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci PARTITION BY RANGE (to_days(`d`)) (PARTITION `p0` values less than (to_days('2020-01-01')), PARTITION `pm` values less than maxvalue);
ALTER TABLE `brt`.`t` REORGANIZE PARTITION `pm` INTO (PARTITION `p1` values less than (to_days('2022-01-01')), PARTITION `pm` values less than maxvalue);
ALTER TABLE `brt`.`t` DROP PARTITION `p0`;
ALTER TABLE `brt`.`t` ADD COLUMN `x` int NULL;
ALTER TABLE `brt`.`t` CHANGE COLUMN `x` `x` bigint NULL;
-- case: partition_modify_type
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `x` int NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci PARTITION BY HASH (`id`) PARTITIONS 2;
ALTER TABLE `brt`.`t` REMOVE PARTITIONING;
ALTER TABLE `brt`.`t` CHANGE COLUMN `x` `x` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL;
ALTER TABLE `brt`.`t` PARTITION BY HASH (`id`) PARTITIONS 2;
-- case: subpartition_drop
CREATE TABLE `brt`.`t` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci PARTITION BY RANGE (`id`) (PARTITION `a` values less than(5), PARTITION `b` values less than(10));
ALTER TABLE `brt`.`t` DROP PARTITION `a`;
-- case: gen_col_funcs
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `j` json NULL, `n` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci AS (`j`->>'$.n') STORED NULL, `m` int AS (json_length(`j`)) VIRTUAL NULL, PRIMARY KEY (`id`), KEY `n` (`n`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` DROP INDEX `n`;
ALTER TABLE `brt`.`t` DROP COLUMN `n`;
ALTER TABLE `brt`.`t` ADD COLUMN `n` varchar(30) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci AS (`j`->>'$.n') VIRTUAL NULL AFTER `j`;
ALTER TABLE `brt`.`t` ADD KEY `n` (`n`);
-- case: gen_add_stored_then_modify
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` int NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` ADD COLUMN `g` int AS (`a`+1) VIRTUAL NULL;
ALTER TABLE `brt`.`t` DROP COLUMN `g`;
ALTER TABLE `brt`.`t` ADD COLUMN `g` int AS (`a`+1) VIRTUAL NULL COMMENT 'x';
-- case: desc_invisible_index
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` int NULL, PRIMARY KEY (`id`), KEY `k` (`a`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` ALTER INDEX `k` INVISIBLE;
ALTER TABLE `brt`.`t` RENAME INDEX `k` TO `k2`;
ALTER TABLE `brt`.`t` ADD KEY `z` (`a`);
ALTER TABLE `brt`.`t` DROP INDEX `z`;
ALTER TABLE `brt`.`t` ADD KEY `y` (`a`) COMMENT 'c';
-- case: rename_case
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `Name` int NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
RENAME TABLE `brt`.`t` TO `brt`.`binrelay_spare_21ceb821ddfb8744`;
RENAME TABLE `brt`.`binrelay_spare_21ceb821ddfb8744` TO `brt`.`T`;
ALTER TABLE `brt`.`T` RENAME COLUMN `Name` TO `name`;
-- case: reserved_array
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `array` int NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
-- case: table_options
CREATE TABLE `brt`.`t` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci COMMENT = 'x';
CREATE TABLE `brt`.`u` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
CREATE TABLE `brt`.`v` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
-- case: latin1_tinytext
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `b` text CHARACTER SET latin1 COLLATE latin1_bin NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET latin1 COLLATE latin1_bin;
-- case: latin1_prefix1
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` varchar(5) CHARACTER SET latin1 COLLATE latin1_bin NULL, PRIMARY KEY (`id`), UNIQUE KEY `a` (`a`(3))) ENGINE = InnoDB CHARACTER SET latin1 COLLATE latin1_bin;
-- case: keyless_json
CREATE TABLE `brt`.`t` (`j` json NULL, `f` float NULL, `d` double NULL, `b` bit(9) NULL, `y` year NULL, `ti` time(3) NULL, `s` set('a','b') CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL, `e` enum('x','y') CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
-- case: ci_update_case_only
CREATE TABLE `brt`.`t` (`k` varchar(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NOT NULL, `v` varchar(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL, PRIMARY KEY (`k`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
-- case: on_update_ts
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `v` int NULL, `u` int NULL, `ts` timestamp(3) NULL DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3), PRIMARY KEY (`id`), UNIQUE KEY `u` (`u`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
-- case: view_funcs
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` varchar(9) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL, `d` datetime NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
-- case: view_only_full_group_by
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` int NULL, `b` int NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
-- case: rename_cross_db_fk
CREATE TABLE `brt`.`p` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
CREATE TABLE `brt`.`c` (`id` int NOT NULL, `pid` int NULL, PRIMARY KEY (`id`), KEY `pid` (`pid`), CONSTRAINT `c_ibfk_1` FOREIGN KEY (`pid`) REFERENCES `brt`.`p` (`id`) ON DELETE CASCADE) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
RENAME TABLE `brt`.`p` TO `brt`.`p2`;
-- case: truncate_fk_parent
CREATE TABLE `brt`.`p` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
CREATE TABLE `brt`.`c` (`id` int NOT NULL, `pid` int NULL, PRIMARY KEY (`id`), KEY `pid` (`pid`), CONSTRAINT `c_ibfk_1` FOREIGN KEY (`pid`) REFERENCES `brt`.`p` (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
TRUNCATE TABLE `brt`.`p`;
-- case: serial_and_types
CREATE TABLE `brt`.`t` (`id` bigint unsigned NOT NULL AUTO_INCREMENT, `a` tinyint(1) NULL, `b` char(3) CHARACTER SET utf8 COLLATE utf8_general_ci NULL, `c` varchar(3) CHARACTER SET utf8 COLLATE utf8_general_ci NULL, `d` mediumtext CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL, `e` int(5) unsigned zerofill NULL, `f` float(7,2) NULL, `g` double NULL, `h` decimal(4,0) NULL, `i` year NULL, `j` text CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL, `k` char(3) CHARACTER SET latin1 COLLATE latin1_bin NULL, `l` varchar(3) CHARACTER SET utf8mb4 COLLATE utf8mb4_bin NULL, `m` double NULL, UNIQUE KEY `id` (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
-- case: column_references
CREATE TABLE `brt`.`p` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
CREATE TABLE `brt`.`c` (`id` int NOT NULL, `pid` int NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
-- case: auto_inc_lower
CREATE TABLE `brt`.`t` (`id` int NOT NULL AUTO_INCREMENT, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` AUTO_INCREMENT = 1;
-- case: text_prefix_modify
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` varchar(200) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL, PRIMARY KEY (`id`), KEY `k` (`a`(50))) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` CHANGE COLUMN `a` `a` text CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL;
ALTER TABLE `brt`.`t` DROP INDEX `k`;
ALTER TABLE `brt`.`t` CHANGE COLUMN `a` `a` varchar(30) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL;
ALTER TABLE `brt`.`t` ADD KEY `k` (`a`);
-- case: ts_zero_default
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` datetime NOT NULL DEFAULT '0000-00-00 00:00:00', `b` timestamp NOT NULL DEFAULT 0, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` ADD COLUMN `c` int NULL;
ALTER TABLE `brt`.`t` ADD KEY `a` (`a`);
-- case: keyless_json_1_vs_1.0
CREATE TABLE `brt`.`t` (`j` json NULL) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
-- case: latin1_text
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `b` mediumtext CHARACTER SET latin1 COLLATE latin1_bin NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET latin1 COLLATE latin1_bin;
-- case: default_charset_narrow
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` ADD COLUMN `b` varchar(5) CHARACTER SET utf8 COLLATE utf8_general_ci NULL;
-- case: convert_mb3_same_family
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `email` varchar(20) CHARACTER SET utf8 COLLATE utf8_general_ci NULL, PRIMARY KEY (`id`), UNIQUE KEY `email` (`email`)) ENGINE = InnoDB CHARACTER SET utf8 COLLATE utf8_general_ci;
ALTER TABLE `brt`.`t` CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci;
ALTER TABLE `brt`.`t` CHANGE COLUMN `email` `email` varchar(20) CHARACTER SET utf8mb4 COLLATE utf8mb4_general_ci NULL;
-- case: modify_keeps_collation_after_standin
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` varchar(20) CHARACTER SET latin1 COLLATE latin1_bin NULL, PRIMARY KEY (`id`), KEY `a` (`a`)) ENGINE = InnoDB CHARACTER SET latin1 COLLATE latin1_bin;
ALTER TABLE `brt`.`t` CHANGE COLUMN `a` `a` varchar(40) CHARACTER SET latin1 COLLATE latin1_bin NULL;
ALTER TABLE `brt`.`t` CHANGE COLUMN `a` `a` varchar(50) CHARACTER SET latin1 COLLATE latin1_bin NOT NULL;
-- case: drop_constraint_fk
CREATE TABLE `brt`.`p` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `pid` int NULL, PRIMARY KEY (`id`), KEY `fk` (`pid`), CONSTRAINT `fk` FOREIGN KEY (`pid`) REFERENCES `brt`.`p` (`id`) ON DELETE CASCADE) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` DROP FOREIGN KEY `fk`;
-- case: fk_drop_col
CREATE TABLE `brt`.`p` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
CREATE TABLE `brt`.`c` (`id` int NOT NULL, `pid` int NULL, PRIMARY KEY (`id`), KEY `f` (`pid`), CONSTRAINT `f` FOREIGN KEY (`pid`) REFERENCES `brt`.`p` (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`c` DROP FOREIGN KEY `f`;
ALTER TABLE `brt`.`c` DROP INDEX `f`;
ALTER TABLE `brt`.`c` DROP COLUMN `pid`;
-- case: fk_rename_col
CREATE TABLE `brt`.`p` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
CREATE TABLE `brt`.`c` (`id` int NOT NULL, `pid` int NULL, PRIMARY KEY (`id`), KEY `f` (`pid`), CONSTRAINT `f` FOREIGN KEY (`pid`) REFERENCES `brt`.`p` (`id`) ON DELETE CASCADE) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`c` RENAME COLUMN `pid` TO `parent`;
ALTER TABLE `brt`.`p` RENAME COLUMN `id` TO `k`;
-- case: fk_keyname
CREATE TABLE `brt`.`p` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
CREATE TABLE `brt`.`c` (`id` int NOT NULL, `pid` int NULL, PRIMARY KEY (`id`), KEY `ix` (`pid`), CONSTRAINT `c_ibfk_1` FOREIGN KEY (`pid`) REFERENCES `brt`.`p` (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`c` DROP FOREIGN KEY `c_ibfk_1`;
ALTER TABLE `brt`.`c` DROP INDEX `ix`;
-- case: add_col_ts_default
CREATE TABLE `brt`.`t` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` ADD COLUMN `a` timestamp(3) NULL DEFAULT 'binrelay:clock:3' ON UPDATE CURRENT_TIMESTAMP(3);
ALTER TABLE `brt`.`t` MODIFY COLUMN `a` timestamp(3) NULL DEFAULT CURRENT_TIMESTAMP(3) ON UPDATE CURRENT_TIMESTAMP(3);
ALTER TABLE `brt`.`t` ADD COLUMN `b` datetime NOT NULL DEFAULT 'binrelay:clock:0';
ALTER TABLE `brt`.`t` MODIFY COLUMN `b` datetime NOT NULL DEFAULT CURRENT_TIMESTAMP;
ALTER TABLE `brt`.`t` ADD COLUMN `c` timestamp NULL DEFAULT '2020-01-01 00:00:00';
-- case: add_col_default_b
CREATE TABLE `brt`.`t` (`id` int NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` ADD COLUMN `j` json NULL;
UPDATE `brt`.`t` SET `j` = json_array();
ALTER TABLE `brt`.`t` MODIFY COLUMN `j` json NOT NULL DEFAULT (json_array());
-- case: modify_with_uuid_default
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `u` char(36) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL DEFAULT (uuid()), PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
-- case: enum_insert_mid_default
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `e` enum('a','b') CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NOT NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` CHANGE COLUMN `e` `e` enum('a','x','b') CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NOT NULL;
-- case: list_default_add_partition
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `c` varchar(5) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NOT NULL, PRIMARY KEY (`id`, `c`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci PARTITION BY LIST COLUMNS (`c`) (PARTITION `a` values in ('a'), PARTITION `b` values in ('b'));
ALTER TABLE `brt`.`t` ADD PARTITION (PARTITION `c` values in ('c'));
ALTER TABLE `brt`.`t` DROP PARTITION `b`;
-- case: partition_modify_widen
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `s` varchar(5) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL, `n` int NULL, `e` enum('a') CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci PARTITION BY RANGE (`id`) (PARTITION `a` values less than maxvalue);
ALTER TABLE `brt`.`t` CHANGE COLUMN `s` `s` varchar(50) CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL;
ALTER TABLE `brt`.`t` CHANGE COLUMN `n` `n` bigint NULL;
ALTER TABLE `brt`.`t` CHANGE COLUMN `e` `e` enum('a','b') CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL;
ALTER TABLE `brt`.`t` CHANGE COLUMN `s` `s` text CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci NULL;
ALTER TABLE `brt`.`t` CHANGE COLUMN `id` `id` bigint NOT NULL;
-- case: pk_add_to_keyless
CREATE TABLE `brt`.`t` (`a` int NOT NULL, `b` int NULL) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` ADD PRIMARY KEY (`a`);
ALTER TABLE `brt`.`t` DROP PRIMARY KEY;
-- case: unique_name_auto
CREATE TABLE `brt`.`t` (`id` int NOT NULL, `a` int NULL, `b` int NULL, PRIMARY KEY (`id`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` ADD UNIQUE KEY `a` (`a`, `b`);
ALTER TABLE `brt`.`t` ADD KEY `a_2` (`a`);
ALTER TABLE `brt`.`t` DROP INDEX `a_2`;
ALTER TABLE `brt`.`t` ADD KEY `functional_index` ((`a`+1));
ALTER TABLE `brt`.`t` DROP INDEX `functional_index`;
-- case: sql_require_pk
CREATE TABLE `brt`.`t` (`a` int NOT NULL, `b` int NOT NULL, PRIMARY KEY (`a`)) ENGINE = InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_0900_ai_ci;
ALTER TABLE `brt`.`t` ADD KEY `b` (`b`);
