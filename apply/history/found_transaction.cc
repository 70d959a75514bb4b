#include "apply/history/found_transaction.h"

#include <fmt/core.h>
#include <nlohmann/json.hpp>

#include <numeric>

#include "base/text.h"

namespace binrelay {
namespace {

// At most `size` bytes, and no part of a UTF-8 character.
Bytes StartOf(Bytes text, std::size_t size) {
  if (text.size() <= size) return text;
  while (size > 0 && (text[size] & 0xc0) == 0x80) --size;
  return text.substr(0, size);
}

// Bytes that are not UTF-8 become U+FFFD.
std::string JsonString(std::string_view text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

std::string ShortSql(Bytes sql) {
  constexpr std::size_t kLongest = 200;
  std::string line;
  for (const char c : Trim(sql)) {
    if (!IsSpace(c) || !line.ends_with(' ')) line += IsSpace(c) ? ' ' : c;
    if (line.size() > kLongest) return std::string(StartOf(line, kLongest)) + "...";
  }
  return line;
}

std::string CountsText(const FoundTransaction::RowCounts& counts) {
  constexpr std::array kVerbs = {"inserted", "updated", "deleted"};
  std::vector<std::string> parts;
  for (std::size_t op = 0; op < counts.size(); ++op) {
    if (counts[op] > 0) parts.push_back(fmt::format("{} {}", counts[op], kVerbs[op]));
  }
  return Join(parts, ", ");
}

}  // namespace

void FoundTransaction::AddSql(Bytes statement) {
  constexpr std::size_t kLongest = std::size_t{64} << 10;
  if (is_sql_cut) return;
  if (!sql.empty()) sql += ";\n";
  const Bytes kept = StartOf(statement, kLongest - std::min(kLongest, sql.size()));
  sql += kept;
  is_sql_cut = kept.size() < statement.size();
}

std::uint64_t FoundTransaction::RowCount() const {
  std::uint64_t rows = 0;
  for (const auto& [table, counts] : tables) rows = std::reduce(counts.begin(), counts.end(), rows);
  return rows;
}

std::string FoundTransaction::ToJson() const {
  std::vector<std::string> members;
  members.reserve(tables.size());
  for (const auto& [table, counts] : tables) {
    members.push_back(fmt::format(R"({}:{{"insert":{},"update":{},"delete":{}}})",
                                  JsonString(table.ToString()), counts[0], counts[1], counts[2]));
  }
  return fmt::format(
      R"({{"time":"{}","gtid":{},"file":{},"position":{},"end":{},"epoch":{},"tables":{{{}}},)"
      R"("sql":{}{}{}{}}})"
      "\n",
      FormatTime(source.time), source.gtid ? JsonString(source.gtid->ToString()) : "null",
      JsonString(source.start.file), source.start.offset.value, source.end.value, epoch,
      Join(members, ","), sql.empty() ? "null" : JsonString(sql),
      is_sql_cut ? R"(,"sql_truncated":true)" : "", has_ddl ? R"(,"ddl":true)" : "",
      has_rows_as_statement ? R"(,"logged_as_statement":true)" : "");
}

std::string FoundTransaction::ToText() const {
  std::vector<std::string> changes;
  changes.reserve(tables.size());
  for (const auto& [table, counts] : tables) {
    changes.push_back(table.ToString() + ": " + CountsText(counts));
  }
  if (has_ddl) changes.emplace_back("DDL");
  if (has_rows_as_statement) changes.emplace_back("logged as a statement");
  return Printable(fmt::format("{}  {}  {}  {}{}{}", FormatTime(source.time),
                               source.gtid ? source.gtid->ToString() : "-", source.start.ToString(),
                               Join(changes, "; "), sql.empty() ? "" : "  ", ShortSql(sql))) +
         "\n";
}

}  // namespace binrelay
