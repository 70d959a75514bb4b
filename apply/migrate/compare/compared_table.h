#pragma once

#include <map>
#include <set>

#include "apply/server/target_table.h"

namespace binrelay {

// Queries on one table, which give the same answers for the same rows on any server.
class ComparedTable {
 public:
  struct Checksum {
    std::uint64_t rows = 0;
    std::uint64_t sum = 0;  // Of the rows' digests, so that shards add up.

    friend bool operator==(Checksum, Checksum) = default;
  };
  // Rows, or their digests, by identity: the condition on the key, or without one the digest.
  using Digests = std::map<std::string, std::multiset<std::string>>;
  using Rows = std::map<std::string, std::multiset<Row>>;

  // `key` is some of `columns`, or empty. All must be in `table`.
  ComparedTable(ServerSession& session, const TargetTable& table,
                const std::vector<std::string>& columns, const std::vector<std::string>& key);

  // Each adds to its last argument.
  Status AddChecksum(const std::string& condition, Checksum& checksum) const;
  Status AddDigests(const std::string& condition, Digests& digests) const;
  Status AddRows(const std::vector<std::string>& identities, Rows& rows) const;

  // A condition for one of `count` parts of the rows, which needs no index. Rows of one identity
  // are in the same part.
  std::string PartCondition(std::uint64_t part, std::uint64_t count) const;
  // The upper bound of the chunk that starts after `condition`, as a literal. Nothing for the last.
  Result<std::optional<std::string>> EndOfChunk(const std::string& condition) const;

 private:
  Status Select(const std::string& what, const std::string& condition,
                const std::function<Status(Row&)>& visit) const;
  std::string Identify(const Row& row) const;

  ServerSession* session_;
  std::string quoted_name_;
  std::vector<TargetColumn> columns_;
  std::vector<TargetColumn> key_;
  std::string values_;
  std::string identity_;  // The digest, and the key's values.
  std::string digest_;
};

}  // namespace binrelay
