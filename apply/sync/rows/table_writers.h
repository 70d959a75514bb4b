#pragma once

#include <unordered_map>

#include "apply/dialect/target.h"
#include "apply/sync/route/rules.h"
#include "apply/sync/rows/table_writer.h"
#include "apply/sync/rows/zoned_cascades.h"

namespace binrelay {

// What is known of the target's tables. Each is read when its first row comes.
class TableWriters {
 public:
  // Gives a layout's columns the names that they have on the target. Null if its rows go nowhere.
  using Layout = std::shared_ptr<const TableMap>;
  using Placer = std::function<Result<Layout>(const Layout&)>;

  TableWriters(Target& target, const Rules& rules, Placer place)
      : target_(target), rules_(rules), place_(std::move(place)) {}

  // Null if the table's rows go nowhere.
  Result<TableWriter*> WriterFor(const Layout& source);

  // These two invalidate all writers. The first is for before DDL runs.
  void Forget(const Statement& statement);
  void ForgetAll();
  // A source logs a table anew whenever it has reopened it, so writers pile up.
  bool is_crowded() const { return writers_.size() > 20'000; }

 private:
  Result<std::unique_ptr<TableWriter>> MakeWriter(const Layout& source);
  Status OfferSingleScan(TableWriter& writer);

  Target& target_;
  const Rules& rules_;
  Placer place_;
  // By their names in lower case, and then by their own.
  std::map<TableName, std::map<TableName, std::shared_ptr<const TargetTable>>> tables_;
  ForeignKeyIndex foreign_keys_;
  ZonedCascades zoned_cascades_;
  std::map<TableName, std::shared_ptr<const QuietCascades>> quiet_cascades_;
  std::unordered_map<Layout, std::unique_ptr<TableWriter>> writers_;
};

}  // namespace binrelay
