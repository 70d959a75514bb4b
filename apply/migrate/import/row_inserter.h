#pragma once

#include "apply/dialect/target.h"
#include "apply/dialect/values/generated_columns.h"
#include "apply/migrate/import/row_file.h"
#include "apply/server/target_table.h"
#include "apply/sync/origin/origin_marker.h"

namespace binrelay {

// Gathers rows into the INSERTs of one transaction.
class RowInserter {
 public:
  // Of SQL: enough that a commit's own cost vanishes.
  static constexpr std::size_t kFullBytes = std::size_t{1} << 20;

  struct Source {
    std::string column;
    std::string charset;  // "binary" for whatever the column has.
  };

  // `table` says what the columns of `into` are, and must outlive the inserter.
  static Result<RowInserter> Make(const TargetTable& table, const TableName& into,
                                  const std::vector<Source>& sources, ValueTraits traits);
  // Has generated columns come out as on the source, whose values may be among the sources. If they
  // depend on the time zone, the statements are for a session in UTC, TIMESTAMPs are taken to be in
  // `zone`, and Add() uses the target's control session.
  void HeedGeneratedColumns(Target& target, std::string zone = "+00:00");
  bool depends_on_zone() const { return generated_ && generated_->depend_on_zone(); }
  // Has a batch's rows go in a RowFile, if the table suits one, up to the first row that does not.
  void PreferFile(const Target& target);

  Status Add(const std::vector<Datum>& row);
  bool is_full() const { return ended_bytes_ + (file_ ? file_->size() : 0) >= kFullBytes; }
  // The statements for the rows so far, if there are any.
  std::vector<SqlStatement> Take();

 private:
  struct Slot {
    const TargetColumn* column;
    std::string charset;
    std::size_t index = 0;  // Among the table's columns.
  };
  // Only for a table with generated columns.
  struct PendingRow {
    std::string values;
    RowLiterals literals;
  };

  Status AppendValue(const Slot& slot, const Datum& datum, std::string& out);
  Status AddPending(const std::vector<Datum>& row);
  Result<std::string> AskWhichFitUsualZone();
  void EndPending(std::string_view fits_usual_zone);
  void EndStatement(GeneratedColumns::Bracket bracket = {});

  const TargetTable* table_ = nullptr;
  TableName into_;
  std::vector<Slot> slots_;
  ValueTraits traits_;
  std::string head_;
  std::vector<SqlStatement> ended_;
  std::size_t ended_bytes_ = 0;
  std::string sql_;
  std::uint64_t rows_ = 0;
  bool is_always_lenient_ = false;
  bool is_lenient_ = false;
  std::optional<RowFile> file_;

  std::optional<GeneratedColumns> generated_;
  Target* target_ = nullptr;
  std::string zone_;
  std::vector<PendingRow> pending_;
  std::size_t pending_bytes_ = 0;
};

// A connection that commits one batch while its owner makes the next. Foreign keys are not checked,
// since rows come in any order.
class BulkWriter {
 public:
  // `origin` must outlive it.
  static Result<BulkWriter> Open(Target& target, const OriginMarker& origin);

  // Each waits for the batch before, and returns its error.
  Status Commit(std::vector<SqlStatement> statements);
  Status Finish();
  Target& target() { return *target_; }

 private:
  BulkWriter(Target& target, const OriginMarker& origin, std::unique_ptr<ServerSession> session)
      : target_(&target), origin_(&origin), session_(std::move(session)) {}

  Target* target_;
  const OriginMarker* origin_;
  std::unique_ptr<ServerSession> session_;
};

}  // namespace binrelay
