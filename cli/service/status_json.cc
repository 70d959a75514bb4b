#include "cli/service/status_json.h"

#include <array>

#include "base/version.h"
#include "cli/json.h"

namespace binrelay {
namespace {

constexpr std::array kStateNames = {"connecting", "following", "stopped"};
constexpr std::array kSemiSyncNames = {"off", "active", "disabled_on_source",
                                       "unsupported_by_source"};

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

Json SourceJson(const Mirror& mirror) {
  const auto link = mirror.link.Get();
  const auto view = mirror.view.Get();
  const std::optional<Coordinates> end = view->empty() ? std::nullopt : std::optional(view->End());
  return {{"name", mirror.name},
          {"state", kStateNames[static_cast<std::size_t>(link->state)]},
          {"error", link->error.ok() ? Json() : Json(link->error.ToString())},
          {"lag_seconds", link->lag ? Json(Seconds(*link->lag)) : Json()},
          {"address", link->address.ToString()},
          {"listen", mirror.listen.ToString()},
          {"server_id", mirror.identity.server_id},
          {"server_uuid", mirror.identity.uuid.ToString()},
          {"semi_sync", kSemiSyncNames[static_cast<std::size_t>(link->semi_sync)]},
          {"epoch", end ? Json(end->epoch) : Json()},
          {"stored", CoordinatesJson(end ? &*end : nullptr)},
          {"durable", CoordinatesJson(view->durable.get())},
          {"replicas", ReplicasJson(mirror.clients)}};
}

}  // namespace

std::string RenderStatusJson(const std::vector<const Mirror*>& mirrors) {
  Json sources = Json::array();
  for (const Mirror* mirror : mirrors) sources.push_back(SourceJson(*mirror));
  return ToJsonLine({{"version", Version()}, {"sources", std::move(sources)}});
}

}  // namespace binrelay
