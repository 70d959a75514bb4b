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

std::string SourceText(const Json& source) {
  std::string text = fmt::format("{}: {}\n", TextOf(source.at("name")), TextOf(source.at("state")));
  const auto add = [&text](std::string_view label, const std::string& value) {
    text += fmt::format("  {:<10}{}\n", label, value);
  };
  if (!source.at("error").is_null()) add("error", TextOf(source.at("error")));
  add("source", TextOf(source.at("address")));
  if (const Json& lag = source.at("lag_seconds"); !lag.is_null()) {
    add("lag", fmt::format("{:.3f} s", lag.get<double>()));
  }
  if (source.at("semi_sync") != "off") add("semi-sync", TextOf(source.at("semi_sync")));
  if (source.at("epoch") > 1) add("epoch", TextOf(source.at("epoch")));
  add("stored", PlaceText(source.at("stored")));
  add("durable", PlaceText(source.at("durable")));
  for (const Json& replica : source.at("replicas")) {
    add("replica", fmt::format("server id {} at {}, sent {}", TextOf(replica.at("server_id")),
                               TextOf(replica.at("address")), PlaceText(replica.at("sent"))));
  }
  return text;
}

Result<std::string> StatusText(const std::string& page) {
  try {
    const Json status = Json::parse(page);
    std::string text;
    for (const Json& source : status.at("sources")) text += SourceText(source);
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
