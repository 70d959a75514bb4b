#pragma once

#include <functional>
#include <map>

#include "apply/schema/interpret.h"
#include "apply/server/source_reader.h"
#include "apply/sync/options.h"
#include "base/log.h"

namespace binrelay {

// A source's databases, tables and views as they are at one place of its binlog. No lock is taken:
// whatever DDL names meanwhile is read again.
struct SourceDefinitions {
  struct Entry {
    Result<Statement> create;  // Only a view's may be an error, as when the account cannot see it.
    std::uint64_t estimated_rows = 0;
  };
  struct Request {
    const Feed& feed;
    Waiter& waiter;
    const schema::ServerRules& server;
    std::function<bool(const TableName&)> wants;
    Log log;
  };

  std::map<TableName, Entry> entries;
  Bookmark position;
  Place place;

  static Result<SourceDefinitions> Read(SourceReader& source, const Request& request);
};

}  // namespace binrelay
