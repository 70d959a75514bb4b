#pragma once

#include <cstdint>
#include <map>
#include <string>
#include <vector>

#include "apply/server/facts.h"
#include "apply/stream/schema_watch.h"
#include "apply/sync/progress.h"

namespace binrelay {

// Reads the marks that other appliers have left in the source's binlog (see origin_marker.h), and
// so knows where each change has been. Of an applier that writes no marks, the checkpoint names the
// source, and the intent that it stores around DDL gives the connection.
class OriginReader final : public SchemaObserver {
 public:
  // `ddl_sessions` are those at the place where the stream starts.
  OriginReader(const ServerFacts& target, DdlSessions ddl_sessions);

  // Takes each row of binrelay's own database as the handler comes to it. Returns whether it is a
  // mark, which holds for the rows after it.
  bool TakeMark(const RowChange& change);

  // The path of the present change before the source. Empty if it was made there.
  const std::string& upstream() const { return upstream_; }
  bool is_from_target() const { return is_from_target_; }
  // Whether the present transaction changes only rows of binrelay's own database.
  bool is_bookkeeping() const { return is_bookkeeping_; }
  const DdlSessions& ddl_sessions() const { return ddl_sessions_; }

 private:
  void OnWatchedRow(const RowChange& change, LoggingSession session) override;
  void OnPreviewed(LoggingSession session, bool is_all_watched) override;
  void OnServerStart(std::uint32_t server_id) override;

  void PreviewMark(const RowChange& change, std::uint32_t server_id);
  void PreviewCheckpoint(const RowChange& change, LoggingSession session);
  void TrackDdl(DdlSessions::Key key, DdlSessions::Session session, bool runs_ddl);
  void SetUpstream(std::string_view path);

  std::vector<std::string> target_names_;
  DdlSessions ddl_sessions_;
  std::map<std::uint64_t, std::string> sources_;  // By applier, as its checkpoint last said.
  std::string previewed_source_;
  std::string upstream_;
  bool is_from_target_ = false;
  bool is_bookkeeping_ = false;
};

}  // namespace binrelay
