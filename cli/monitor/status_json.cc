#include "cli/monitor/status_json.h"

#include <array>

#include "base/version.h"
#include "cli/json.h"

namespace binrelay {
namespace {

constexpr std::array kSemiSyncNames = {"off", "active", "disabled_on_source",
                                       "unsupported_by_source", "timed_out"};

Json ErrorJson(const Status& error) { return error.ok() ? Json() : Json(error.ToString()); }

Json ErrorCodeJson(const Status& error) { return error.ok() ? Json() : Json(error.reason()); }

Json SecondsJson(std::optional<Duration> time) { return time ? Json(Seconds(*time)) : Json(); }

// Before there is a place, its fields are null, so that scripts find the same shape.
Json PositionJson(const Position* position) {
  if (position == nullptr) return {{"file", nullptr}, {"position", nullptr}};
  return {{"file", position->file}, {"position", position->offset.value}};
}

Json CoordinatesJson(const Coordinates* coordinates) {
  Json json = PositionJson(coordinates ? &coordinates->position : nullptr);
  json["gtid_set"] = coordinates ? Json(coordinates->gtids.ToString()) : Json();
  return json;
}

Json TextJson(const std::string& text) { return text.empty() ? Json() : Json(text); }

Json ReplicaJson(const ClientInfo& client, std::string_view state) {
  return {{"server_id", client.server_id},
          {"state", state},
          {"address", client.address.ToString()},
          {"reported_host", client.registration ? TextJson(client.registration->host) : Json()},
          {"user", client.user},
          {"by_gtid", client.by_gtid},
          {"sent", PositionJson(client.sent ? &*client.sent : nullptr)}};
}

Json ReplicasJson(const SourceReport& source) {
  Json replicas = Json::array();
  for (const ClientInfo& client : source.replicas) {
    Json& replica = replicas.emplace_back(ReplicaJson(client, client.sent ? "reading" : "waiting"));
    replica["lag_seconds"] = SecondsJson(source.LagOf(client));
    replica["lag_of"] = "sent";
  }
  return replicas;
}

Json GoneReplicasJson(const SourceReport& source) {
  Json replicas = Json::array();
  for (const GoneReplica& gone : source.gone_replicas) {
    Json& replica = replicas.emplace_back(ReplicaJson(gone.client, "gone"));
    replica["left"] = FormatTime(gone.left);
    replica["reason"] = gone.reason;
  }
  return replicas;
}

Json CopyJson(const SourceReport& source) {
  const CopyStatus* const copy = source.applier->copy.get();
  if (copy == nullptr) return nullptr;
  Json tables = Json::array();
  for (const CopyStatus::Table& table : copy->tables) {
    tables.push_back({{"table", table.name.ToString()},
                      {"rows", table.rows},
                      {"estimated_rows", table.estimated_rows},
                      {"done", table.is_done}});
  }
  return {{"phase", source.CopyPhaseName()},
          {"error", ErrorJson(copy->error)},
          {"error_code", ErrorCodeJson(copy->error)},
          {"estimated_rows", copy->Total(&CopyStatus::Table::estimated_rows)},
          {"seconds_left", SecondsJson(copy->time_left)},
          {"tables", std::move(tables)}};
}

Json ApplierJson(const SourceReport& source) {
  if (source.applier == nullptr) return nullptr;
  const ApplierStatus& applier = *source.applier;
  return {
      {"state", source.ApplierStateName()},
      {"error", ErrorJson(applier.error)},
      {"error_code", ErrorCodeJson(applier.error)},
      {"lag_seconds", SecondsJson(source.ApplierLag())},
      {"server", TextJson(applier.server)},
      {"copied_rows", applier.copy ? Json(applier.copy->Total(&CopyStatus::Table::rows)) : Json()},
      {"copy", CopyJson(source)},
      {"applied", CoordinatesJson(applier.applied ? &*applier.applied : nullptr)},
      {"skipped", applier.skipped}};
}

Json StoreJson(const SourceReport& source) {
  const StoreView& view = *source.view;
  return {{"files", view.size()},
          {"local_files", view.size() - view.FirstLocal()},
          {"oldest_file", view.empty() ? Json() : Json(view[0]->name())},
          {"binlog_bytes", view.BinlogBytes()},
          {"disk_bytes", view.DiskBytes()},
          {"held", TextJson(source.retention.held)},
          {"error", ErrorJson(source.retention.error)},
          {"error_code", ErrorCodeJson(source.retention.error)}};
}

Json OldestJson(const SourceReport& source) {
  const StoreView& view = *source.view;
  const Position start{view.empty() ? "" : view[0]->name(), kFirstEventPos};
  Json json = PositionJson(view.empty() ? nullptr : &start);
  json["time"] = view.empty() ? Json() : Json(FormatTime(source.OldestTime()));
  return json;
}

Json ArchiveJson(const SourceReport& source) {
  if (!source.archive) return nullptr;
  const ArchiveStatus& archive = *source.archive;
  return {{"url", archive.url},
          {"error", ErrorJson(archive.error)},
          {"error_code", ErrorCodeJson(archive.error)},
          {"lag_seconds", SecondsJson(source.ArchiveLag())},
          {"files", archive.progress.files},
          {"bytes", archive.progress.bytes}};
}

Json SourceJson(const SourceReport& source) {
  const RelayInfo& info = source.info;
  const Link& link = *source.link;
  const StoreView& view = *source.view;
  const std::optional<Coordinates> end = view.empty() ? std::nullopt : std::optional(view.End());
  return {
      {"name", info.name},
      {"state", source.StateName()},
      {"error", ErrorJson(link.error)},
      {"error_code", ErrorCodeJson(link.error)},
      {"lag_seconds", SecondsJson(source.Lag())},
      {"address", link.address.ToString()},
      {"listen", info.listen.ToString()},
      {"server_id", info.identity.server_id},
      {"server_uuid", info.identity.uuid.ToString()},
      {"semi_sync", kSemiSyncNames[static_cast<std::size_t>(link.semi_sync)]},
      {"epoch", end ? Json(end->epoch) : Json()},
      {"stored", CoordinatesJson(end ? &*end : nullptr)},
      {"durable", CoordinatesJson(view.durable.get())},
      {"archived", CoordinatesJson(source.archive ? source.archive->progress.end.get() : nullptr)},
      {"oldest", OldestJson(source)},
      {"received_bytes", source.meters.received_bytes.load()},
      {"sent_bytes", source.meters.sent_bytes.load()},
      {"store", StoreJson(source)},
      {"archive", ArchiveJson(source)},
      {"replicas", ReplicasJson(source)},
      {"gone_replicas", GoneReplicasJson(source)},
      {"applier", ApplierJson(source)}};
}

}  // namespace

std::string RenderStatusJson(const Report& report) {
  Json sources = Json::array();
  for (const SourceReport& source : report.sources) sources.push_back(SourceJson(source));
  Json failed = Json::array();
  for (const auto& [name, error] : report.failed_sources)
    failed.push_back({{"name", name}, {"error", error.ToString()}});
  Json merges = Json::array();
  for (const auto& [table, shards] : report.merges) {
    merges.push_back({{"table", table.ToString()}, {"shards_to_come", shards}});
  }
  return ToJsonLine({{"version", Version()},
                     {"time", FormatTime(WallClockNow())},
                     {"free_bytes", report.free_bytes ? Json(*report.free_bytes) : Json()},
                     {"sources", std::move(sources)},
                     {"failed_sources", std::move(failed)},
                     {"merges", std::move(merges)}});
}

}  // namespace binrelay
