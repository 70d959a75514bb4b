#include "tests/support/ddl/grammar.h"

#include <utility>

namespace binrelay::test {
namespace {

// A choice that is written twice is twice as likely. FeaturesOf() explains the letters.
constexpr std::string_view kDdlGrammar = R"grammar(
gap: /* a, 'b' */ | /*!99999 FOO, */ | ?m /*M!999999 BAR */ | ?y /*M! BAR */ | /**/
  | --^ it's$newline | #^ (x$newline | $newline

first_statement: $create_table | $create_table | $create_table | USE $used_database
statement: $create_table | $create_table | $create_table | $alter | $alter | $alter | $alter
  | $alter | $alter | $alter | $alter | $alter | $alter | $alter | $alter | $index_statement
  | $rename | ?P $alter_partitions | ?S $session | $rare_statement
rare_statement: $drop_table | $create_database | $alter_database | USE $used_database | $like | $like
  | ?W $view_statement | ?W $view_statement | TRUNCATE [TABLE] $table | ?D $drop_database
  | ?M CREATE SEQUENCE [IF NOT EXISTS] $new_table [START WITH 5] | OPTIMIZE TABLE $table
  | ?N CREATE TABLE $new_table [(made INT PRIMARY KEY)] [$option] [$table_charset] [AS]
    SELECT *, 1.5 AS sum, 'x' AS word FROM $other_table

session: SET sql_mode = $mode | SET sql_mode = $mode
  | SET explicit_defaults_for_timestamp = {0 $no_bare_timestamps|1} | ?e SET foreign_key_checks = {0|1|1}
  | ?F SET foreign_key_checks = 0 $unchecked
  | ?8 SET sql_generate_invisible_primary_key = {0|1}
  | SET collation_server = {latin1_swedish_ci|utf8mb4_unicode_ci}
  | ?8 SET default_collation_for_utf8mb4 = {utf8mb4_general_ci|utf8mb4_0900_ai_ci}
# Outside MySQL 8, what else runs without the checks can leave InnoDB unable to load a foreign key.
unchecked_statement: $create_table | ALTER TABLE $table ADD $foreign [, ADD $foreign|, ADD $definition]
recheck: SET foreign_key_checks = 1
mode: $back_quotes {DEFAULT|''|''|'NO_BACKSLASH_ESCAPES'|'REAL_AS_FLOAT'|'STRICT_ALL_TABLES'}
  | $back_quotes '' | $ansi_quotes {'ANSI_QUOTES'|'ANSI'|'ANSI_QUOTES,NO_BACKSLASH_ESCAPES'}

create_database: CREATE {DATABASE|SCHEMA} [IF NOT EXISTS] $new_database [$table_charset]
  | CREATE DATABASE /*!32312 IF NOT EXISTS*/ {$new_database|$database} /*!40100 $table_charset */
  | ?mD CREATE OR REPLACE DATABASE {$new_database|$database} [$table_charset]
alter_database: ALTER {DATABASE|SCHEMA} {$database|$database|} $table_charset
drop_database: DROP {DATABASE|SCHEMA} [IF EXISTS] $database

create_table: CREATE {TABLE|TABLE|TABLE IF NOT EXISTS|?m OR REPLACE TABLE} $new_table $table_body
  | CREATE TABLE $new_table $table_body | CREATE TABLE $new_table $table_body
table_body: ($id, $columns {|, $key|, $key, $key|, $key, $key, $key}) [$option] [$table_charset]
  | ($id, $columns {|, $key|, $key, $key}) [$option [{,|} $option]]
  | ($columns {|, $key|, $key, $key}) [$option] [$table_charset]
  | ?P {($id, $plain_columns) [$table_charset] $partitioning|($id, $columns)}
id: $new_id_column INT {PRIMARY KEY|NOT NULL PRIMARY KEY|KEY|AUTO_INCREMENT PRIMARY KEY|UNIQUE
  |NOT NULL UNIQUE KEY|PRIMARY KEY UNIQUE|SERIAL DEFAULT VALUE|AUTO_INCREMENT UNIQUE}
  | $new_id_column INTEGER [NOT NULL] [AUTO_INCREMENT], [CONSTRAINT [$name]] PRIMARY KEY ($again)
columns: $plain_columns, $definition {|, $definition|, $definition, $definition}
plain_columns: $new_int_column INT [NOT NULL], $new_text_column VARCHAR(20) [NOT NULL]
like: CREATE TABLE [IF NOT EXISTS] $new_table {LIKE $other_table|(LIKE $other_table)}
drop_table: DROP {TABLE|TABLES} [IF EXISTS] $table [CASCADE] | DROP TABLE $table, $table
  | DROP TABLE IF EXISTS $new_table, $table
rename: RENAME TABLE $table TO $new_table | RENAME TABLE $table TO $new_table, $again TO $new_table
  | RENAME TABLE $table TO swap, $table TO $earlier, swap TO $again
  | ALTER TABLE $table RENAME [TO|AS] $new_table
  | ALTER TABLE $plain_table {RENAME $new_table, $clause|$clause, RENAME TO $new_table}
  | ?m RENAME TABLE IF EXISTS {$table|$new_table} [NOWAIT] TO $new_table
view_statement: CREATE [OR REPLACE] [ALGORITHM = MERGE] [SQL SECURITY INVOKER] VIEW $new_table AS $query
  | CREATE VIEW $new_table AS $query | ALTER VIEW $view AS $query | DROP VIEW [IF EXISTS] $view
  | RENAME TABLE $view TO $new_table | DROP TABLE IF EXISTS $view | DROP VIEW IF EXISTS $table
query: SELECT 1 AS one | SELECT * FROM $other_table | SELECT x.* FROM $other_table AS x

definition: $new_int_column $int [?F [CONSTRAINT $name] REFERENCES $parent [$actions]]
  | $new_int_column $int [?C $inline_check] | $new_text_column $text | $new_text_column $text
  | $new_large_column $large | $new_time_column $time | $new_other_column $timestamp
  | $new_other_column $number | $new_other_column $other | $new_other_column $members
  | ?G $generated | {$new_shape_column $shape|$new_other_column $number}
any_type: $int | $int | $text | $text | $large | $time | $timestamp | $number | $other | $members
attributes: [NOT NULL|NOT NULL|NULL] [COMMENT $string|[UNIQUE [KEY]]|?N [INVISIBLE]|?8 VISIBLE
  |?y COLUMN_FORMAT FIXED|/*!50100 COMMENT 'v' */]
int: {INT|INT|INTEGER|INT4|INT(11)|INT(5) SIGNED} [DEFAULT $int_value] $attributes
int_value: 0 | 7 | -1 | +3 | '5' | NULL | TRUE | 0x10 | b'11' | 1.0 | 1e1 | ?NG (1 + 2) | ?N (4)
  | ?NG (FLOOR(RAND() * 9)) | ?MG ABS(-3) | ?N (NULL) | ?N (-4)
number: $number_type [UNSIGNED|ZEROFILL|SIGNED|UNSIGNED ZEROFILL] [DEFAULT {0|1|'1'|.5|1.|0.5e-1}]
    $attributes
  | {BOOL|BOOLEAN|TINYINT(1)} [DEFAULT {TRUE|FALSE}] $attributes | ?V {SERIAL|BIGINT}
number_type: TINYINT | TINYINT(1) | INT1 | SMALLINT | INT2(3) | MEDIUMINT | MIDDLEINT | INT3 | INT(0)
  | BIGINT | INT8 | BIGINT(20) | DECIMAL | DEC(5) | NUMERIC(12, 3) | FIXED(65,30) | DECIMAL(0)
  | FLOAT | FLOAT4 | FLOAT(10) | FLOAT(30) | FLOAT(7, 2) | DOUBLE | FLOAT8 | DOUBLE PRECISION
  | DOUBLE(12,4) | REAL | REAL(8,2) | FLOAT(0)
text: $text_type [$column_charset] [DEFAULT $text_value] $attributes
  | $text_type [$column_charset] [DEFAULT $text_value] $attributes [COLLATE utf8mb4_bin]
  | {NCHAR(5)|NATIONAL CHAR|NVARCHAR(9)|NATIONAL VARCHAR(30)|NCHAR VARCHAR(7)|NCHAR VARYING(8)
    |NATIONAL CHARACTER VARYING(6)} [BINARY|COLLATE utf8_unicode_ci] $attributes
text_type: CHAR | CHAR(10) | CHARACTER(255) | VARCHAR(10) | VARCHAR(40) | VARCHAR(255)
  | CHAR VARYING(12) | CHARACTER VARYING(100) | VARCHARACTER(20)
  | {VARCHAR(800)|VARCHAR(4000)|VARCHAR(20000)|VARCHAR(70000)|CHAR(0)|?M VARCHAR(50) COMPRESSED}
text_value: '' | 'x' | $string | 'a' 'b' | _latin1'z' | N'n' | X'41' | 12 | NULL | _utf8mb4 0x42
  | ?NG (CONCAT('a', 'b')) | ?N ('p') | ?NG ('1' ^|^| '0')
# MySQL 5.7 can garble a backslash in a definition with each ALTER.
string: 'it''s' | ?n 'a\\b' | 'é^ ü' | '/*^ -^ */' | 'a,b)' | '"' | 'c'
large: {TINYTEXT|TEXT|MEDIUMTEXT|LONGTEXT|TEXT(60)|TEXT(100)|TEXT(20000)|LONG|LONG VARCHAR|TEXT(0)}
    [$column_charset] $large_attributes
  | {TINYBLOB|BLOB|MEDIUMBLOB|LONGBLOB|BLOB(255)|BLOB(70000)|LONG VARBINARY|?M BLOB COMPRESSED}
    $large_attributes
  | JSON [NOT NULL] [DEFAULT NULL|?NG DEFAULT (JSON_ARRAY())|?MC CHECK ($again <> '1')]
large_attributes: [NOT NULL] [DEFAULT NULL|?N DEFAULT ('x')|DEFAULT ''|?M DEFAULT 'x'|?M UNIQUE]
time: DATE [DEFAULT {'2020-01-02'|20200102|DATE '2020-01-02'|?NG (CURRENT_DATE)}] $attributes
  | DATETIME[(0)] [DEFAULT {'2020-01-02^ 03:04:05'|?G $now|?NG (NOW())}] [ON UPDATE $now] $attributes
  | DATETIME(3) [?G DEFAULT {NOW(3)|CURRENT_TIMESTAMP(3)|?M NOW()|?M NOW(1)|?M NOW(6)}]
    [ON UPDATE NOW(3)] $attributes
timestamp: TIMESTAMP $attributes | TIMESTAMP(6) [NULL] [?G DEFAULT NOW(6)]
  | TIMESTAMP [DEFAULT {0|'2020-01-02^ 03:04:05'|NULL|?G $now}] [ON UPDATE $now] $attributes
now: CURRENT_TIMESTAMP | CURRENT_TIMESTAMP() | NOW() | LOCALTIME | LOCALTIMESTAMP() | NOW(0)
other: {BIT|BIT(9)|BIT(64)} [DEFAULT {b'1'|0|0b1}] $attributes
  | {YEAR|YEAR(4)|SQL_TSI_YEAR|YEAR UNSIGNED} [DEFAULT 2001] $attributes
  | TIME[(2)] [DEFAULT '-1:02:03'] $attributes
  | {BINARY|BINARY(8)|VARBINARY(30)|CHAR(4) BYTE} [DEFAULT {'a'|0xff|x'00'|''}] $attributes
  | ?M {UUID|INET6|INET4} $attributes | ?9 VECTOR[(3)]
members: {ENUM|SET}('a', {'b^ '|'it''s'|0x62|x'63'|?n 'a\\b'|b'1100010'|'^ c'} [, 'Z'])
    [$column_charset] [DEFAULT 'a'] $attributes
  | {ENUM|SET}('a', {'b'|'é'}) CHARSET {latin1|utf8mb4} $attributes
shape: {GEOMETRY|POINT|LINESTRING|POLYGON|MULTIPOINT|MULTILINESTRING|MULTIPOLYGON|GEOMETRYCOLLECTION
    |?8 GEOMCOLLECTION} [?M REF_SYSTEM_ID = 4326] {NOT NULL|NOT NULL|} [?8 SRID 4326]
generated: $new_other_column {INT|BIGINT} [GENERATED ALWAYS] AS ($int_expression) $storage
  | $new_other_column VARCHAR(99) [CHARSET latin1] AS ($text_expression) $storage
  | $new_other_column {DATE|TIMESTAMP} AS ($time_column + INTERVAL 1 DAY) $storage
storage: {|VIRTUAL|STORED|?m PERSISTENT} [?Y NOT NULL|UNIQUE|COMMENT 'g'|?N INVISIBLE]
int_expression: $int_column + 1 | $int_column*2 - $int_column | LENGTH($text_column) | 5
  | EXTRACT(YEAR FROM $time_column) | CASE WHEN $int_column > 1 THEN $int_column ELSE 0 END
  | $int_column ^|^| 1 | $int_column DIV 2 | -$int_column | $int_column << 1 | $int_column <=> 2
text_expression: CONCAT($text_column, $string) | UPPER($text_column) | LEFT($text_column, 2)
  | CAST($int_column AS CHAR) | TRIM(LEADING 'a' FROM $text_column)

charset: latin1 | utf8 | utf8mb3 | utf8mb4 | 'utf8mb4' | ascii | binary | `gbk` | ucs2 | utf16
collation: latin1_bin | latin1_general_cs | utf8_bin | utf8_unicode_ci | utf8mb4_general_ci
  | utf8mb4_bin | 'utf8mb4_unicode_520_ci' | ?8 utf8mb4_0900_as_cs | ?M utf8mb4_nopad_bin
  | ?M {uca1400_ai_ci|utf8mb4_uca1400_as_cs} | `binary`
charset_word: CHARACTER SET | CHARSET | CHAR SET
column_charset: $charset_word $charset | $charset_word $charset | COLLATE $collation | BINARY
  | CHARSET latin1 {BINARY|COLLATE latin1_german1_ci|?m COLLATE DEFAULT} | BINARY CHARSET $charset
  | {ASCII|UNICODE|ASCII BINARY|BINARY UNICODE}
table_charset: [DEFAULT] $charset_word [=] $charset | [DEFAULT] COLLATE [=] $collation
  | DEFAULT CHARSET=utf8mb4 COLLATE=utf8mb4_unicode_ci | COLLATE latin1_bin CHARSET latin1
  | {CHARSET $charset|CHARSET DEFAULT|COLLATE DEFAULT|CHARSET latin1 COLLATE DEFAULT}
option: ENGINE [=] {InnoDB|'innodb'|INNOBASE} | ?E ENGINE = {MyISAM|MyISAM|MEMORY|HEAP|Aria|Nonesuch}
  | COMMENT [=] {$string|''} | AUTO_INCREMENT = 100 | ROW_FORMAT = {DYNAMIC|COMPACT|DEFAULT|REDUNDANT}
  | {STATS_PERSISTENT|STATS_AUTO_RECALC|PACK_KEYS} = {0|1|DEFAULT}
  | {MAX_ROWS|MIN_ROWS|AVG_ROW_LENGTH} {0|100} | {CHECKSUM|DELAY_KEY_WRITE} = {0|1}

key: $plain_key | $plain_key | $plain_key | $unique_key | $unique_key | ?F $foreign | ?F $foreign
  | ?F $foreign | ?C $table_check | ?C $table_check | $rare_key
plain_key: {KEY|INDEX} [$name] [USING BTREE] ($parts) $key_options
unique_key: [CONSTRAINT [$name]] UNIQUE [KEY|INDEX] [$name] ($parts) $key_options
rare_key: FULLTEXT [KEY|INDEX] [$name] ($text_column) [?Y WITH PARSER ngram]
  | SPATIAL [KEY|INDEX] [$name] ($shape_column) | [CONSTRAINT $name] PRIMARY KEY ($parts)
  | ?M UNIQUE ($large_column [, $int_column]) | KEY ({$large_column|$shape_column})
parts: $part | $part | $int_column | $int_column, $part | $part, $part
part: $keyable_column | $keyable_column [ASC|DESC] | $int_column | $text_column({1|5|10|20})
  | {$large_column({10|255|1000})|$keyable_column} | ?8G {($int_expression) [DESC]|$keyable_column}
key_options: [COMMENT $string|USING {BTREE|HASH}|?8 {INVISIBLE|VISIBLE}|?M {IGNORED|NOT IGNORED}]
foreign: [CONSTRAINT {$name|$name|}] FOREIGN KEY [$name] ($int_column) REFERENCES $parent [$actions]
actions: [MATCH SIMPLE] {ON DELETE $action [ON UPDATE $action]|ON UPDATE $action [ON DELETE $action]}
action: CASCADE | CASCADE | SET NULL | RESTRICT | NO ACTION
table_check: [CONSTRAINT {$name|$name|}] CHECK ($condition) [?8 [NOT] ENFORCED]
inline_check: [?Y CONSTRAINT $name] CHECK ($again <> 9) [?8 NOT ENFORCED]
condition: $int_column > -9 | $int_column <> $int_column + 1 | $text_column NOT IN ('q', $string)
  | $keyable_column IS NOT NULL OR $int_column BETWEEN -5 AND 5 | 1 < 2

alter: ALTER TABLE $table $clause | ALTER TABLE $table $clause, $clause
  | ALTER TABLE $table $clause, $clause [, $clause] [, ALGORITHM = {COPY|INPLACE}|, LOCK DEFAULT]
  | ALTER TABLE $table {$clause|$clause|$clause|[$clause,] ORDER BY $keyable_column [DESC]}
  | ?m ALTER [ONLINE|?V IGNORE] TABLE [IF EXISTS] $table [NOWAIT] $conditional [, $conditional|, $clause]
clause: ADD [COLUMN] $definition [$position] | ADD [COLUMN] $definition [$position]
  | ADD $key | ADD $key | ADD $key | DROP [COLUMN] $column | $drop_key | $drop_key
  | ?V $redefine | ?V $redefine | $tweak | $tweak | $rare_clause
position: FIRST | AFTER $column | AFTER $column
redefine: MODIFY [COLUMN] $column $any_type [$position] | MODIFY $int_column $int [$position]
  | CHANGE [COLUMN] $column $new_other_column $any_type [$position]
  | CHANGE $int_column $new_int_column INT [NOT NULL] | MODIFY $text_column $text
  | CHANGE $column $again $any_type | MODIFY $int_column INT {PRIMARY KEY|UNIQUE}
  | $swappable CHANGE $int_column swap INT, CHANGE $int_column $earlier INT [$position]
drop_key: DROP {KEY|INDEX} $index | DROP {KEY|INDEX} $index [, ADD $plain_key] | DROP PRIMARY KEY
  | DROP FOREIGN KEY $foreign_key [, ADD $foreign] | ?8 DROP CHECK $check [, ADD $table_check]
  | ?N DROP CONSTRAINT {$check|$foreign_key|$index} | DROP PRIMARY KEY, ADD PRIMARY KEY ($parts)
tweak: ALTER [COLUMN] {$loose_column SET DEFAULT $int_value|$int_column SET DEFAULT 7}
  | ALTER [COLUMN] {$int_column|$text_column|$time_column} DROP DEFAULT
  | ALTER $text_column SET DEFAULT $text_value | ?N RENAME COLUMN $column TO $new_other_column
  | ?N RENAME COLUMN $int_column TO $new_int_column | RENAME {INDEX|KEY} $index TO $name
  | ?8 ALTER $column SET {VISIBLE|INVISIBLE} | ?8 ALTER INDEX $index {VISIBLE|INVISIBLE}
  | ?M ALTER INDEX $index [NOT] IGNORED | ?8 ALTER {CHECK|CONSTRAINT} $check [NOT] ENFORCED
rare_clause: ADD [COLUMN] ($definition, $definition [, $key]) | $option [$option] | $option
  | $table_charset | ?V CONVERT TO $charset_word {$charset|latin1 COLLATE latin1_bin|DEFAULT}
  | ?V CONVERT TO CHARSET $charset | {FORCE|DISABLE KEYS|ENABLE KEYS}
  | ?V DROP $column, ADD $again $any_type [$position]
  | ?N $swappable RENAME COLUMN $column TO $column, RENAME COLUMN $again TO $earlier
  | ?V ADD $new_int_column INT AUTO_INCREMENT {UNIQUE|PRIMARY KEY} [FIRST]
  | ?PV {$partitioning|REMOVE PARTITIONING}
conditional: ADD [COLUMN] IF NOT EXISTS {$definition|$column $any_type} [$position]
  | DROP [COLUMN] IF EXISTS {$column|$name} | ?V MODIFY IF EXISTS {$column|$name} $any_type
  | ?V CHANGE IF EXISTS {$column|$name} $new_other_column $any_type
  | ADD {KEY|UNIQUE KEY} IF NOT EXISTS {|$name|$index} ($parts) | DROP KEY IF EXISTS {$index|$name}
  | ADD PRIMARY KEY IF NOT EXISTS ($int_column) | DROP FOREIGN KEY IF EXISTS {$foreign_key|$name}
  | ?F ADD [CONSTRAINT $name] FOREIGN KEY IF NOT EXISTS {|$name|$foreign_key} ($int_column)
    REFERENCES $parent
  | ?C ADD CONSTRAINT IF NOT EXISTS {$name|$check} CHECK ($condition)
  | DROP CONSTRAINT IF EXISTS {$name|$check|$index}
  | RENAME {COLUMN IF EXISTS {$column|$name}|INDEX IF EXISTS {$index|$name}} TO $name
index_statement: {CREATE [UNIQUE] INDEX|?m CREATE OR REPLACE INDEX|?m CREATE INDEX IF NOT EXISTS}
    $name [USING BTREE] ON $table ($parts) $key_options [ALGORITHM = DEFAULT] [LOCK = DEFAULT]
  | CREATE FULLTEXT INDEX $name ON $table ($text_column)
  | DROP INDEX [?m IF EXISTS] {$name|`PRIMARY`|a|b|id} ON $table [ALGORITHM = COPY]

partitioning: PARTITION BY [LINEAR] {HASH (id)|HASH (id + 1)|KEY (id)|KEY ()|KEY ALGORITHM = 2 (ID)}
    {|PARTITIONS 3|PARTITIONS 2|(PARTITION $new_partition, PARTITION $new_partition COMMENT 'c')}
  | PARTITION BY RANGE [COLUMNS] (id) ($range, $range [, PARTITION rest VALUES LESS THAN (MAXVALUE)])
  | /*!50100 PARTITION BY LIST [COLUMNS] (`id`) ($list, $list [?m , PARTITION rest DEFAULT]) */
  | PARTITION BY RANGE (id) SUBPARTITION BY {HASH|KEY} (id) {[SUBPARTITIONS 2] ($range, $range)
    |($range (SUBPARTITION $new_partition, SUBPARTITION $new_partition))}
range: PARTITION $new_partition VALUES LESS THAN ($bound) [COMMENT = $string]
list: PARTITION $new_partition VALUES IN ($bound [, -$bound])
alter_partitions: ALTER TABLE $partitioned_table $partition_clause
partition_clause: ADD PARTITION [?m IF NOT EXISTS] ({$range|$range|$list|PARTITION $new_partition})
  | ADD PARTITION PARTITIONS 2 | ?V DROP PARTITION [?m IF EXISTS] $partition [, $partition]
  | COALESCE PARTITION 1 | ?V TRUNCATE PARTITION {ALL|$partition} | REMOVE PARTITIONING
  | REORGANIZE PARTITION {$partition|rest} INTO ({$range|$list|$range, $range})
  | {REBUILD|ANALYZE|OPTIMIZE} PARTITION {ALL|$partition} | $partitioning
  | ?V EXCHANGE PARTITION $partition WITH TABLE $other_table
)grammar";

}  // namespace

