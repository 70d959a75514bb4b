#include <fmt/core.h>
#include <array>

#include "base/text.h"
#include "cli/commands/commands.h"
#include "cli/commands/output.h"
#include "cli/json.h"
#include "cli/monitor/http.h"

namespace binrelay {
namespace {

std::string TextOf(const Json& value) {
  return Printable(value.is_string() ? value.get<std::string>() : value.dump());
}

using Cells = std::array<std::string, 6>;

std::string PlaceText(const Json& place) {
  return place.at("file").is_null() ? "-"
                                    : TextOf(place.at("file")) + ":" + TextOf(place.at("position"));
}

std::string LagText(const Json& part) {
  const Json& lag = part.at("lag_seconds");
  return lag.is_null() ? "-" : fmt::format("{:.3f} s", lag.get<double>());
}

std::string SizeText(const Json& bytes) {
  double size = bytes.get<double>();
  for (const char* unit : {"kB", "MB", "GB"}) {
    size /= 1000;
    if (size < 1000) return fmt::format("{:.1f} {}", size, unit);
  }
  return fmt::format("{:.1f} TB", size / 1000);
}

// An older relay has no such field.
Json GoneReplicas(const Json& source) { return source.value("gone_replicas", Json::array()); }

void AddRows(const Json& source, std::vector<Cells>& rows) {
  rows.push_back({TextOf(source.at("name")), "relay", TextOf(source.at("state")), LagText(source),
                  PlaceText(source.at("stored")), TextOf(source.at("address"))});
  for (const Json& replica : source.at("replicas")) {
    rows.push_back({"", "replica " + TextOf(replica.at("server_id")),
                    replica.at("sent").at("file").is_null() ? "waiting" : "reading",
                    LagText(replica), PlaceText(replica.at("sent")),
                    TextOf(replica.at("address"))});
  }
  for (const Json& replica : GoneReplicas(source)) {
    rows.push_back({"", "replica " + TextOf(replica.at("server_id")), "gone", "-",
                    PlaceText(replica.at("sent")), TextOf(replica.at("address"))});
  }
  if (const Json archive = source.value("archive", Json()); !archive.is_null()) {
    rows.push_back({"", "archive", archive.at("error").is_null() ? "writing" : "failing",
                    LagText(archive), PlaceText(source.at("archived")), TextOf(archive.at("url"))});
  }
  const Json& applier = source.at("applier");
  if (applier.is_null()) return;
  rows.push_back({"", "applier", TextOf(applier.at("state")), LagText(applier),
                  PlaceText(applier.at("applied")),
                  applier.at("server").is_null() ? "-" : TextOf(applier.at("server"))});
}

std::string TableText(const std::vector<Cells>& rows) {
  std::array<std::size_t, std::tuple_size_v<Cells>> widths{};
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i + 1 < row.size(); ++i)
      widths[i] = std::max(widths[i], row[i].size() + 2);
  }
  std::string text;
  for (const Cells& row : rows) {
    for (std::size_t i = 0; i < row.size(); ++i) text += fmt::format("{:<{}}", row[i], widths[i]);
    text += '\n';
  }
  return text;
}

// Nothing for null.
std::string Line(std::string_view label, const Json& value) {
  return value.is_null() ? "" : fmt::format("  {:<15}{}\n", label, TextOf(value));
}

// A relay of the first release has no such field.
std::string CopyDetails(const Json& copy) {
  constexpr std::size_t kShownTables = 20;
  if (copy.is_null()) return "";
  const Json& left = copy.at("seconds_left");
  std::string text =
      Line("copy", TextOf(copy.at("phase")) +
                       (left.is_null() ? "" : fmt::format(", {:.0f} s left", left.get<double>())) +
                       "; the tables being copied are not consistent yet");
  text += Line("copy", copy.at("error"));
  std::size_t count = 0;
  for (const Json& table : copy.at("tables")) {
    if (table.at("done") == true || ++count > kShownTables) continue;
    text +=
        Line("copying", fmt::format("{}: {} of about {} rows", TextOf(table.at("table")),
                                    TextOf(table.at("rows")), TextOf(table.at("estimated_rows"))));
  }
  if (count > kShownTables)
    text += Line("copying", fmt::format("and {} more", count - kShownTables));
  return text;
}

std::string ApplierDetails(const Json& applier) {
  if (applier.is_null()) return "";
  std::string text = Line("applier error", applier.at("error")) +
                     Line("rows copied", applier.at("copied_rows")) +
                     CopyDetails(applier.value("copy", Json()));
  for (const auto& skipped : applier.at("skipped").items()) {
    text += Line("skipped", skipped.key() + ": " + TextOf(skipped.value()));
  }
  return text;
}

std::string ReplicaDetails(const Json& source) {
  std::string text;
  if (!source.at("replicas").empty())
    text += Line("replica lag", "measures what has been sent, not what a replica has applied");
  for (const Json& replica : GoneReplicas(source)) {
    text += Line("gone", fmt::format("replica {} left at {}: {}", TextOf(replica.at("server_id")),
                                     TextOf(replica.at("left")), TextOf(replica.at("reason"))));
  }
  return text;
}

std::string SourceDetails(const Json& source) {
  const Json& store = source.at("store");
  std::string text = "\n" + TextOf(source.at("name")) + "\n" + Line("error", source.at("error"));
  if (store.at("files") > 0) {
    std::string gtids = source.at("stored").at("gtid_set");
    std::erase(gtids, '\n');
    if (!gtids.empty()) text += Line("GTIDs", gtids);
    text += Line("durable", PlaceText(source.at("durable")));
    text += Line("stored",
                 fmt::format("{} of binlogs from {} on, using {} on disk",
                             SizeText(store.at("binlog_bytes")), TextOf(store.at("oldest_file")),
                             SizeText(store.at("disk_bytes"))));
    if (source.contains("oldest")) text += Line("history since", source.at("oldest").at("time"));
  }
  if (const Json archive = source.value("archive", Json()); !archive.is_null())
    text += Line("archive error", archive.at("error"));
  text += Line("retention", store.at("held")) + Line("retention", store.at("error"));
  if (source.at("semi_sync") != "off") text += Line("semi-sync", source.at("semi_sync"));
  if (source.at("epoch") > 1) text += Line("epoch", source.at("epoch"));
  return text + ReplicaDetails(source) + ApplierDetails(source.at("applier"));
}

std::string MergeDetails(const Json& merge) {
  std::string text = "\n" + TextOf(merge.at("table")) +
                     ": some shards have not run this merged table's latest ALTER yet\n";
  for (const Json& shard : merge.at("shards_to_come")) text += Line("waiting for", shard);
  return text;
}

Result<std::string> StatusText(const std::string& page) {
  try {
    const Json status = Json::parse(page);
    std::vector<Cells> rows = {{"SOURCE", "PART", "STATE", "LAG", "POSITION", "PEER"}};
    for (const Json& source : status.at("sources")) AddRows(source, rows);
    const Json failed = status.value("failed_sources", Json::array());
    for (const Json& source : failed)
      rows.push_back({TextOf(source.at("name")), "relay", "stopped", "-", "-", "-"});
    std::string text = TableText(rows);
    for (const Json& source : status.at("sources")) text += SourceDetails(source);
    for (const Json& source : failed)
      text += "\n" + TextOf(source.at("name")) + "\n" + Line("error", source.at("error"));
    for (const Json& merge : status.at("merges")) text += MergeDetails(merge);
    return text;
  } catch (const Json::exception&) {
    return Status::Protocol(
        "the reply is not a binrelay status. Check that this is the relay's HTTP address");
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
