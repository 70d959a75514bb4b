#include "apply/history/change_printer.h"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "apply/stream/rows_as_statement.h"

namespace binrelay {
namespace {

constexpr std::size_t kOutputBufferBytes = std::size_t{64} << 10;

bool LacksSignOrCharset(const ColumnInfo& column) {
  return (IsInteger(column.type) && !column.is_unsigned.has_value()) ||
         (IsString(column.type) && !column.collation);
}

// What the reader of its rows must know of a table without a definition.
std::string_view ConsequenceFor(const TableMap& table) {
  if (std::ranges::any_of(table.columns, LacksSignOrCharset)) {
    return "Its columns are numbered instead of named, its integers are read as signed, and its "
           "text is read as UTF-8";
  }
  const bool has_names = !table.columns.empty() && !table.columns.front().name.empty();
  return has_names ? "Its key and generated columns are not known"
                   : "Its columns are numbered instead of named";
}

}  // namespace

ChangePrinter::ChangePrinter(const ChangeFilter& filter, const SchemaHistory& schemas,
                             ChangeFormat& format, Log log)
    : filter_(filter),
      format_(format),
      log_(std::move(log)),
      descriptions_(schemas),
      matcher_(filter.where, log_) {}

bool ChangePrinter::WantsRows(const TableName& table, RowOp op) {
  return filter_.TakesRows(table, op);
}

Result<bool> ChangePrinter::OnBegin(const SourceTransaction& transaction) {
  if (transaction.is_gap) return true;
  place_ = transaction.place;
  follows_anonymous_ = !transaction.gtid;
  format_.Begin(transaction, *file_);
  return filter_.TakesGtid(transaction.gtid);
}

Status ChangePrinter::OnRow(const RowChange& change) {
  const TableDescription& table = descriptions_.Describe(change.table, place_);
  TRY_ASSIGN(const bool matches, matcher_.Matches(table.named, change.before, change.after));
  if (!matches) return Status::Ok();
  WarnOfUnknown(table);
  TRY(format_.AppendRow(change, table, out_));
  has_printed_ = true;
  return FlushIfFull();
}

Status ChangePrinter::OnDdl(const Statement& statement) {
  if (!filter_.TakesStatement(statement)) return Status::Ok();
  format_.AppendDdl(statement, out_);
  has_printed_ = true;
  return FlushIfFull();
}

// Those on system tables and checksums hold no user's data, and no setting makes rows of them.
Status ChangePrinter::OnRowsAsStatement(const Statement& statement) {
  if (!filter_.TakesStatement(statement) || IsOnSystemTables(statement)) return Status::Ok();
  if (!IsOfTableChecksum(statement)) return ChangeHandler::OnRowsAsStatement(statement);
  if (!std::exchange(has_warned_of_checksums_, true)) {
    log_.Warning(fmt::format(
        "excluding the changes of {}, because pt-table-checksum logs them as statements",
        statement.objects.front().name.ToString()));
  }
  return Status::Ok();
}

Status ChangePrinter::OnSynced(const Position& position, const GtidSet& gtids, bool force) {
  if (!std::exchange(has_printed_, false) && filter_.IsSelective()) {
    Synced& last = unreported_ ? *unreported_ : unreported_.emplace(Synced());
    last.position = position;
    last.gtids = gtids;
    last.force = force;
    return Status::Ok();
  }
  unreported_.reset();
  format_.AppendSynced(position, gtids, force, out_);
  return FlushIfFull();
}

Status ChangePrinter::OnCaughtUp() {
  if (const std::optional<Synced> last = std::exchange(unreported_, std::nullopt)) {
    format_.AppendSynced(last->position, last->gtids, last->force, out_);
  }
  return Flush();
}

// Not through stdio, which writes in blocks, so that a kill would leave half a line.
Status ChangePrinter::Flush() {
  for (Bytes left = out_; !left.empty();) {
    const ssize_t written = write(STDOUT_FILENO, left.data(), left.size());
    if (written < 0 && errno == EINTR) continue;
    if (written < 0) return Status::FromErrno(errno, "cannot write to standard output");
    left.remove_prefix(static_cast<std::size_t>(written));
  }
  out_.clear();
  return Status::Ok();
}

Status ChangePrinter::FlushIfFull() {
  return out_.size() < kOutputBufferBytes ? Status::Ok() : Flush();
}

void ChangePrinter::WarnOfUnknown(const TableDescription& table) {
  const TableName& name = table.named->name;
  if (table.definition && std::ranges::none_of(table.named->columns, LacksSignOrCharset)) return;
  if (!unknown_tables_.insert(name).second) return;
  if (table.definition) {
    return log_.Warning(fmt::format(
        "the character set of {} is unknown, so its text is read as UTF-8", name.ToString()));
  }
  log_.Warning(fmt::format("the definition of {} is unknown: {}. {}", name.ToString(),
                           table.why_unknown, ConsequenceFor(*table.named)));
}

}  // namespace binrelay
