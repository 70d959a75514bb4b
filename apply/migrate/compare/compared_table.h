#pragma once

#include <map>
#include <set>
#include <span>

#include "apply/migrate/compare/compared_column.h"
#include "apply/migrate/compare/row_tally.h"

namespace binrelay {

// Queries on one table, which give the same answers for the same rows on any server.
class ComparedTable {
 public:
  struct Checksum {
    std::uint64_t rows = 0;
    std::uint64_t sum = 0;  // Of the rows' digests, so that shards add up.

    friend bool operator==(Checksum, Checksum) = default;
  };
  using Identity = std::vector<std::string>;  // The key's values.
  using Digests = std::map<Identity, std::multiset<std::string>>;
  using Rows = std::map<Identity, std::multiset<Row>>;
  // One of `count` parts of the rows, which need no index. Rows of one identity are in the same.
  struct Part {
    std::uint64_t number = 0;
    std::uint64_t count = 1;
  };

  // `key` has positions in `columns`, or is empty. Those columns must have a common digest.
  ComparedTable(ServerSession& session, const TableName& name, std::vector<ComparedColumn> columns,
                std::vector<std::size_t> key);

  // Whether equal rows can differ in AddChecksum().
  bool may_print_differently() const { return !read_here_.empty(); }

  // Each adds to its last argument.
  // The server computes this one.
  Status AddChecksum(const std::string& condition, Checksum& checksum) const;
  // This one is the same for equal rows, but fetches the values that servers print differently.
  Status AddChecksumOfValues(const std::string& condition, Checksum& checksum) const;
  // These two need a key.
  Status AddDigests(const std::string& condition, Part part, Digests& digests) const;
  Status AddRows(const std::vector<Identity>& identities, Rows& rows) const;

  // The upper bound of the chunk that starts after `condition`, as a literal. Nothing for the last.
  Result<std::optional<std::string>> EndOfChunk(const std::string& condition) const;
  // A condition for just the rows with those identities.
  std::string MatchExactly(const std::vector<Identity>& identities) const {
    return Match(identities, &ComparedColumn::MatchExactly);
  }
  // For a person.
  std::string Describe(const Identity& identity) const;

  // For a table without a key.
  Status ForEachFingerprint(const std::string& condition,
                            const std::function<Status(const RowFingerprint&)>& visit) const;
  Status ForEachRow(const std::string& condition,
                    const std::function<void(const RowFingerprint&, const Row&)>& visit) const;
  // A condition for the rows with one of these as RowFingerprint::common. So it also finds rows
  // that differ only in the columns that servers print differently.
  std::string MatchCommon(std::span<const std::uint64_t> common) const;
  static constexpr std::size_t kBytesOfCommon = 19;  // For each in that condition.

 private:
  Status Select(const std::string& what, const std::string& condition,
                const std::function<Status(Row&)>& visit) const;
  std::string Match(const std::vector<Identity>& identities,
                    std::string (ComparedColumn::*match)(const std::string&) const) const;
  // These take a row that starts with `summary_`.
  std::string DigestOf(const Row& row) const;
  Identity Identify(const Row& row) const;
  RowFingerprint FingerprintOf(const Row& row) const;
  // Also gives `visit` the canonical values of all columns.
  Status SelectValues(const std::string& condition,
                      const std::function<void(const Row& summary, Row values)>& visit) const;

  ServerSession* session_;
  std::string quoted_name_;
  std::vector<ComparedColumn> columns_;
  std::vector<std::size_t> key_;
  std::vector<std::size_t> read_here_;  // The columns without a common digest.
  std::string digest_;                  // Of all columns.
  std::string common_digest_;           // Of all but `read_here_`.
  std::string summary_;                 // That, the values of `read_here_`, and those of the key.
};

}  // namespace binrelay
