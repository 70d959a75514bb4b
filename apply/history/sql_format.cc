#include <fmt/core.h>

#include "apply/history/change_format.h"
#include "apply/history/row_sql.h"
#include "apply/history/statement_scope.h"
#include "apply/schema/collations.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "protocol/binlog/control_events.h"

namespace binrelay {
namespace {

constexpr std::size_t kMostKnownTables = 4096;

// The parts of the source's session that decide what DDL means.
std::string SettingsOfDdl(const StatementEvent& event) {
  std::string sql = fmt::format("SET sql_mode = {}, foreign_key_checks = {:d}, timestamp = {:.6f}",
                                event.sql_mode, event.checks_foreign_keys,
                                Seconds(event.time.time_since_epoch()));
  if (event.server_collation != 0) {
    sql += fmt::format(", collation_server = {}", event.server_collation);
  }
  if (!event.time_zone.empty()) sql += ", time_zone = " + Quoted(event.time_zone);
  if (event.charset_collations) {
    sql += fmt::format(" /*M!110200 , character_set_collations = '{}' */",
                       schema::CharsetCollationsText(*event.charset_collations));
  }
  // A reader sees all that follows, and a client that runs the script stops here.
  if (const Status known = event.RequireKnown(SessionDoubt::kValues); !known.ok()) {
    sql += fmt::format(
        ";\n-- {}\nSIGNAL SQLSTATE '45000' SET MESSAGE_TEXT = "
        "'binrelay could not read the session settings of the next statement'",
        known.message());
  }
  return sql + ";\n";
}

// The text may hold semicolons, as a routine's does, and may end in a comment.
std::string Terminated(const std::string& sql) {
  if (!Contains(sql, ";"))
    return sql + (Contains(sql, "--") || Contains(sql, "#") ? "\n;\n" : ";\n");
  std::string delimiter = "$$";
  while (Contains(sql, delimiter)) delimiter += '$';
  return fmt::format("DELIMITER {0}\n{1}\n{0}\nDELIMITER ;\n", delimiter, sql);
}

class SqlFormat final : public ChangeFormat {
 public:
  void Begin(const SourceTransaction& transaction, const SegmentHeader& file) override {
    transaction_ = transaction;
    is_announced_ = false;
    if (std::exchange(file_, file.id) == file.id) return;
    const auto format = ParseFormatDescription(Event(file.format_description(), true));
    server_ = format.ok() ? schema::ServerVersion::Parse(format->server_version)
                          : schema::ServerVersion{file.epoch.origin.flavor};
    tables_.clear();
  }

  Status AppendRow(const RowChange& change, const TableDescription& table,
                   std::string& out) override {
    TRY_ASSIGN(const RowSql* const writer, WriterFor(table));
    TRY_ASSIGN(const std::string sql, writer->Write(change.op, change.before, change.after));
    TRY_ASSIGN(const std::vector<std::string> enter_zone, writer->EnterZoneFor(change.after));
    Announce(out);
    if (!std::exchange(has_row_settings_, true)) out += Join(RowSqlSettings(), ";\n") + ";\n";
    if (std::exchange(checks_foreign_keys_, change.checks_foreign_keys) !=
        change.checks_foreign_keys) {
      out += fmt::format("SET foreign_key_checks = {:d};\n", change.checks_foreign_keys);
    }
    if (!std::exchange(is_in_transaction_, true)) out += "BEGIN;\n";
    for (const std::string& statement : enter_zone) out.append(statement).append(";\n");
    out.append(sql).append(";\n");
    if (!enter_zone.empty()) out += "SET time_zone = '+00:00';\n";
    return Status::Ok();
  }

  void AppendDdl(const Statement& statement, std::string& out) override {
    Announce(out);
    Commit(out);
    out += "SET NAMES utf8mb4;\n";
    const bool is_of_database = statement.kind == StatementKind::kCreateDatabase ||
                                statement.kind == StatementKind::kDropDatabase;
    if (!is_of_database && !statement.event.database.empty()) {
      out += "USE " + QuoteName(statement.event.database) + ";\n";
    }
    std::string sql = TextOf(statement);
    // MySQL logs CREATE TABLE ... SELECT with this ending, after which it takes no INSERT.
    constexpr std::string_view kRowsFollow = " START TRANSACTION";
    if (statement.kind == StatementKind::kCreateTable && sql.ends_with(kRowsFollow)) {
      sql.resize(sql.size() - kRowsFollow.size());
    }
    out += SettingsOfDdl(statement.event) + Terminated(sql) + "SET timestamp = DEFAULT;\n";
    has_row_settings_ = false;
    checks_foreign_keys_ = statement.event.checks_foreign_keys;
  }

  void AppendSynced(const Position& /*position*/, const GtidSet& /*gtids*/, bool /*force*/,
                    std::string& out) override {
    Commit(out);
  }

 private:
  void Announce(std::string& out) {
    if (std::exchange(is_announced_, true)) return;
    out += fmt::format("-- {} {}\n", FormatTime(transaction_.time), transaction_.ToString());
  }

  void Commit(std::string& out) {
    if (std::exchange(is_in_transaction_, false)) out += "COMMIT;\n";
  }

  Result<const RowSql*> WriterFor(const TableDescription& table) {
    const TableKey key{table.named, table.definition};
    if (const auto known = tables_.find(key); known != tables_.end()) return &known->second;
    if (tables_.size() > kMostKnownTables) tables_.clear();
    Result<RowSql> made = RowSql::Make(table.named, table.definition.get(), server_);
    TRY(made.status().Then("Leave the table out with --exclude, or use --format json"));
    return &tables_.emplace(key, *std::move(made)).first->second;
  }

  using TableKey = std::pair<std::shared_ptr<const TableMap>, schema::TablePointer>;

  SegmentId file_;
  schema::ServerVersion server_;
  std::map<TableKey, RowSql> tables_;
  SourceTransaction transaction_;
  bool is_announced_ = false;

  // The state of the session that runs the script.
  bool has_row_settings_ = false;
  std::optional<bool> checks_foreign_keys_;
  bool is_in_transaction_ = false;
};

}  // namespace

std::unique_ptr<ChangeFormat> MakeSqlFormat() { return std::make_unique<SqlFormat>(); }

}  // namespace binrelay
