#pragma once

#include <memory>
#include <string>
#include <vector>

#include "apply/migrate/programs/program_ledger.h"
#include "apply/sync/origin/origin_marker.h"

namespace binrelay {

// A session that runs DDL for programs and views on the target, with origin marks.
class ProgramWriter {
 public:
  // `name` is that of its marks, and `origin` their path. `target` must outlive it.
  static Result<std::unique_ptr<ProgramWriter>> Open(Target& target, const std::string& name,
                                                     std::string origin);
  ProgramWriter(Target& target, const std::string& name)
      : target_(target), marker_(target, name), ledger_(target.control()) {}
  // Ends the marks.
  Status Close() { return marker_.EndDdl(*session_); }

  // A trigger goes in front of the one named `precedes`, or else last.
  Status Create(const Program& program, const std::string& precedes);
  // If `program` cannot be made, `old` is put back. No write gets past a trigger meanwhile, and a
  // routine keeps its grants.
  Status Replace(const Program& old, const Program& program, const std::string& precedes);
  Status Drop(const Program& program);
  // In `database` and under `settings`, which do not last.
  Status Run(const std::string& database, const SessionSettings& settings, const std::string& sql);

 private:
  Status WithDatabaseCollation(const Program& program, const std::function<Status()>& work);
  Status RestoreDatabaseCollations();
  Status RunCreate(const Program& program, const std::string& precedes);
  Result<std::string> HeadOf(const Program& program, const std::string& precedes);
  Result<std::vector<std::string>> ReadGrantsOn(const Program& routine);

  Target& target_;
  OriginMarker marker_;
  ProgramLedger ledger_;
  std::unique_ptr<ServerSession> session_;
  ServerFacts facts_;  // Of `session_` between statements.
};

}  // namespace binrelay
