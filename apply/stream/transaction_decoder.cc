#include "apply/stream/transaction_decoder.h"

#include <fmt/core.h>

#include <algorithm>

#include "apply/stream/reasons.h"
#include "apply/stream/rows_as_statement.h"
#include "base/text.h"
#include "protocol/binlog/control_events.h"
#include "protocol/binlog/transaction_events.h"
#include "protocol/rows/charset.h"
#include "protocol/wire/server_version.h"

namespace binrelay {
namespace {

constexpr std::size_t kMaxKnownTables = 4096;
constexpr std::uint16_t kIgnorable = 0x80;
// LOAD DATA as a statement: the file's blocks, and then the statement or the file's removal.
constexpr auto kAppendBlock = static_cast<EventType>(9), kDeleteFile = static_cast<EventType>(11),
               kBeginLoad = static_cast<EventType>(17), kExecuteLoad = static_cast<EventType>(18);
constexpr std::string_view kUseRowFormat = "Set binlog_format = ROW on the source";

// Servers write these themselves, always in this spelling.
constexpr std::string_view kSavepoint = "SAVEPOINT ", kRollbackTo = "ROLLBACK TO ";

bool IsTransactionControl(Bytes sql) {
  return sql == "BEGIN" || sql == "COMMIT" || sql.starts_with("XA ") ||
         sql.starts_with(kSavepoint) || sql.starts_with(kRollbackTo);
}

std::string SavepointName(Bytes quoted) {
  return ToLower(Tokens(quoted, {.ansi_quotes = true}).Peek().text);
}

bool ChangesNothing(const Event& event) {
  using enum EventType;
  constexpr auto kGroupContext = static_cast<EventType>(36),
                 kViewChange = static_cast<EventType>(37);
  constexpr std::array kTypes = {kXid,  kXaPrepare, kRowsQuery,    kAnnotateRows, kIntvar,
                                 kRand, kUserVar,   kGroupContext, kViewChange};
  return IsGtidEvent(event.type()) || std::ranges::count(kTypes, event.type()) > 0 ||
         event.has_flag(kIgnorable);
}

Status Unusable(const Event& event) {
  if (event.type() == EventType::kIncident) {
    return Status(kSourceIncident,
                  "the source logged an incident: changes are missing from its binlog");
  }
  if (event.type() == kBeginLoad) {
    return Status(kLoggedAsStatement,
                  fmt::format("LOAD DATA was logged as a statement. {}", kUseRowFormat));
  }
  return Status(kUnknownEvent, fmt::format("the binlog has an event of the unknown type {}",
                                           static_cast<int>(event.type())));
}

// An Execute_load_query event is a Query event with a longer fixed part.
Result<std::string> QueryOfLoad(const Event& event) {
  constexpr std::size_t kQueryFields = 13, kLoadFields = 13;
  if (event.body().size() < kQueryFields + kLoadFields) {
    return Status::Protocol("malformed Execute_load_query event");
  }
  return std::string(event.bytes()).erase(kEventHeaderBytes + kQueryFields, kLoadFields);
}

}  // namespace

Status ChangeHandler::OnRowsAsStatement(const Statement& statement) {
  const std::string advice =
      IsOfTableChecksum(statement)
          ? "The statement comes from pt-table-checksum, which logs statements whatever the "
            "server is set to. Exclude its table with --exclude " +
                statement.objects.front().name.ToString()
          : std::string(kUseRowFormat);
  return Status(kLoggedAsStatement,
                fmt::format("a change was logged as a statement, not as rows: {}. {}",
                            statement.Excerpt(), advice));
}

Status TransactionDecoder::OnChangesMissing(Status error) const {
  return screen_ != nullptr ? screen_->OnChangesMissing(std::move(error)) : error;
}

Result<bool> TransactionDecoder::Decode(const StoredEvents& from, FilePos end,
                                        ChangeHandler& handler) {
  file_ = from.cursor().segment().header.get();
  flavor_ = file_->epoch.origin.flavor;
  has_ddl_ = has_savepoint_ = false;
  undone_.clear();
  begin_.clear();
  if (tables_.size() > kMaxKnownTables) tables_.clear();

  UnpackedEvents events(from, end, payload_);
  bool has_looked_ahead = false;
  for (std::uint64_t number = 0;; ++number) {
    TRY_ASSIGN(const std::optional<Event> event, events.Next());
    if (!event) return has_ddl_;
    if (!IsUndone(number) || !RowOpOf(event->type())) TRY(OnEvent(*event, handler));
    if (has_savepoint_ && !std::exchange(has_looked_ahead, true)) {
      PayloadReader payload;
      TRY(FindUndone({from, end, payload}));
    }
  }
}

Status TransactionDecoder::OnEvent(const Event& event, ChangeHandler& handler) {
  const EventType type = event.type();
  if (type == EventType::kTableMap) return OnTableMap(event);
  if (RowOpOf(type)) return OnRows(event, handler);
  if (type == EventType::kQuery || type == EventType::kCompressedQuery) {
    return OnStatement(event, handler);
  }
  if (screen_ != nullptr) return OnScreenedEvent(event, handler);
  return ChangesNothing(event) ? Status::Ok() : Unusable(event);
}

Status TransactionDecoder::OnScreenedEvent(const Event& event, ChangeHandler& handler) {
  const EventType type = event.type();
  if (type == EventType::kAnnotateRows) return OnOriginalSql(event.body());
  // Its first byte is a length that overflows.
  if (type == EventType::kRowsQuery && !event.body().empty()) {
    return OnOriginalSql(event.body().substr(1));
  }
  if (type == EventType::kIncident) return OnChangesMissing(Unusable(event));
  if (type == kBeginLoad || type == kAppendBlock || type == kDeleteFile) return Status::Ok();
  if (type != kExecuteLoad) return ChangesNothing(event) ? Status::Ok() : Unusable(event);
  TRY_ASSIGN(const std::string query, QueryOfLoad(event));
  return OnStatement(Event(query, event.checksummed()), handler);
}

Status TransactionDecoder::OnOriginalSql(Bytes sql) {
  std::string converted;
  if (!begin_.empty() && !IsValidUtf8(sql)) {
    TRY_ASSIGN(const StatementEvent begin,
               ParseStatementEvent(Event(begin_, false), flavor_ == Flavor::kMariaDb));
    if (auto text = ToUtf8(sql, CharsetOfCollation(begin.client_charset)); text.ok()) {
      sql = converted = *std::move(text);
    }
  }
  screen_->OnOriginalSql(sql);
  return Status::Ok();
}

Status TransactionDecoder::OnTableMap(const Event& event) {
  KnownTable& table = tables_[TableIdOf(event)];
  if (table.map != nullptr && table.event_body == event.body()) return Status::Ok();
  TRY_ASSIGN(TableMap map, ParseTableMap(event, flavor_ == Flavor::kMariaDb));
  table = {std::string(event.body()), std::make_shared<const TableMap>(std::move(map))};
  return Status::Ok();
}

Status TransactionDecoder::OnRows(const Event& event, ChangeHandler& handler) {
  const auto found = tables_.find(TableIdOf(event));
  if (found == tables_.end()) return Status::Protocol("a row event has no Table_map before it");
  const std::shared_ptr<const TableMap>& table = found->second.map;
  if (screen_ != nullptr && !screen_->WantsRows(table->name, *RowOpOf(event.type()))) {
    return Status::Ok();
  }
  TRY(rows_.Open(event, *table));
  while (true) {
    TRY_ASSIGN(const bool has_row, rows_.Next());
    if (!has_row) return Status::Ok();
    TRY(handler.OnRow(
        {rows_.op(), table, rows_.before(), rows_.after(), rows_.checks_foreign_keys()}));
  }
}

Status TransactionDecoder::OnStatement(const Event& event, ChangeHandler& handler) {
  TRY_ASSIGN(const QueryEvent query, ParseQueryEvent(event));
  has_savepoint_ = has_savepoint_ || query.sql.starts_with(kSavepoint);
  if (screen_ != nullptr && query.sql == "BEGIN") begin_ = event.bytes();
  if (IsTransactionControl(query.sql)) return Status::Ok();

  TRY_ASSIGN(StatementEvent parsed, ParseStatementEvent(event, flavor_ == Flavor::kMariaDb));
  if (parsed.is_tentative) return Status::Ok();
  TRY_ASSIGN(const FormatDescription format,
             ParseFormatDescription(Event(file_->format_description(), true)));
  parsed.server_version = VersionNumber(format.server_version);
  TRY_ASSIGN(const Statement statement, Statement::Parse(std::move(parsed), flavor_));
  if (statement.kind == StatementKind::kRows) return handler.OnRowsAsStatement(statement);
  has_ddl_ = true;
  return handler.OnDdl(statement);
}

// A server logs undone rows if the transaction also did something that cannot be undone.
Status TransactionDecoder::FindUndone(UnpackedEvents events) {
  std::unordered_map<std::string, std::uint64_t> savepoints;
  for (std::uint64_t number = 0;; ++number) {
    TRY_ASSIGN(const std::optional<Event> event, events.Next());
    if (!event) return Status::Ok();
    if (event->type() != EventType::kQuery) continue;
    TRY_ASSIGN(const QueryEvent query, ParseQueryEvent(*event));
    if (query.sql.starts_with(kSavepoint)) {
      savepoints[SavepointName(query.sql.substr(kSavepoint.size()))] = number;
    } else if (query.sql.starts_with(kRollbackTo)) {
      // A savepoint from before the first change is not logged, and so counts as number 0.
      const std::uint64_t first = savepoints[SavepointName(query.sql.substr(kRollbackTo.size()))];
      while (!undone_.empty() && undone_.back().first >= first) undone_.pop_back();
      undone_.push_back({first, number});
    }
  }
}

bool TransactionDecoder::IsUndone(std::uint64_t number) {
  while (!undone_.empty() && undone_.front().last < number) undone_.pop_front();
  return !undone_.empty() && undone_.front().first <= number;
}

}  // namespace binrelay
