#include "apply/migrate/compare/compared_table.h"

#include <fmt/core.h>

#include <charconv>
#include <utility>

#include "apply/schema/sql_text.h"
#include "base/crypto.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::uint64_t kRowsInChunk = 20'000;
constexpr std::size_t kDigitsOfCommon = 16;

std::string RowDigestSql(const std::vector<std::string>& pieces) {
  return "SHA2(CONCAT_WS(',', " + (pieces.empty() ? "''" : Join(pieces, ", ")) + "), 256)";
}

std::uint64_t NumberFromDigest(const std::string& digest) {
  return Load<std::uint64_t>(Sha256(digest).data());
}

}  // namespace

ComparedTable::ComparedTable(ServerSession& session, const TableName& name,
                             std::vector<ComparedColumn> columns, std::vector<std::size_t> key)
    : session_(&session),
      quoted_name_(QuoteName(name)),
      columns_(std::move(columns)),
      key_(std::move(key)) {
  std::vector<std::string> all;
  std::vector<std::string> common;
  for (std::size_t i = 0; i < columns_.size(); ++i) {
    all.push_back(columns_[i].digest());
    if (columns_[i].has_common_digest()) {
      common.push_back(all.back());
    } else {
      read_here_.push_back(i);
    }
  }
  digest_ = RowDigestSql(all);
  summary_ = common_digest_ = RowDigestSql(common);
  for (const std::size_t i : read_here_) summary_ += ", " + columns_[i].value();
  for (const std::size_t i : key_) summary_ += ", " + columns_[i].value();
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

Status ComparedTable::AddChecksumOfValues(const std::string& condition, Checksum& checksum) const {
  return Select(summary_, condition, [&](const Row& row) {
    ++checksum.rows;
    checksum.sum += NumberFromDigest(DigestOf(row));
    return Status::Ok();
  });
}

Status ComparedTable::AddDigests(const std::string& condition, Part part, Digests& digests) const {
  std::string where = condition;
  if (part.count > 1) {
    where += fmt::format(" AND CRC32({}) % {} = {}", columns_[key_.back()].digest(), part.count,
                         part.number);
  }
  return Select(summary_, where, [&](const Row& row) {
    digests[Identify(row)].insert(DigestOf(row));
    return Status::Ok();
  });
}

Status ComparedTable::AddRows(const std::vector<Identity>& identities, Rows& rows) const {
  const std::set<Identity> wanted(identities.begin(), identities.end());
  return SelectValues(Match(identities, &ComparedColumn::Match), [&](const Row& row, Row values) {
    const Identity identity = Identify(row);
    if (wanted.contains(identity)) rows[identity].insert(std::move(values));
  });
}

Status ComparedTable::ForEachFingerprint(
    const std::string& condition, const std::function<Status(const RowFingerprint&)>& visit) const {
  return Select(summary_, condition, [&](const Row& row) { return visit(FingerprintOf(row)); });
}

Status ComparedTable::ForEachRow(
    const std::string& condition,
    const std::function<void(const RowFingerprint&, const Row&)>& visit) const {
  return SelectValues(
      condition, [&](const Row& row, const Row& values) { visit(FingerprintOf(row), values); });
}

std::string ComparedTable::MatchCommon(std::span<const std::uint64_t> common) const {
  std::string list;
  for (const std::uint64_t each : common)
    list += fmt::format("{}'{:0{}x}'", list.empty() ? "" : ",", each, kDigitsOfCommon);
  return fmt::format("LEFT({}, {}) IN ({})", common_digest_, kDigitsOfCommon, list);
}

// An ENUM sorts by its number and compares by its text, so its ranges would leave rows out. MariaDB
// sorts its UUIDs and addresses otherwise than their text.
Result<std::optional<std::string>> ComparedTable::EndOfChunk(const std::string& condition) const {
  std::optional<std::string> end;
  if (key_.empty()) return end;
  const ComparedColumn& column = columns_[key_.front()];
  const TargetColumn& first = column.definition();
  if (first.type == "enum" || first.type == "set" || first.is_floating()) return end;
  if (!first.marked_type.empty()) return end;
  const std::string rest = fmt::format("{} ORDER BY {} LIMIT 1 OFFSET {}", condition,
                                       QuoteName(first.name), kRowsInChunk);
  TRY(Select(column.value(), rest, [&](const Row& row) {
    end = column.Literal(row[0].value_or(""));
    return Status::Ok();
  }));
  return end;
}

std::string ComparedTable::Describe(const Identity& identity) const {
  std::vector<std::string> parts;
  for (std::size_t i = 0; i < key_.size(); ++i) {
    const ComparedColumn& column = columns_[key_[i]];
    parts.push_back(QuoteName(column.definition().name) + "=" +
                    column.Literal(identity[i]).value_or(ShownValue(identity[i])));
  }
  return Join(parts, " AND ");
}

Status ComparedTable::Select(const std::string& what, const std::string& condition,
                             const std::function<Status(Row&)>& visit) const {
  return session_->ForEachRow(
      fmt::format("SELECT {} FROM {} WHERE {}", what, quoted_name_, condition), visit);
}

std::string ComparedTable::Match(const std::vector<Identity>& identities,
                                 std::string (ComparedColumn::*match)(const std::string&)
                                     const) const {
  std::vector<std::string> matches;
  for (const Identity& identity : identities) {
    std::vector<std::string> parts;
    parts.reserve(key_.size());
    for (std::size_t i = 0; i < key_.size(); ++i)
      parts.push_back((columns_[key_[i]].*match)(identity[i]));
    matches.push_back(Join(parts, " AND "));
  }
  return "(" + Join(matches, ") OR (") + ")";
}

std::string ComparedTable::DigestOf(const Row& row) const {
  std::string digest = row[0].value_or("");
  for (std::size_t i = 0; i < read_here_.size(); ++i) {
    const Cell& value = row[i + 1];
    digest += value ? "V" + Sha256(columns_[read_here_[i]].Canonical(*value)) : "N";
  }
  return digest;
}

ComparedTable::Identity ComparedTable::Identify(const Row& row) const {
  Identity identity;
  for (std::size_t i = 0; i < key_.size(); ++i) {
    identity.push_back(columns_[key_[i]].Canonical(row[1 + read_here_.size() + i].value_or("")));
  }
  return identity;
}

RowFingerprint ComparedTable::FingerprintOf(const Row& row) const {
  const std::string common = row[0].value_or("").substr(0, kDigitsOfCommon);
  const std::string whole = Sha256(DigestOf(row));
  RowFingerprint fingerprint{.whole = {Load<std::uint64_t>(whole.data()),
                                       Load<std::uint64_t>(whole.data() + sizeof(std::uint64_t))}};
  std::from_chars(common.data(), common.data() + common.size(), fingerprint.common, 16);
  return fingerprint;
}

Status ComparedTable::SelectValues(
    const std::string& condition,
    const std::function<void(const Row& summary, Row values)>& visit) const {
  std::string what = summary_;
  for (const ComparedColumn& column : columns_) what += ", " + column.value();
  return Select(what, condition, [&](const Row& row) {
    Row values(row.end() - std::ssize(columns_), row.end());
    for (std::size_t i = 0; i < values.size(); ++i) {
      if (Cell& value = values[i]) value = columns_[i].Canonical(std::move(*value));
    }
    visit(row, std::move(values));
    return Status::Ok();
  });
}

}  // namespace binrelay
