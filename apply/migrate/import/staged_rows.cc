#include "apply/migrate/import/staged_rows.h"

#include <fmt/core.h>

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "apply/migrate/import/table_copy.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

// The destination fills in the others itself, such as an AUTO_INCREMENT key of its own.
bool IsMoved(const TargetColumn& column, const CopyRecord& copy) {
  return column.generated != TargetColumn::Generated::kNo ||
         Contains("," + copy.columns + ",", "," + QuoteName(column.name) + ",");
}

Status CheckKeyIsFree(ServerSession& session, const TargetTable& stage, const UniqueKey& key,
                      const CopyRecord& copy) {
  std::vector<std::string> values;
  std::vector<std::string> matches;
  for (const UniqueKey::Part& part : key.parts) {
    if (!part.column || !IsMoved(stage.columns[*part.column], copy)) return Status::Ok();
    const std::string name = QuoteName(stage.columns[*part.column].name);
    values.push_back("s." + name);
    matches.push_back(fmt::format("s.{0} = d.{0}", name));
  }
  TRY_ASSIGN(const ResultSet found,
             session.Query(fmt::format("SELECT {} FROM {} s JOIN {} d ON {} LIMIT 1",
                                       Join(values, ", "), QuoteName(copy.stage),
                                       QuoteName(copy.destination), Join(matches, " AND ")),
                           kEndlessPatience));
  if (found.rows.empty()) return Status::Ok();
  values.clear();
  for (const Cell& cell : found.rows.front()) values.push_back(Printable(cell.value_or("")));
  return Status::Server(kDuplicateKey, fmt::format("Duplicate entry '{}': {} has that key already",
                                                   Join(values, "-"), copy.destination.ToString()));
}

// INSERT ... SELECT would compute generated columns anew, all in one time zone.
Result<std::uint64_t> InsertThroughClient(Target& target, const Endpoint& endpoint,
                                          ServerSession& writer, const TableCopy& copy,
                                          const std::string& part) {
  TRY_ASSIGN(SourceReader reader, SourceReader::Open(target.waiter(), endpoint));
  std::uint64_t inserted = 0;
  const auto run = [&](std::vector<SqlStatement> statements, std::uint64_t rows) {
    inserted += rows;
    writer.StartStatements(std::move(statements), false);
    TRY(target.waiter().Until([&writer] { return !writer.busy(); }));
    return writer.outcome();
  };
  TRY(ReadAsInserts(reader, copy, "TRUE" + part, target, run));
  return inserted;
}

}  // namespace

Status CheckKeysAreFree(ServerSession& session, const CopyRecord& copy) {
  TRY_ASSIGN(const TargetTable stage, TargetTable::Describe(session, copy.stage));
  for (const UniqueKey& key : stage.unique_keys) TRY(CheckKeyIsFree(session, stage, key, copy));
  return Status::Ok();
}

// Without a key nothing names a part, so such a table moves whole.
Status MoveRows(Target& target, const Endpoint& endpoint, const OriginMarker& origin,
                const CopyRecord& copy) {
  TableCopy tables{.into = copy.destination};
  TRY_ASSIGN(tables.source, TargetTable::Describe(target.control(), copy.stage));
  TRY_ASSIGN(tables.target, TargetTable::Describe(target.control(), copy.destination));
  std::vector<std::string> key;
  for (const TargetColumn* column : tables.source.Key()) key.push_back(QuoteName(column->name));
  const std::string part = key.empty() ? "" : " ORDER BY " + Join(key, ",") + " LIMIT 10000";
  const std::string from = QuoteName(copy.stage) + part;
  std::erase_if(tables.source.columns, [&copy](const auto& each) { return !IsMoved(each, copy); });
  const GeneratedColumns generated(tables.target, target.source_zone());
  const bool needs_client = generated.depend_on_zone() || copy.columns.empty();

  TRY_ASSIGN(const auto session, target.OpenWriter());
  TRY(session->Execute(
      fmt::format("SET SESSION foreign_key_checks = 0, sql_mode = '{}'", kLenientMode)));
  const auto insert = [&]() -> Result<std::uint64_t> {
    if (needs_client) return InsertThroughClient(target, endpoint, *session, tables, part);
    TRY_ASSIGN(const ResultSet reply,
               session->Query(fmt::format("INSERT INTO {0} ({1}) SELECT {1} FROM {2}",
                                          QuoteName(copy.destination), copy.columns, from),
                              kEndlessPatience));
    return reply.affected_rows;
  };
  while (true) {
    for (const std::string& sql : target.dialect().Begin(false)) TRY(session->Execute(sql));
    TRY(origin.MarkRows(*session));
    TRY_ASSIGN(const std::uint64_t inserted, insert());
    TRY_ASSIGN(const ResultSet deleted, session->Query("DELETE FROM " + from, kEndlessPatience));
    // An earlier session's commit came between the two.
    if (inserted != deleted.affected_rows) return Status::Io("rows moved meanwhile");
    TRY(session->Execute("COMMIT"));
    if (inserted == 0) return Status::Ok();
  }
}

}  // namespace binrelay
