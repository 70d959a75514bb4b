#include "bench/suite/history.h"

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <filesystem>
#include <fstream>

#include "bench/suite/meters.h"
#include "bench/suite/servers.h"
#include "protocol/binlog/control_events.h"
#include "protocol/binlog/transaction_events.h"
#include "tests/harness/mysql/contents.h"
#include "tests/harness/programs.h"

namespace binrelay::bench {
namespace {

namespace fs = std::filesystem;

bool IsInTransaction(EventType type) {
  using enum EventType;
  return type != kFormatDescription && type != kPreviousGtids && type != kRotate && type != kStop &&
         type != kHeartbeat && type != kHeartbeatV2;
}

// `visit` gets each event and its offset.
void ForEachEvent(const std::string& path,
                  const std::function<void(const Event&, std::uint64_t)>& visit) {
  const std::string contents = harness::ReadFile(path);
  Require(contents.starts_with(kBinlogMagic), path + " is a binlog that is not encrypted");
  Bytes rest = Bytes(contents).substr(kBinlogMagic.size());
  bool checksummed = true;
  while (const auto event = TakeEvent(rest, checksummed)) {
    if (event->type() == EventType::kFormatDescription) {
      const Result<FormatDescription> format = ParseFormatDescription(*event);
      Require(format.ok(), path + " has a sound Format_description");
      checksummed = format->checksummed;
    }
    visit(*event, contents.size() - rest.size() - event->size());
  }
  Require(rest.empty(), path + " ends with a whole event");
}

std::vector<Waypoint> FindWaypoints(const std::string& path) {
  constexpr std::uint64_t kSpacing = 1'100'000;
  std::vector<Waypoint> waypoints;
  GtidSet before;
  ForEachEvent(path, [&](const Event& event, std::uint64_t offset) {
    if (IsPreviousGtids(event.type())) {
      const Result<GtidSet> previous = ParsePreviousGtids(event);
      if (previous.ok()) before = *previous;
    }
    if (!IsGtidEvent(event.type())) return;
    const Result<GtidEvent> begin = ParseGtidEvent(event);
    if (!begin.ok() || !begin->gtid) return;
    if (offset <= UINT32_MAX &&
        (waypoints.empty() || offset > waypoints.back().offset + kSpacing)) {
      waypoints.push_back({fs::path(path).filename(), static_cast<std::uint32_t>(offset),
                           begin->gtid->ToString(), before.ToString()});
    }
    before.Add(*begin->gtid);
  });
  return waypoints;
}

void WriteStandard(const std::string& folder, bool tiny) {
  Server server(kSeries, ServerOptions());
  const auto keep = [&](const std::string& name) {
    fs::copy_file(server.PathOf(name), folder + "/" + name, fs::copy_options::overwrite_existing);
  };
  const int table_size = tiny ? 200 : 25'000;
  fs::create_directories(folder);
  server.Execute("CREATE DATABASE sbtest");
  Sysbench(server, table_size, {"prepare"});
  keep(server.Rotate());
  Sysbench(server, table_size,
           {"--threads=4", "--time=0", tiny ? "--events=200" : "--events=40000", "run"});
  keep(server.Rotate());
  harness::RunShop(server, tiny ? 200 : 50'000);
  keep(server.Rotate());
  harness::WriteFile(folder + "/contents.json",
                     nlohmann::json(harness::ReadContents(server.root())).dump());
}

}  // namespace

void Digest::Add(std::string_view event) {
  const EventType type = Event(event, false).type();
  if (!IsInTransaction(type)) return;
  if (IsGtidEvent(type)) ++transactions;
  hash = hash * 31 + event.size() + Load<std::uint32_t>(&event[event.size() - kChecksumBytes]);
}

History History::OfFiles(std::vector<std::string> paths) {
  History history{.paths = std::move(paths)};
  for (const std::string& path : history.paths) {
    history.bytes += static_cast<double>(harness::FileSize(path));
    ForEachEvent(path,
                 [&](const Event& event, std::uint64_t) { history.digest.Add(event.bytes()); });
  }
  history.waypoints = FindWaypoints(std::ranges::max(history.paths, {}, harness::FileSize));
  return history;
}

History History::Standard(const std::string& folder, bool tiny) {
  const std::string contents = folder + "/contents.json";
  if (!harness::FileExists(contents)) WriteStandard(folder, tiny);
  History history =
      OfFiles({folder + "/binlog.000001", folder + "/binlog.000002", folder + "/binlog.000003"});
  history.load_files = 1;
  nlohmann::json::parse(harness::ReadFile(contents)).get_to(history.contents);
  return history;
}

History History::Tenfold(const std::string& folder) const {
  constexpr std::size_t kGtidNumberAt = kEventHeaderBytes + 17;
  const std::string path = folder + "/binlog.000001";
  std::ofstream out(path, std::ios::binary);
  out << kBinlogMagic;
  std::uint64_t end = kBinlogMagic.size();
  std::uint64_t number = 0;
  std::string copy;
  const auto write = [&](const Event& event, std::uint64_t /*offset*/) {
    if (number > 0 && !IsInTransaction(event.type())) return;
    copy = event.bytes();
    if (event.type() == EventType::kGtid) Overwrite(&copy[kGtidNumberAt], ++number);
    Overwrite(&copy[event_field::kLogPos], static_cast<std::uint32_t>(end += copy.size()));
    RefreshChecksum(copy);
    out << copy;
  };
  for (int round = 0; round < 10; ++round) {
    for (const std::string& original : paths) ForEachEvent(original, write);
  }
  Require(out.flush().good(), path + " can be written");
  return OfFiles({path});
}

}  // namespace binrelay::bench