std::string_view DdlGrammar() { return kDdlGrammar; }

// Small letters are for spellings, which only the server itself must know.
std::string FeaturesOf(const DdlRepertoire& repertoire) {
  const schema::ServerVersion server = repertoire.server;
  const schema::ServerVersion target = repertoire.target.value_or(server);
  const auto is_new = [](schema::ServerVersion each) {
    return each.IsMySql(80023) || each.IsMariaDb(100600);
  };
  std::string features;
  for (const auto& [letter, is_on] : {
           std::pair{'m', server.is_mariadb()},
           {'y', !server.is_mariadb()},
           {'n', is_new(server)},
           {'e', server.IsMySql(80023)},
           {'M', server.is_mariadb() && target.is_mariadb()},
           {'Y', !server.is_mariadb() && !target.is_mariadb()},
           {'8', server.IsMySql(80023) && target.IsMySql(80023)},
           {'9', server.IsMySql(90000) && target.IsMySql(90000)},
           {'N', is_new(server) && is_new(target)},
           {'V', repertoire.converts_values},
           {'G', repertoire.computes_values},
           {'E', repertoire.other_engines},
           {'F', repertoire.foreign_keys},
           {'C', repertoire.checks},
           {'P', repertoire.partitions},
           {'W', repertoire.views},
           {'S', repertoire.changes_session},
           {'D', repertoire.drops_databases},
       }) {
    if (is_on) features += letter;
  }
  return features;
}

}  // namespace binrelay::test
