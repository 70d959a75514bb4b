#pragma once

#include "apply/server/session.h"
#include "apply/stream/start.h"

namespace binrelay {

struct SourceObject {
  enum class Kind { kDatabase, kTable, kView };

  Kind kind = Kind::kTable;
  TableName name;
  std::string engine;
  std::uint64_t rows = 0;  // The server's estimate.
};

// A session that reads a server's data rather than its binlog. Values come in UTC, and text in its
// column's character set.
class SourceReader {
 public:
  static Result<SourceReader> Open(Waiter& waiter, const Endpoint& endpoint);

  ServerSession& session() { return *session_; }
  Flavor flavor() const { return FlavorOf(session_->greeting_version()); }

  // All that the account can see, outside the system's schemas. Databases come first.
  Result<std::vector<SourceObject>> ListObjects();
  // The CREATE statement, in UTF-8.
  Result<std::string> DefinitionOf(const SourceObject& object);
  // The end of the binlog.
  Result<Bookmark> ReadEnd();

 private:
  explicit SourceReader(std::unique_ptr<ServerSession> session) : session_(std::move(session)) {}

  std::unique_ptr<ServerSession> session_;
};

// Whether an applier at `applied` has all up to a source's `end`.
bool HasReached(const Bookmark& applied, const Bookmark& end);

}  // namespace binrelay
