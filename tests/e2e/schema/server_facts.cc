#include <fmt/core.h>

#include <utility>
#include <vector>

#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "tests/e2e/schema/facts.h"

namespace binrelay::test {
namespace {

using harness::Client;

std::string CellOr(const Client::Row& row, const std::string& column, const std::string& absent) {
  const auto cell = row.find(column);
  return cell == row.end() || cell->second == "NULL" ? absent : cell->second;
}

// Without the widths that have no effect, which only some servers show.
std::string ShownType(const Client::Row& column) {
  std::string type = column.at("COLUMN_TYPE");
  const std::string& name = column.at("DATA_TYPE");
  if (name == "geomcollection") return "geometrycollection";
  if (Contains(type, " /*")) type = type.substr(0, type.find(" /*")) + " compressed";
  const bool is_integer = schema::IsAmong(name, "tinyint smallint mediumint int bigint year");
  if (is_integer && Contains(type, "(") && !Contains(type, "zerofill") && type != "tinyint(1)") {
    type.erase(name.size(), type.find(')') + 1 - name.size());
  }
  return type;
}

// With each ALTER, MySQL 8 moves an expression's strings, such as _utf8mb4\'a\', to the table's
// character set. The other servers show that strings are printed well.
std::string WithoutTaggedStrings(std::string text) {
  for (std::size_t open = 0; (open = text.find("\\'", open)) != std::string::npos;) {
    const std::size_t tag = text.rfind('_', open);
    std::size_t end = open + 2;
    while (end < text.size() && text.compare(end, 2, "\\'") != 0) {
      end += text.compare(end, 2, "\\\\") == 0 ? (text[end + 2] == '\\' ? 4U : 3U) : 1U;
    }
    if (tag == std::string::npos) break;
    text = text.substr(0, tag) + "?" + text.substr(std::min(end + 2, text.size()));
    open = tag;
  }
  return text;
}

class FactReader {
 public:
  FactReader(Client& client, schema::ServerVersion server, std::string database, Detail detail)
      : client_(client), server_(server), database_(std::move(database)), detail_(detail) {}

  std::map<std::string, Facts> Run() {
    for (const Client::Row& row : Select("TABLES", "TABLE_SCHEMA")) ReadTable(row);
    if (engines_.empty()) return tables_;
    for (const Client::Row& row : Select("COLUMNS", "TABLE_SCHEMA")) ReadColumn(row);
    for (const Client::Row& row : Select("STATISTICS", "TABLE_SCHEMA")) ReadKeyPart(row);
    ReadForeignKeys();
    ReadChecks();
    for (const Client::Row& row : Select("PARTITIONS", "TABLE_SCHEMA")) ReadPartition(row);
    return tables_;
  }

 private:
  std::vector<Client::Row> Select(std::string_view view, std::string_view column) {
    // A row does not tell NULL from the default (NULL).
    const std::string_view more =
        view == "COLUMNS" ? ", COLUMN_DEFAULT IS NULL AS LACKS_DEFAULT" : "";
    return client_.Query(fmt::format("SELECT *{} FROM information_schema.{} WHERE {} = {}", more,
                                     view, column, Quoted(database_)));
  }

  // Of a view or a sequence, the model knows no more than that.
  void Add(const Client::Row& row, std::string fact) {
    const std::string& table = row.at("TABLE_NAME");
    if (engines_.contains(table)) tables_[table].insert(std::move(fact));
  }
  void AddDetail(const Client::Row& row, const std::string& of,
                 const std::vector<std::string>& columns) {
    if (detail_ != Detail::kAll) return;
    for (const std::string& column : columns) {
      std::string text = WithoutTaggedStrings(CellOr(row, column, ""));
      // Aria shows this default only after an ALTER.
      if (const std::size_t at = text.find("page_checksum=1 "); at != std::string::npos)
        text.erase(at, 16);
      if (Contains(text, "`"))
        text = schema::FoldCase(text);  // Names are shown as they were written.
      Add(row, fmt::format("{} of {}: {}", column, of, text));
    }
  }

  void ReadTable(const Client::Row& row) {
    if (row.at("TABLE_TYPE") != "BASE TABLE") {
      tables_[row.at("TABLE_NAME")] = {row.at("TABLE_TYPE")};
      return;
    }
    const std::string& engine = engines_[row.at("TABLE_NAME")] = ToLower(row.at("ENGINE"));
    Add(row,
        fmt::format("table: {} {}", engine, schema::CanonicalCollation(row.at("TABLE_COLLATION"))));
    AddDetail(row, "the table", {"CREATE_OPTIONS", "TABLE_COMMENT"});
  }

  std::string_view DefaultKind(const Client::Row& row) const {
    const std::string value = ToLower(row.at("COLUMN_DEFAULT"));
    if (Contains(row.at("EXTRA"), "L GENERATED") || Contains(row.at("EXTRA"), "STORED"))
      return "none";
    const bool is_computed = Contains(row.at("EXTRA"), "DEFAULT_GENERATED");
    if (row.at("LACKS_DEFAULT") == "1" || (value == "null" && !is_computed)) return "none";
    const std::string digits = CellOr(row, "DATETIME_PRECISION", "");
    if (value == "current_timestamp" || value == "current_timestamp(" + digits + ")" ||
        (value == "current_timestamp()" && digits == "0")) {
      return "now";
    }
    if (!server_.is_mariadb()) return is_computed ? "expression" : "literal";
    const bool is_number = value.find_first_not_of("0123456789.-e") == std::string::npos;
    const bool is_string = (value.find('\'') <= 1 || value.starts_with("_utf8")) &&
                           value.ends_with('\'') && !Contains(value, "' ");
    return is_number || is_string ? "literal" : "expression";
  }

