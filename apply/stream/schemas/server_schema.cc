#include "apply/stream/schemas/server_schema.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "apply/stream/schemas/definitions.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

// The limit overrides sql_select_limit.
constexpr std::string_view kInUserDatabases =
    "NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema') LIMIT 4294967295";

class ServerSchemaReader {
 public:
  ServerSchemaReader(const QueryFunction& query, const std::function<bool(const TableName&)>& wants)
      : query_(query), wants_(wants) {}

  Result<ServerSchema> Run() {
    TRY(ReadVariables());
    if (variables_.contains("binrelay_epoch") || !variables_.contains("version")) return read_;
    TRY_ASSIGN(read_.from, ReadPosition());
    TRY(ReadGrants());
    TRY(ReadDatabases());
    if (!read_.seed.databases.empty()) {
      // Under other modes, SHOW CREATE TABLE leaves things out or quotes them otherwise.
      TRY(query_("SET SESSION sql_mode = ''"));
      const Status tables = ReadTables();
      TRY(query_("SET SESSION sql_mode = " + Quoted(variables_["sql_mode"])));
      TRY(tables);
      TRY(ReadTriggers());
    }
    TRY_ASSIGN(read_.until, ReadPosition());
    return std::move(read_);
  }

 private:
  // What the server refuses has no rows, and leaves the seed incomplete.
  Result<std::vector<Row>> Ask(const std::string& sql, std::size_t columns) {
    Result<ResultSet> result = query_(sql);
    if (result.ok() && result->columns.size() >= columns) return std::move(result->rows);
    if (result.status().code() != Status::Code::kServer) TRY(result.status());
    read_.seed.is_complete = false;
    return std::vector<Row>();
  }

  TableName NameIn(const Row& row, bool has_table = true) const {
    const TableName name{row[0].value_or(""), has_table ? row[1].value_or("") : ""};
    return read_.rules.lower_case_table_names == 0 ? name : schema::FoldCase(name);
  }

  Status ReadVariables() {
    TRY_ASSIGN(const std::vector<Row> rows,
               Ask("SHOW VARIABLES WHERE Variable_name IN ('version', 'server_id', 'server_uuid', "
                   "'sql_mode', 'default_storage_engine', 'lower_case_table_names', "
                   "'binrelay_epoch')",
                   2));
    for (const Row& row : rows) variables_[ToLower(row[0].value_or(""))] = row[1].value_or("");
    const auto variable = [this](std::string_view name) {
      const auto found = variables_.find(std::string(name));
      return found == variables_.end() ? "" : found->second;
    };
    read_.rules = schema::ServerRules::Of(variable);
    read_.server = {read_.rules.version.flavor,
                    Uuid::Parse(variable("server_uuid")).value_or(Uuid()),
                    static_cast<std::uint32_t>(ParseUnsigned(variable("server_id")).value_or(0))};
    return Status::Ok();
  }

  Result<std::optional<Position>> ReadPosition() {
    const bool has_new_wording = read_.rules.version.IsMySql(80200);
    TRY_ASSIGN(const std::vector<Row> rows,
               Ask(has_new_wording ? "SHOW BINARY LOG STATUS" : "SHOW MASTER STATUS", 2));
    if (rows.empty()) return std::nullopt;
    return Position::Parse(rows[0][0].value_or("") + ":" + rows[0][1].value_or(""));
  }

  // Only an account that may read every table can tell that some table does not exist.
  Status ReadGrants() {
    TRY_ASSIGN(const std::vector<Row> rows, Ask("SHOW GRANTS", 1));
    bool reads_all = false, has_exceptions = false;
    for (const Row& row : rows) {
      const std::string grant = row[0].value_or("");
      const bool reads = grant.starts_with("GRANT SELECT") || grant.starts_with("GRANT ALL ");
      const std::size_t on = grant.find(" ON ");
      reads_all = reads_all || (reads && on != std::string::npos && on == grant.find(" ON *.* "));
      has_exceptions = has_exceptions || grant.starts_with("REVOKE ");
    }
    read_.seed.is_complete = reads_all && !has_exceptions;
    return Status::Ok();
  }

  Status ReadDatabases() {
    TRY_ASSIGN(const std::vector<Row> rows,
               Ask(fmt::format("SELECT schema_name, default_collation_name FROM "
                               "information_schema.schemata WHERE schema_name {}",
                               kInUserDatabases),
                   2));
    for (const Row& row : rows) {
      read_.seed.databases[NameIn(row, false).schema] =
          schema::CanonicalCollation(row[1].value_or(""));
    }
    return Status::Ok();
  }

  Status ReadTables() {
    TRY_ASSIGN(const std::vector<Row> rows,
               Ask(fmt::format("SELECT table_schema, table_name FROM information_schema.tables "
                               "WHERE table_type <> 'VIEW' AND table_schema {}",
                               kInUserDatabases),
                   2));
    for (const Row& row : rows) {
      const TableName name = NameIn(row);
      TRY_ASSIGN(const std::vector<Row> shown, wants_(name)
                                                   ? Ask("SHOW CREATE TABLE " + QuoteName(name), 2)
                                                   : std::vector<Row>());
      schema::Table table = shown.empty() ? schema::Table() : Understand(name, shown[0]);
      table.name = name;
      for (schema::ForeignKey& key : table.foreign_keys) {
        if (read_.rules.lower_case_table_names != 0) key.parent = schema::FoldCase(key.parent);
      }
      DoubtShownMembers(table);
      read_.seed.tables.push_back(std::make_shared<const schema::Table>(std::move(table)));
    }
    return Status::Ok();
  }

  schema::Table Understand(const TableName& name, const Row& shown) const {
    const std::uint16_t utf8 = AnyCollationOf("utf8mb4");
    const Result<Statement> create = Statement::Parse({.sql = shown[1].value_or(""),
                                                       .database = name.schema,
                                                       .checks_foreign_keys = false,
                                                       .client_charset = utf8,
                                                       .connection_collation = utf8,
                                                       .server_collation = utf8,
                                                       .explicit_defaults_for_timestamp = true},
                                                      read_.server.flavor);
    return create.ok() ? schema::InterpretDefinition(*create, read_.rules) : schema::Table();
  }

  Status ReadTriggers() {
    TRY_ASSIGN(const std::vector<Row> rows,
               Ask(fmt::format("SELECT event_object_schema, event_object_table, trigger_name, "
                               "event_manipulation FROM information_schema.triggers WHERE "
                               "trigger_schema {}",
                               kInUserDatabases),
                   4));
    for (const Row& row : rows)
      read_.seed.triggers[NameIn(row)].push_back({row[2].value_or(""), row[3].value_or("")});
    return Status::Ok();
  }

  const QueryFunction& query_;
  const std::function<bool(const TableName&)>& wants_;
  std::map<std::string, std::string> variables_;
  ServerSchema read_;
};

}  // namespace

Result<ServerSchema> ServerSchema::Read(const QueryFunction& query,
                                        const std::function<bool(const TableName&)>& wants) {
  return ServerSchemaReader(query, wants).Run();
}

}  // namespace binrelay
