#include <fmt/core.h>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/commands/output.h"
#include "cli/json.h"
#include "cli/service/http.h"

namespace binrelay {
namespace {

std::string TextOf(const Json& value) {
  return Printable(value.is_string() ? value.get<std::string>() : value.dump());
}

std::string PlaceText(const Json& place) {
  if (place.at("file").is_null()) return "nothing yet";
  std::string text = TextOf(place.at("file")) + ":" + TextOf(place.at("position"));
  std::string gtids = place.value("gtid_set", "");
  std::erase(gtids, '\n');
  return gtids.empty() ? text : text + "  " + Printable(gtids);
}

std::string Line(std::string_view label, const std::string& value) {
  return fmt::format("  {:<10}{}\n", label, value);
}

std::string HealthText(const Json& part) {
  const Json& error = part.at("error");
  const Json& lag = part.at("lag_seconds");
  return (error.is_null() ? "" : Line("error", TextOf(error))) +
         (lag.is_null() ? "" : Line("lag", fmt::format("{:.3f} s", lag.get<double>())));
}

std::string ApplierText(const std::string& name, const Json& applier) {
  std::string text = fmt::format("{}'s applier: {}\n", name, TextOf(applier.at("state")));
  text += HealthText(applier);
  if (!applier.at("server").is_null()) text += Line("target", TextOf(applier.at("server")));
  if (!applier.at("copied_rows").is_null())
    text += Line("snapshot", TextOf(applier.at("copied_rows")) + " rows so far");
  text += Line("applied", PlaceText(applier.at("applied")));
  for (const auto& skipped : applier.at("skipped").items()) {
    text += Line("skipped", Printable(skipped.key()) + ": " + TextOf(skipped.value()));
  }
  return text;
}

std::string SourceText(const Json& source) {
  const std::string name = TextOf(source.at("name"));
  std::string text = fmt::format("{}: {}\n", name, TextOf(source.at("state"))) + HealthText(source);
  text += Line("source", TextOf(source.at("address")));
  if (source.at("semi_sync") != "off") text += Line("semi-sync", TextOf(source.at("semi_sync")));
  if (source.at("epoch") > 1) text += Line("epoch", TextOf(source.at("epoch")));
  text += Line("stored", PlaceText(source.at("stored")));
  text += Line("durable", PlaceText(source.at("durable")));
  for (const Json& replica : source.at("replicas")) {
    text +=
        Line("replica", fmt::format("server id {} at {}, sent {}", TextOf(replica.at("server_id")),
                                    TextOf(replica.at("address")), PlaceText(replica.at("sent"))));
  }
  return source.at("applier").is_null() ? text : text + ApplierText(name, source.at("applier"));
}

std::string MergeText(const Json& merge) {
  std::string text = TextOf(merge.at("table")) + ": not all shards have sent its last ALTER\n";
  for (const Json& shard : merge.at("shards_to_come")) text += Line("to come", TextOf(shard));
  return text;
}

Result<std::string> StatusText(const std::string& page) {
  try {
    const Json status = Json::parse(page);
    std::string text;
    for (const Json& source : status.at("sources")) text += SourceText(source);
    for (const Json& merge : status.at("merges")) text += MergeText(merge);
    return text;
  } catch (const Json::exception&) {
    return Status::Protocol("what answers there is not binrelay");
  }
}

}  // namespace

Status RunStatus(const StatusArguments& arguments) {
  TRY_ASSIGN(const Address address, Address::Parse(arguments.http));
  TRY_ASSIGN(const std::string page, HttpGet(address, "/status"));
  const Result<std::string> text = StatusText(page);
  TRY(text.status().In(address.ToString()));
  Print(arguments.json ? page : *text);
  return Status::Ok();
}

}  // namespace binrelay
