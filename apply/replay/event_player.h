#pragma once

#include "apply/replay/binlog_statement.h"
#include "apply/replay/script_runner.h"
#include "apply/schema/server_version.h"
#include "apply/server/facts.h"
#include "protocol/binlog/statement_event.h"
#include "protocol/binlog/transaction_events.h"
#include "relaystore/format/segment.h"

namespace binrelay {

// MariaDB logs no empty transaction, so this statement, which changes nothing, stands for one.
inline constexpr std::string_view kSkipMarkerTable = "binrelay_skipped_transaction";

// Makes a server of the source's flavor do what events say, as `mysqlbinlog | mysql` would.
class EventPlayer {
 public:
  EventPlayer(ScriptRunner& runner, const ServerFacts& target) : runner_(runner), target_(target) {}

  Status EnterFile(const SegmentHeader& file);
  // Takes the events of whole transactions, with those of a compressed one unpacked.
  Status Play(const Event& event);
  // In place of the transaction that `gtid_event` begins.
  Status PlayEmpty(const Event& gtid_event);
  // Waits for the target, and gives the session its own GTIDs back.
  Status Finish();

 private:
  Status Begin(const Event& gtid_event);
  Status SetGtid(const GtidEvent& begin);
  Status ReleaseGtid();
  Status OnRows(const Event& event);
  Status OnQuery(const Event& event);
  Status OnXaPrepare(const Event& event);
  Status OnVariable(const Event& event);
  Status RunStatement(const StatementEvent& statement, const std::string& settings);
  Status RunCreateOfCreateSelect(const StatementEvent& statement, const std::string& settings);
  Status UseUtf8();

  ScriptRunner& runner_;
  const ServerFacts& target_;
  schema::ServerVersion source_;
  bool checksummed_ = false;

  GtidEvent begin_;
  std::uint64_t transactions_ = 0;
  RowEvents rows_;
  std::string settings_;  // The session's, if they are known.
};

}  // namespace binrelay
