#pragma once

#include <cstdint>
#include <deque>
#include <string>
#include <string_view>
#include <vector>

#include "protocol/wire/replies.h"
#include "tests/support/binlog_generator.h"

namespace binrelay::test {

inline constexpr std::string_view kSourceDatabase = "shop";

// Text is LONGTEXT, and all else BIGINT.
struct SourceColumn {
  enum class Role : std::uint8_t { kPrimary, kUnique, kNumber, kText };

  std::string name;
  Role role = Role::kNumber;
};

struct SourceTable {
  std::vector<SourceColumn> columns;
  std::vector<Row> rows;
};

// Writes changes as MySQL does, with or without GTIDs, or as MariaDB does.
class SourceLog {
 public:
  explicit SourceLog(std::uint64_t seed);

  const BinlogOptions& options() const { return options_; }
  const std::deque<GeneratedFile>& files() const { return binlog_.files(); }
  Position end() const { return {files().back().name, files().back().end()}; }

  // An insert has an empty `before`, and a delete an empty `after`.
  void AddRow(const std::string& name, const SourceTable& table, const Row& before,
              const Row& after);
  void Commit();
  void AddDdl(const std::string& sql);

 private:
  bool is_mysql() const { return options_.flavor == Flavor::kMySql; }
  void Write(Shape shape, Drafts drafts);

  Random random_;
  BinlogOptions options_;
  BinlogGenerator binlog_;
  Drafts rows_;
  std::uint64_t table_id_ = 0;
};

}  // namespace binrelay::test