  void ReadColumn(const Client::Row& row) {
    const std::string& name = row.at("COLUMN_NAME");
    const bool has_members = schema::IsAmong(row.at("DATA_TYPE"), "enum set");
    const auto extra = [&row](std::string_view word, std::string_view fact) {
      return Contains(row.at("EXTRA"), word) ? fact : "";
    };
    Add(row, fmt::format("column {} {}: {} [{}] {} default {}{}{}{}{}{} srid {} '{}'",
                         row.at("ORDINAL_POSITION"), name, ShownType(row),
                         schema::CanonicalCollation(
                             CellOr(row, "COLLATION_NAME", has_members ? "binary" : "")),
                         row.at("IS_NULLABLE") == "YES" ? "null" : "not null", DefaultKind(row),
                         extra("on update", " updates"), extra("auto_increment", " counts"),
                         extra("VIRTUAL", " virtual"), extra("STORED", " stored"),
                         extra("INVISIBLE", " invisible"), CellOr(row, "SRS_ID", "NULL"),
                         row.at("COLUMN_COMMENT")));
    if (row.at("COLUMN_KEY") == "PRI") Add(row, "clustered by " + name);
    AddDetail(row, name, {DefaultKind(row) == "none" ? "GENERATION_EXPRESSION" : "COLUMN_DEFAULT"});
  }

  void ReadKeyPart(const Client::Row& row) {
    const std::string& type = row.at("INDEX_TYPE");
    const bool is_special = type == "FULLTEXT" || type == "SPATIAL";
    const bool is_hashed = type == "HASH" && engines_[row.at("TABLE_NAME")] != "memory";
    const bool is_invisible =
        CellOr(row, "IS_VISIBLE", "") == "NO" || CellOr(row, "IGNORED", "") == "YES";
    const std::string name =
        fmt::format("index {} part {}", row.at("INDEX_NAME"), row.at("SEQ_IN_INDEX"));
    Add(row, fmt::format(
                 "{}: {} {}({}){}{}{} '{}'", name,
                 is_special                    ? type
                 : row.at("NON_UNIQUE") == "0" ? "unique"
                                               : "plain",
                 CellOr(row, "COLUMN_NAME", ""), is_special ? "0" : CellOr(row, "SUB_PART", "0"),
                 row.at("COLLATION") == "D" ? " descending" : "", is_invisible ? " invisible" : "",
                 is_hashed ? " hashed" : "", row.at("INDEX_COMMENT")));
    AddDetail(row, name, {"EXPRESSION"});
  }

  // InnoDB takes RESTRICT and NO ACTION for the same, and servers differ in which they show. They
  // also differ in whether a column is shown as it was written.
  void ReadForeignKeys() {
    const auto action = [](const std::string& shown) {
      return shown == "NO ACTION" ? "RESTRICT" : shown;
    };
    const auto keys = Select("REFERENTIAL_CONSTRAINTS", "CONSTRAINT_SCHEMA");
    for (const Client::Row& row : keys) {
      Add(row, fmt::format("foreign key {}: on delete {} on update {}", row.at("CONSTRAINT_NAME"),
                           action(row.at("DELETE_RULE")), action(row.at("UPDATE_RULE"))));
    }
    if (keys.empty()) return;
    for (const Client::Row& row : Select("KEY_COLUMN_USAGE", "TABLE_SCHEMA")) {
      if (row.at("REFERENCED_TABLE_NAME") == "NULL") continue;
      Add(row, fmt::format("foreign key {} part {}: {} to {}.{} ({})", row.at("CONSTRAINT_NAME"),
                           row.at("ORDINAL_POSITION"), schema::FoldCase(row.at("COLUMN_NAME")),
                           row.at("REFERENCED_TABLE_SCHEMA"), row.at("REFERENCED_TABLE_NAME"),
                           schema::FoldCase(row.at("REFERENCED_COLUMN_NAME"))));
    }
  }

  void ReadChecks() {
    if (!server_.is_mariadb() && !server_.IsMySql(80016)) return;
    const auto checks = server_.is_mariadb()
                            ? Select("CHECK_CONSTRAINTS", "CONSTRAINT_SCHEMA")
                            : Select(
                                  "TABLE_CONSTRAINTS NATURAL JOIN "
                                  "information_schema.CHECK_CONSTRAINTS",
                                  "CONSTRAINT_TYPE = 'CHECK' AND CONSTRAINT_SCHEMA");
    for (const Client::Row& row : checks) {
      const bool is_of_column = CellOr(row, "LEVEL", "") == "Column";
      const std::string name = is_of_column ? "a column" : row.at("CONSTRAINT_NAME");
      Add(row, is_of_column ? "checks of columns"
                            : fmt::format("check {}: {}", name, CellOr(row, "ENFORCED", "YES")));
      AddDetail(row, name, {"CHECK_CLAUSE"});
    }
  }

  void ReadPartition(const Client::Row& row) {
    const std::string& name = row.at("PARTITION_NAME");
    if (name == "NULL") return;
    Add(row, fmt::format("partition {} {}: {} {} {}", row.at("PARTITION_ORDINAL_POSITION"), name,
                         row.at("PARTITION_METHOD"), row.at("SUBPARTITION_METHOD"),
                         row.at("SUBPARTITION_NAME")));
    AddDetail(row, name, {"PARTITION_DESCRIPTION", "PARTITION_COMMENT"});
  }

  Client& client_;
  schema::ServerVersion server_;
  std::string database_;
  Detail detail_;
  std::map<std::string, std::string> engines_;
  std::map<std::string, Facts> tables_;
};

}  // namespace

std::map<std::string, Facts> ReadFacts(Client& client, schema::ServerVersion server,
                                       const std::string& database, Detail detail) {
  return FactReader(client, server, database, detail).Run();
}

}  // namespace binrelay::test
