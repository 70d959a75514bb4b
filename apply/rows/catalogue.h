#pragma once

#include <unordered_map>

#include "apply/rows/table_writer.h"
#include "apply/target/target.h"

namespace binrelay {

// What is known of the target's tables. Each is read when its first row comes.
class Catalogue {
 public:
  explicit Catalogue(Target& target) : target_(target) {}

  Result<TableWriter*> WriterFor(const std::shared_ptr<const TableMap>& source);

  // These two invalidate all writers. The first is for before DDL runs.
  void Forget(const Statement& statement);
  void ForgetAll();
  // A source logs a table anew whenever it has reopened it, so writers pile up.
  bool is_crowded() const { return writers_.size() > 20'000; }

 private:
  Result<std::unique_ptr<TableWriter>> MakeWriter(const std::shared_ptr<const TableMap>& source);

  Target& target_;
  std::map<TableName, std::shared_ptr<const TargetTable>> tables_;
  std::optional<std::vector<ForeignKey>> foreign_keys_;
  std::unordered_map<const TableMap*, std::unique_ptr<TableWriter>> writers_;
};

}  // namespace binrelay
