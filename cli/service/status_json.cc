#include "cli/service/status_json.h"

#include <array>

#include "base/version.h"
#include "cli/json.h"

namespace binrelay {
namespace {

constexpr std::array kStateNames = {"connecting", "following", "stopped"};
constexpr std::array kApplierStateNames = {"connecting", "applying", "stopped"};
constexpr std::array kSemiSyncNames = {"off", "active", "disabled_on_source",
                                       "unsupported_by_source"};

Json ErrorJson(const Status& error) { return error.ok() ? Json() : Json(error.ToString()); }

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

Json ReplicasJson(const Clients& clients) {
  Json replicas = Json::array();
  for (const ClientInfo& client : clients.List()) {
    if (client.activity != ClientInfo::Activity::kDump) continue;
    replicas.push_back({{"server_id", client.server_id},
                        {"address", client.address.ToString()},
                        {"user", client.user},
                        {"by_gtid", client.by_gtid},
                        {"sent", PositionJson(client.sent ? &*client.sent : nullptr)}});
  }
  return replicas;
}

// With nothing stored left to apply, the target is as far behind as the relay.
std::optional<Duration> LagOf(const ApplierStatus& applier, const Link& link) {
  if (applier.copied_rows) return std::nullopt;
  if (!applier.oldest_pending) {
    return applier.state == ApplierStatus::State::kApplying ? link.lag : std::nullopt;
  }
  const auto now = std::chrono::time_point_cast<Duration>(std::chrono::system_clock::now());
  return std::max(Duration(0), now - *applier.oldest_pending);
}

Json ApplierJson(const ApplierStatus& applier, const Link& link) {
  return {{"state", kApplierStateNames[static_cast<std::size_t>(applier.state)]},
          {"error", ErrorJson(applier.error)},
          {"lag_seconds", SecondsJson(LagOf(applier, link))},
          {"server", applier.server.empty() ? Json() : Json(applier.server)},
          {"copied_rows", applier.copied_rows ? Json(*applier.copied_rows) : Json()},
          {"applied", CoordinatesJson(applier.applied ? &*applier.applied : nullptr)},
          {"skipped", applier.skipped}};
}

Json SourceJson(const RunningSource& source) {
  const Mirror& mirror = source.mirror;
  const auto link = mirror.link.Get();
  const auto view = mirror.view.Get();
  const std::optional<Coordinates> end = view->empty() ? std::nullopt : std::optional(view->End());
  return {{"name", mirror.name},
          {"state", kStateNames[static_cast<std::size_t>(link->state)]},
          {"error", ErrorJson(link->error)},
          {"lag_seconds", SecondsJson(link->lag)},
          {"address", link->address.ToString()},
          {"listen", mirror.listen.ToString()},
          {"server_id", mirror.identity.server_id},
          {"server_uuid", mirror.identity.uuid.ToString()},
          {"semi_sync", kSemiSyncNames[static_cast<std::size_t>(link->semi_sync)]},
          {"epoch", end ? Json(end->epoch) : Json()},
          {"stored", CoordinatesJson(end ? &*end : nullptr)},
          {"durable", CoordinatesJson(view->durable.get())},
          {"replicas", ReplicasJson(mirror.clients)},
          {"applier", source.applier ? ApplierJson(*source.applier->status(), *link) : Json()}};
}

}  // namespace

std::string RenderStatusJson(const std::vector<RunningSource>& running,
                             const MergeBoard::Pending& merges) {
  Json sources = Json::array();
  for (const RunningSource& source : running) sources.push_back(SourceJson(source));
  Json tables = Json::array();
  for (const auto& [table, shards] : merges)
    tables.push_back({{"table", table.ToString()}, {"shards_to_come", shards}});
  return ToJsonLine(
      {{"version", Version()}, {"sources", std::move(sources)}, {"merges", std::move(tables)}});
}

}  // namespace binrelay
