#pragma once

#include <set>
#include <span>

#include "apply/stream/changes.h"
#include "apply/sync/rows/quiet_cascades.h"
#include "apply/sync/rows/single_scan.h"
#include "apply/sync/rows/write.h"

namespace binrelay {

struct ZoneNeeds {
  std::string source_zone;         // See Target::source_zone().
  bool cascades_to_index = false;  // See ZonedCascades.
};

// Writes the SQL for the rows of one table, as long as neither side's definition changes.
class TableWriter {
 public:
  static Result<std::unique_ptr<TableWriter>> Make(std::shared_ptr<const TableMap> source,
                                                   std::shared_ptr<const TargetTable> target,
                                                   const TableRelations& relations,
                                                   ValueTraits traits, ZoneNeeds zone = {});
  TableWriter(std::shared_ptr<const TableMap> source, std::shared_ptr<const TargetTable> target,
              std::vector<BoundColumn> columns, const TableRelations& relations, ZoneNeeds zone);

  // For a target whose cascades would set timestamps.
  void SpellOut(std::shared_ptr<const QuietCascades> cascades) { cascades_ = std::move(cascades); }

  bool suits_single_scan() const { return SingleScan::Suits(*target_, columns_); }
  // Has runs of updates and of deletes share statements of about that size.
  void UseSingleScan(std::size_t statement_bytes) {
    scan_.emplace(name(), columns_, statement_bytes);
  }

  const TableName& name() const { return target_->name; }

  // With `alone`, the write is a statement of its own.
  Result<Write> Prepare(const RowChange& change, bool alone);

  // Whether a delete and then an insert of one key are the same as an update.
  bool folds_freely() const {
    return keys_.rows_are_independent() && coalesces_updates_ && unmergeable_ == 0;
  }

  // For writes of this table that have the same form, mode and columns: one statement, and whatever
  // its generated columns need around that. It takes their texts.
  void AppendStatements(std::span<Write* const> writes, std::vector<SqlStatement>& out) const;

 private:
  void AppendScans(std::span<Write* const> writes, std::vector<SqlStatement>& out) const;
  SqlStatement Combine(std::span<Write* const> writes) const;
  bool NeedsOwnZone(const RowChange& change, const GeneratedColumns::Change& literals) const;
  Result<GeneratedColumns::Change> LiteralsOf(const RowChange& change) const;
  Status PrepareRow(const RowChange& change, bool alone, Write& write);
  Status PrepareInsert(const RowImage& after, Write& write);
  Status PrepareUpdate(const RowImage& before, const RowImage& after, bool alone, Write& write);
  Status PrepareDelete(const RowImage& before, bool alone, Write& write) const;
  Status PrepareLoneUpdate(const RowImage& before, const RowImage& after, Write& write) const;
  Status PrepareCascades(const RowChange& change, Write& write) const;
  const BoundColumn* DocumentThatMayNotChange(const RowImage& before, const RowImage& after) const;
  Result<BoundColumn> WrapDocument(const BoundColumn& column, const RowImage& before,
                                   Write& write) const;

  Status AppendValues(const RowImage& image, Write& write) const;
  Result<std::string> KeyOf(const RowImage& image) const;
  Result<std::string> WhereClause(const RowImage& image, Write& write,
                                  const BoundColumn* stand_in = nullptr) const;
  std::string UpdateClause(ColumnMask changed) const;
  const std::string& ColumnList(const RowImage& image);
  bool HasKey(const RowImage& image) const;
  bool IsWhole(const RowImage& image) const;
  std::uint64_t DigestOf(const RowImage& image) const;
  bool NeedsLeniency(const RowImage& image) const;
  std::string ConditionOf(const Write& write) const;
  std::string Describe(const Write& write) const;

  std::shared_ptr<const TableMap> source_;
  std::shared_ptr<const TargetTable> target_;
  std::string quoted_name_;
  GeneratedColumns generated_;
  bool cascades_to_zoned_index_;
  std::vector<BoundColumn> columns_;
  const UniqueKey* identity_;
  std::vector<const BoundColumn*> key_columns_;
  std::vector<const BoundColumn*> writable_;
  ConflictKeys keys_;
  bool is_always_lenient_;
  bool may_cut_;  // Then only strict mode is safe.
  bool coalesces_updates_;
  bool lists_keys_ = false;     // Whether a delete names keys of several columns as rows.
  ColumnMask unmergeable_ = 0;  // Of `writable_`: those that only a lone update can set.
  std::shared_ptr<const QuietCascades> cascades_;
  std::optional<SingleScan> scan_;
  // Set once a batch has failed, which may be because sessions of the source use other zones.
  bool doubts_usual_zone_ = false;
  std::string all_columns_;
  std::set<std::string> partial_columns_;
};

}  // namespace binrelay
