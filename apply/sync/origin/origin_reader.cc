#include "apply/sync/origin/origin_reader.h"

#include <algorithm>
#include <optional>
#include <string_view>
#include <utility>

#include "apply/sync/checkpoint.h"
#include "apply/sync/origin/origin_marker.h"
#include "base/checksum.h"
#include "base/text.h"

namespace binrelay {
namespace {

// A minimal image of an update has the key only before, and the assigned columns only after.
std::optional<Bytes> LoggedValue(const RowChange& change, std::size_t column) {
  for (const RowImage* image : {&change.after, &change.before}) {
    if (column < image->size() && (*image)[column].state == Field::State::kValue) {
      return (*image)[column].bytes;
    }
  }
  return std::nullopt;
}

bool IsOriginMark(const RowChange& change) {
  return change.op != RowOp::kDelete && change.table->name.table == origin_table::kName;
}

}  // namespace

OriginReader::OriginReader(const ServerFacts& target, DdlSessions ddl_sessions)
    : target_names_{OriginName(target)}, ddl_sessions_(std::move(ddl_sessions)) {
  // A checkpoint has only MariaDB's id. The default, 1, is too common to tell servers apart.
  if (target.is_mariadb() && target.Get("server_id") != "1") {
    target_names_.emplace_back(target.Get("server_id"));
  }
}

bool OriginReader::TakeMark(const RowChange& change) {
  if (!IsOriginMark(change)) return false;
  if (const auto path = LoggedValue(change, origin_table::kPath)) SetUpstream(*path);
  return true;
}

void OriginReader::OnWatchedRow(const RowChange& change, LoggingSession session) {
  if (IsOriginMark(change)) {
    PreviewMark(change, session.server_id);
  } else if (change.op == RowOp::kUpdate && change.table->name.table == checkpoint_table::kName) {
    PreviewCheckpoint(change, session);
  }
}

void OriginReader::OnPreviewed(LoggingSession session, bool is_all_watched) {
  is_bookkeeping_ = is_all_watched;
  const std::string source = std::exchange(previewed_source_, {});
  for (const auto& [key, ddl] : ddl_sessions_.all) {
    if (key.server_id == session.server_id && ddl.id == session.id) return SetUpstream(ddl.path);
  }
  SetUpstream(source);
}

// An applier that died in the middle of DDL never ends its mark, and a user may now get its id.
void OriginReader::OnServerStart(std::uint32_t server_id) {
  std::erase_if(ddl_sessions_.all,
                [server_id](const auto& entry) { return entry.first.server_id == server_id; });
}

void OriginReader::PreviewMark(const RowChange& change, std::uint32_t server_id) {
  const auto applier = LoggedValue(change, origin_table::kApplier);
  const auto session = LoggedValue(change, origin_table::kSession);
  const auto path = LoggedValue(change, origin_table::kPath);
  const auto runs_ddl = LoggedValue(change, origin_table::kRunsDdl);
  if (!applier || !session || !path || !runs_ddl) return;
  // An event has only the low 32 bits of a connection's id.
  TrackDdl({server_id, Xxh3(*applier)}, {ByteReader(*session).U32(), std::string(*path)},
           ByteReader(*runs_ddl).U8() != 0);
}

void OriginReader::PreviewCheckpoint(const RowChange& change, LoggingSession session) {
  const auto applier = LoggedValue(change, checkpoint_table::kApplier);
  if (!applier) return;
  std::string& source = sources_[Xxh3(*applier)];
  if (const auto server = LoggedValue(change, checkpoint_table::kServer)) source = *server;
  previewed_source_ = source;
  const auto evidence = LoggedValue(change, checkpoint_table::kDdlEvidence);
  if (!evidence || source.empty()) return;
  TrackDdl({session.server_id, Xxh3(*applier)}, {session.id, source}, !evidence->empty());
}

void OriginReader::TrackDdl(DdlSessions::Key key, DdlSessions::Session session, bool runs_ddl) {
  if (session.id == 0) return;
  const auto found = ddl_sessions_.all.find(key);
  if (runs_ddl) {
    ddl_sessions_.all[key] = std::move(session);
  } else if (found != ddl_sessions_.all.end() && found->second.id == session.id) {
    ddl_sessions_.all.erase(found);
  }
}

void OriginReader::SetUpstream(std::string_view path) {
  if (path == upstream_) return;
  upstream_ = path;
  is_from_target_ = std::ranges::any_of(Split(path, ','), [this](std::string_view name) {
    return !name.empty() && std::ranges::count(target_names_, name) > 0;
  });
}

}  // namespace binrelay
