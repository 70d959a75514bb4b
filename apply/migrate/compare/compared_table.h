#pragma once

#include <map>
#include <set>

#include "apply/migrate/compare/compared_column.h"

namespace binrelay {

// Queries on one table, which give the same answers for the same rows on any server.
class ComparedTable {
 public:
  struct Checksum {
    std::uint64_t rows = 0;
    std::uint64_t sum = 0;  // Of the rows' digests, so that shards add up.

    friend bool operator==(Checksum, Checksum) = default;
  };
  // The key's values. Without a key, the digests of the columns that a server can compare and of
  // the others.
  using Identity = std::vector<std::string>;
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
  Status AddDigests(const std::string& condition, Part part, Digests& digests) const;
  Status AddRows(const std::vector<Identity>& identities, Rows& rows) const;

  // The upper bound of the chunk that starts after `condition`, as a literal. Nothing for the last.
  Result<std::optional<std::string>> EndOfChunk(const std::string& condition) const;
  // A condition for just the rows with those identities. Without a key, it also finds those that
  // differ from them only in the columns that servers print differently.
  std::string MatchExactly(const std::vector<Identity>& identities) const {
    return Match(identities, &ComparedColumn::MatchExactly);
  }
  // For a person. Empty without a key.
  std::string Describe(const Identity& identity) const;

 private:
  Status Select(const std::string& what, const std::string& condition,
                const std::function<Status(Row&)>& visit) const;
  std::string Match(const std::vector<Identity>& identities,
                    std::string (ComparedColumn::*match)(const std::string&) const) const;
  // These take a row that starts with `summary_`.
  std::string DigestOf(const Row& row) const;
  Identity Identify(const Row& row) const;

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
