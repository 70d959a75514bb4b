// How fast, and in how few bytes, binlogs are stored.

#include <filesystem>

#include "bench/suite/measures.h"
#include "bench/suite/meters.h"
#include "bench/suite/readers.h"
#include "tests/harness/programs.h"

namespace binrelay::bench {
namespace {

namespace fs = std::filesystem;

// From the start of the process until all is on disk.
double RelayFetchSeconds(Relay& relay, Server& source) {
  const BinlogStatus end = source.Status();
  relay.Stop();
  fs::remove_all(relay.data_dir() + "/default");  // It keeps the certificate that it has made.
  const auto start = Clock::now();
  relay.Start();
  PollUntil("the relay has all", [&] { return relay.Status().durable == end; });
  return SecondsSince(start);
}

// A replica's default is to sync its relay log only every 10,000 events.
double ReplicaFetchSeconds(Replica& replica, Server& source) {
  const BinlogStatus end = source.Status();
  const auto start = Clock::now();
  StartReceiver(replica, source.endpoint(), {source.Binlogs().front(), 4});
  PollUntil("the replica has all", [&] {
    const Client::Row status = replica.ReplicaStatus();
    Require(status.at("Last_IO_Errno") == "0",
            "the replica fetches: " + status.at("Last_IO_Error"));
    return status.at("Source_Log_File") == end.file &&
           std::stoull(status.at("Read_Source_Log_Pos")) == end.position;
  });
  const double seconds = SecondsSince(start);
  replica.StopReplication();
  replica.Execute("RESET REPLICA ALL");
  return seconds;
}

void RequireServes(const Relay& relay, const History& history) {
  Readers reader(relay.endpoint(), {{}});
  reader.Request();
  reader.Read();
  Require(reader.digests().front() == history.digest, "the relay gives the history back");
}

void RequireHolds(const Relay& relay, const History& history) {
  RequireServes(relay, history);
  harness::CheckedOutput(relay.Run("verify"));
}

struct CpuCost {
  double fetch = 0;
  double serve = 0;
};

// A lone reader shares no decoded frame, so it bears the whole cost of decrypting. Both figures
// leave out the start, which makes an RSA key in a time that varies.
CpuCost CpuCostOf(Relay& relay, Server& source, const History& history) {
  relay.Stop();
  fs::remove_all(relay.data_dir() + "/default");
  relay.Start();
  const double started = CpuSeconds(relay.process().pid());
  relay.WaitUntilCaughtUp(source);
  const double fetched = CpuSecondsOnceIdle(relay.process().pid());
  RequireServes(relay, history);
  return {fetched - started, CpuSeconds(relay.process().pid()) - fetched};
}

double ZstdBytes(const std::string& path, const std::string& level) {
  return static_cast<double>(
      harness::CheckedOutput(harness::RunCommand({{"zstd", level, "-c", path}})).size());
}

// While it runs, so that the journal holds what it usually does.
double StoredBytes(const Relay& relay) { return FolderBytes(relay.data_dir() + "/default"); }

}  // namespace

void MeasureFetch(const Bench& bench) {
  const auto source = ServerWith(bench.history);
  const auto relay = RelayOf(*source);
  Replica replica(kSeries, ServerOptions({"--gtid-mode=ON_PERMISSIVE"}));
  const double megabytes = bench.history.bytes / 1e6;
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    const double ours = megabytes / RelayFetchSeconds(*relay, *source);
    RequireHolds(*relay, bench.history);
    bench.results.Add(
        {"fetch", "Fetch and store the history", "MB/s", "a replica's receiver", AtLeast(4)}, ours,
        megabytes / ReplicaFetchSeconds(replica, *source));
  }
}

void MeasureEncryption(const Bench& bench) {
  const auto source = ServerWith(bench.history);
  const harness::TempDir folder;
  harness::WriteFile(folder / "keys", std::string(64, '7'));
  const auto plain = RelayOf(*source);
  const auto encrypted = RelayOf(*source, {"--key-file", folder / "keys"});
  const std::string baseline = "the same without a key";
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    const CpuCost without = CpuCostOf(*plain, *source, bench.history);
    const CpuCost with = CpuCostOf(*encrypted, *source, bench.history);
    bench.results.Add(
        {"encrypted_fetch", "CPU to fetch and store, encrypted", "s", baseline, AtMost(1.1)},
        with.fetch, without.fetch);
    bench.results.Add(
        {"encrypted_serve", "CPU to serve one reader, encrypted", "s", baseline, AtMost(1.1)},
        with.serve, without.serve);
  }
}

void MeasureDisk(const Bench& bench) {
  const auto skipped = static_cast<std::ptrdiff_t>(bench.history.load_files);
  const History history =
      History::OfFiles({bench.history.paths.begin() + skipped, bench.history.paths.end()});
  double packed = 0;
  for (const std::string& path : history.paths) {
    packed += std::min(ZstdBytes(path, "-1"), ZstdBytes(path, "-3"));
  }
  const auto source = ServerWith(history);
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    const auto relay = RelayOf(*source);
    RequireHolds(*relay, history);
    bench.results.Add({"disk", "Bytes on disk", "MB", "the better of zstd -1 and -3", AtMost(0.85)},
                      StoredBytes(*relay) / 1e6, packed / 1e6);
  }
}

void MeasureTrickle(const Bench& bench) {
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    // Under semi-sync each commit is stored and synced before the next begins.
    Server source(kSeries, ServerOptions({"--plugin-load-add=semisync_source.so",
                                          "--rpl-semi-sync-source-enabled=ON"}));
    const auto live = RelayOf(source, {"--semi-sync"});
    harness::RunShop(source, bench.tiny ? 100 : 5000);
    source.Rotate();
    live->WaitUntilCaughtUp(source);
    harness::CheckedOutput(live->Run("verify"));
    bench.results.Add({"trickle", "Bytes on disk when commits come singly", "MB",
                       "the same, fetched at once", AtMost(1.05)},
                      StoredBytes(*live) / 1e6, StoredBytes(*RelayOf(source)) / 1e6);
  }
}

}  // namespace binrelay::bench
