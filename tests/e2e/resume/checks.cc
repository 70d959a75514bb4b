#include "tests/e2e/resume/checks.h"

#include <algorithm>

namespace binrelay::harness {
namespace {

constexpr unsigned kFatalReadingBinlog = 1236;
constexpr std::uint8_t kRotateEvent = 4;
constexpr std::uint8_t kFormatDescriptionEvent = 15;
constexpr std::uint8_t kCheckpointEvent = 161;

// The set of a lone server whose last transaction is `gtid`.
std::string SetUpTo(const std::string& gtid) {
  const std::size_t colon = gtid.find(':');
  if (colon == std::string::npos || gtid.ends_with(":1")) return gtid;
  return gtid.substr(0, colon) + ":1-" + gtid.substr(colon + 1);
}

}  // namespace

RelayStatus WaitForError(Relay& relay, const std::string& state, const std::string& text) {
  return relay.WaitForStatus("is " + state + " with '" + text + "'", [&](const RelayStatus& now) {
    return now.state == state && now.error.find(text) != std::string::npos;
  });
}

BinlogStatus WaitUntilStored(Relay& relay, Server& source) {
  const auto has_all = [&](const RelayStatus& now) {
    return now.state == "following" && now.stored == source.Status();
  };
  return relay.WaitForStatus("has stored everything", has_all).stored;
}

void WaitForConsumers(Relay& relay, std::size_t count) {
  relay.WaitForStatus("has " + std::to_string(count) + " consumers",
                      [&](const RelayStatus& now) { return now.replicas.size() == count; });
}

std::string FieldOf(const std::string& json, const std::string& key) {
  const std::string rest = json.substr(json.find('"' + key + "\":")).substr(key.size() + 3);
  if (rest.starts_with('"')) return rest.substr(1, rest.find('"', 1) - 1);
  return rest.substr(0, rest.find_first_of(",}"));
}

int EpochOf(const Relay& relay) { return std::stoi(FieldOf(relay.HttpGet("/status"), "epoch")); }

testing::AssertionResult Mirrors(Relay& relay, Server& source, const DumpRequest& request) {
  std::vector<Event> wanted;
  std::vector<Event> served;
  // MariaDB adds a checkpoint event some time after it has opened a file.
  for (BinlogStatus end; end != source.Status();) {
    end = relay.WaitUntilCaughtUp(source).stored;
    wanted = DumpTransactions(source.endpoint(), request);
    served = DumpTransactions(relay.endpoint(), request);
  }
  if (wanted.empty()) return testing::AssertionFailure() << "there are no events to compare";
  if (served != wanted) {
    return testing::AssertionFailure()
           << "the source sends " << wanted.size() << " events and the relay " << served.size()
           << "; they agree on " << std::ranges::mismatch(wanted, served).in1 - wanted.begin();
  }
  const Outcome verify = relay.Run("verify");
  if (verify.status != 0) return testing::AssertionFailure() << verify.out << verify.err;
  return testing::AssertionSuccess();
}

Served Drain(Dump& dump) {
  Served served;
  try {
    while (const std::optional<Event> event = dump.Next()) {
      if (!event->Gtid().empty()) served.gtids.push_back(event->Gtid());
    }
  } catch (const SqlError& error) {
    if (error.number() != kFatalReadingBinlog) throw;
    served.refusal = error.what();
  }
  return served;
}

Served Drain(const Endpoint& source, const DumpRequest& request) {
  Dump dump(source, request);
  return Drain(dump);
}

testing::AssertionResult IsRefused(const Served& served, const std::string& text,
                                   const Gtids& gtids) {
  if (served.gtids == gtids && served.refusal.find(text) != std::string::npos) {
    return testing::AssertionSuccess();
  }
  return testing::AssertionFailure()
         << "wanted " << testing::PrintToString(gtids) << " and '" << text << "', got "
         << testing::PrintToString(served.gtids) << " and '" << served.refusal << "'";
}

Gtids GtidsAfter(const Endpoint& source, const BinlogStatus& place) {
  return GtidsOf(DumpTransactions(source, DumpRequest::After(place)));
}

Gtids NextGtids(Dump& dump, std::size_t count) {
  Gtids gtids;
  while (gtids.size() < count) gtids.push_back(dump.NextGtidEvent().Gtid());
  return gtids;
}

std::vector<BinlogStatus> Boundaries(Server& primary) {
  const std::vector<std::string> files = primary.Binlogs();
  std::vector<BinlogStatus> places;
  std::size_t files_begun = 0;
  std::string executed;
  const auto add = [&](std::uint32_t position) {
    places.push_back({files.at(files_begun - 1), position, executed});
  };
  for (const Event& event : Dump(primary.endpoint(), {}).ReadToEnd()) {
    if (event.type() == kFormatDescriptionEvent) ++files_begun;
    if (event.end_position() == 0) continue;
    const bool stands_alone = event.type() == kRotateEvent || event.type() == kCheckpointEvent;
    if (stands_alone || !event.Gtid().empty()) add(event.start_position());
    if (stands_alone) add(event.end_position());
    if (!event.Gtid().empty()) executed = SetUpTo(event.Gtid());
  }
  places.push_back(primary.Status());
  return places;
}

}  // namespace binrelay::harness
