#include "apply/migrate/compare/compared_table.h"

#include <fmt/core.h>

#include "apply/schema/sql_text.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::uint64_t kRowsInChunk = 20'000;

// As bytes: every digit of a FLOAT, and text in UTF-8, whatever each side keeps it in.
std::string ValueOf(const TargetColumn& column) {
  std::string value = QuoteName(column.name);
  if (column.is_floating()) value += " * 1e0";
  if (column.type == "bit" || column.is_integer()) value += " + 0";
  if (!column.collation.empty() || column.type == "json")
    value = "CONVERT(" + value + " USING utf8mb4)";
  if (column.type.starts_with("inet") || column.type == "uuid") value = "CONCAT(" + value + ")";
  return "CAST(" + value + " AS BINARY)";
}

bool IsNumeric(const TargetColumn& column) {
  return column.is_floating() || column.is_integer() || column.type == "decimal" ||
         column.type == "bit";
}

std::string Literal(const TargetColumn& column, const std::string& value) {
  if (IsNumeric(column) && value.find_first_not_of("0123456789-.e") == std::string::npos)
    return value;
  const bool is_bytes = column.type.ends_with("binary") || column.type.ends_with("blob");
  return is_bytes ? "X'" + ToHex(value) + "'" : Quoted(value);
}

// Servers agree on a double's digits, but not on when to use an exponent.
std::string Canonical(const std::string& floating) {
  return fmt::format("{}", std::strtod(floating.c_str(), nullptr));
}

}  // namespace

ComparedTable::ComparedTable(ServerSession& session, const TargetTable& table,
                             const std::vector<std::string>& columns,
                             const std::vector<std::string>& key)
    : session_(&session), quoted_name_(QuoteName(table.name)) {
  std::vector<std::string> values;
  std::vector<std::string> pieces;
  for (const std::string& name : columns) {
    const TargetColumn& column = columns_.emplace_back(table.columns[*table.Find(name)]);
    values.push_back(ValueOf(column));
    // A whole row may be more than a server will concatenate.
    const bool is_short =
        IsNumeric(column) || column.type.starts_with("date") || column.type.starts_with("time");
    pieces.push_back(fmt::format(
        fmt::runtime(is_short ? "IFNULL({}, 'N')" : "IFNULL(SHA2({}, 256), 'N')"), values.back()));
  }
  if (columns.empty()) values = pieces = {"''"};  // Then only the number of rows can differ.
  values_ = Join(values, ", ");
  identity_ = digest_ = "SHA2(CONCAT_WS(',', " + Join(pieces, ", ") + "), 256)";
  for (const std::string& name : key) {
    identity_ += ", " + ValueOf(key_.emplace_back(table.columns[*table.Find(name)]));
  }
}

Status ComparedTable::AddChecksum(const std::string& condition, Checksum& checksum) const {
  const std::string sum = fmt::format("SUM(CAST(CONV(LEFT({}, 15), 16, 10) AS UNSIGNED))", digest_);
  return Select("COUNT(*), " + sum, condition, [&checksum](const Row& row) {
    checksum.rows += ParseUnsigned(row[0].value_or("")).value_or(0);
    std::uint64_t low_bits = 0;
    for (const char digit : row[1].value_or(""))
      low_bits = low_bits * 10 + static_cast<unsigned>(digit - '0');
    checksum.sum += low_bits;
    return Status::Ok();
  });
}

Status ComparedTable::AddDigests(const std::string& condition, Digests& digests) const {
  return Select(identity_, condition, [&](const Row& row) {
    digests[Identify(row)].insert(row[0].value_or(""));
    return Status::Ok();
  });
}

Status ComparedTable::AddRows(const std::vector<std::string>& identities, Rows& rows) const {
  const std::string condition = key_.empty() ? digest_ + " IN (" + Join(identities, ",") + ")"
                                             : "(" + Join(identities, ") OR (") + ")";
  return Select(identity_ + ", " + values_, condition, [&](const Row& row) {
    Row values(row.end() - static_cast<std::ptrdiff_t>(columns_.size()), row.end());
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (values[i] && columns_[i].is_floating()) values[i] = Canonical(*values[i]);
    }
    rows[Identify(row)].insert(std::move(values));
    return Status::Ok();
  });
}

std::string ComparedTable::PartCondition(std::uint64_t part, std::uint64_t count) const {
  if (count == 1) return "TRUE";
  return fmt::format("CRC32({}) % {} = {}", key_.empty() ? digest_ : ValueOf(key_.back()), count,
                     part);
}

// An ENUM sorts by its number and compares by its text, so its ranges would leave rows out. MariaDB
// sorts its UUIDs and addresses otherwise than their text.
Result<std::optional<std::string>> ComparedTable::EndOfChunk(const std::string& condition) const {
  std::optional<std::string> end;
  if (key_.empty() || key_[0].type == "enum" || key_[0].type == "set" || key_[0].is_floating())
    return end;
  if (!key_[0].marked_type.empty()) return end;
  const std::string rest = fmt::format("{} ORDER BY {} LIMIT 1 OFFSET {}", condition,
                                       QuoteName(key_[0].name), kRowsInChunk);
  TRY(Select(ValueOf(key_[0]), rest, [&](const Row& row) {
    end = Literal(key_[0], row[0].value_or(""));
    return Status::Ok();
  }));
  return end;
}

Status ComparedTable::Select(const std::string& what, const std::string& condition,
                             const std::function<Status(Row&)>& visit) const {
  return session_->ForEachRow(
      fmt::format("SELECT {} FROM {} WHERE {}", what, quoted_name_, condition), visit);
}

// Without a key a row is known by its digest.
std::string ComparedTable::Identify(const Row& row) const {
  if (key_.empty()) return Quoted(row[0].value_or(""));
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < key_.size(); ++i) {
    const std::string value = row[i + 1].value_or("");
    parts.push_back(QuoteName(key_[i].name) + "=" +
                    Literal(key_[i], key_[i].is_floating() ? Canonical(value) : value));
  }
  return Join(parts, " AND ");
}

}  // namespace binrelay
