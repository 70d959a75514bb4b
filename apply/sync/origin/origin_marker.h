#pragma once

// An applier marks all that it writes with its origin path: the servers that the change has been
// on, oldest first, with commas between. The marks reach the target's binlog, where an applier
// that reads it finds them, and leaves out the changes whose path has its own target.

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "apply/dialect/target.h"
#include "relaystore/format/segment.h"

namespace binrelay {

// The table binrelay.origin, with its columns' places in a row event.
namespace origin_table {
inline constexpr std::string_view kName = "origin";
inline constexpr std::size_t kApplier = 0, kSession = 1, kPath = 2, kRunsDdl = 3;
}  // namespace origin_table

// A server's name in a path. For MySQL it is the UUID. MariaDB has none, and servers that do not
// replicate often share an id, so its name also stands for its host, port and data folder.
std::string OriginName(const ServerFacts& server);
std::string OriginName(const Origin& server,
                       const std::function<std::string(std::string_view)>& variable);

// Writes the marks of one applier or import. It writes none to a target without a binlog, and none
// before SetSource().
class OriginMarker {
 public:
  OriginMarker(Target& target, std::string applier);

  // Creates the table if it is missing.
  Status Open();
  // Removes the rows of this applier's earlier connections.
  Status ClearOldMarks();

  // `name` is an OriginName(), or several with commas between.
  void SetSource(std::string name) { source_ = std::move(name); }
  bool is_active() const { return has_binlog_ && !source_.empty(); }

  // Appends the statement that marks the rows after it in its transaction. `upstream` is their path
  // before the source. Any thread may call it.
  void MarkRows(std::vector<SqlStatement>& transaction, std::string_view upstream = {}) const;
  // The same, at once, in the transaction that `session` has begun.
  Status MarkRows(ServerSession& session) const { return MarkSession(session, false); }

  // DDL commits alone, so it is known by its connection: all that `session` runs between these two
  // calls is marked, with the path last given to SetDdlUpstream().
  Status BeginDdl(ServerSession& session) const { return MarkSession(session, true); }
  Status EndDdl(ServerSession& session) const { return MarkSession(session, false); }
  void SetDdlUpstream(std::string upstream) { ddl_upstream_ = std::move(upstream); }

 private:
  Status MarkSession(ServerSession& session, bool runs_ddl) const;
  std::string MarkSql(std::string_view upstream, bool runs_ddl) const;

  Target& target_;
  std::string applier_;
  bool has_binlog_;
  std::string source_;
  std::string ddl_upstream_;
};

}  // namespace binrelay
