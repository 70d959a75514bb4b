#pragma once

#include <deque>

#include "apply/server/source_reader.h"
#include "apply/sync/applier_state.h"
#include "apply/sync/migration.h"
#include "base/log.h"

namespace binrelay {

// Sessions on a migration's sources and on its target, and which tables correspond.
class Sides {
 public:
  struct Source {
    std::string name;
    SourceReader reader;
    ServerFacts facts;
    Rules rules;  // As it reads names.
    std::vector<SourceObject> objects;

    schema::ServerVersion version() const {
      return schema::ServerVersion::Parse(facts.Get("version"));
    }
    // Those that are included.
    std::vector<std::string> Databases() const;
  };
  struct Shard {
    Source* source;
    SourceObject table;
  };
  using Ends = std::map<std::string, Bookmark>;  // By source.

  static Result<std::unique_ptr<Sides>> Open(Waiter& waiter, const Migration& migration,
                                             const Endpoint& target, const Log& log);

  Target& target() { return *target_; }
  std::deque<Source>& sources() { return sources_; }
  // By their destination.
  const std::map<TableName, std::vector<Shard>>& tables() const { return tables_; }

  Result<Ends> ReadEnds();
  // Whether a target that has all of a source up to `mark` has all its changes up to `end`.
  Result<bool> Covers(const std::string& source, const Bookmark& mark, const Bookmark& end);
  // The sources' names in an origin path.
  std::string OriginNames() const;
  Status CheckHasCheckpoints();
  // That of a running one if the source has no checkpoint.
  Result<ApplierState> ReadApplierState(const std::string& source);
  // Waits until the target has all up to `ends`. Fails with Code::kNotFound once a checkpoint that
  // is behind has not moved for `patience`, and at once if its applier is finished.
  Status AwaitApplied(const Ends& ends, Duration patience);

 private:
  Status AwaitApplied(const std::string& source, const Bookmark& end, Duration patience);

  std::unique_ptr<Target> target_;
  std::deque<Source> sources_;
  std::map<TableName, std::vector<Shard>> tables_;
};

}  // namespace binrelay
