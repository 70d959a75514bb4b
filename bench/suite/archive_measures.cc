// Serving history that is only in a distant bucket.

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include <filesystem>

#include "bench/suite/delaying_proxy.h"
#include "bench/suite/measures.h"
#include "bench/suite/meters.h"
#include "bench/suite/readers.h"
#include "tests/harness/minio.h"

namespace binrelay::bench {
namespace {

constexpr std::chrono::milliseconds kRequestTime(20);

struct CatchUp {
  double first_ms = 0;
  double megabytes_per_second = 0;
};

// With empty caches, and once the relay has nothing else to do.
CatchUp TimeCatchUp(Relay& relay, const Bench& bench) {
  Restart(relay);
  if (!bench.tiny) CpuSecondsOnceIdle(relay.process().pid());
  Readers reader(relay.endpoint(), {{}});
  const auto start = Clock::now();
  reader.Request();
  double first_ms = 0;
  reader.Read([&] {
    if (first_ms == 0 && !reader.first_gtid().empty()) first_ms = 1e3 * SecondsSince(start);
    return false;
  });
  const double seconds = SecondsSince(start);
  Require(reader.digests().front() == bench.history.digest, "a reader gets the history");
  return {first_ms == 0 ? 1e3 * seconds : first_ms, bench.history.bytes / 1e6 / seconds};
}

nlohmann::json SourceStatus(const Relay& relay) {
  return nlohmann::json::parse(relay.HttpGet("/status")).at("sources").at(0);
}

}  // namespace

void MeasureArchive(const Bench& bench) {
  if (!harness::Minio::IsInstalled()) return fmt::print(stderr, "  left out: it needs MinIO\n");
  const harness::Minio minio;
  const DelayingProxy distance(minio.port(), kRequestTime);
  const auto source = ServerWith(bench.history);
  const auto local = RelayOf(*source);
  Relay archived({.source = UrlOf(source->endpoint()),
                  .flags = {"--archive", harness::Minio::Url("bench"), "--archive-endpoint",
                            fmt::format("http://127.0.0.1:{}", distance.port())},
                  .environment = minio.Environment()});
  archived.WaitUntilCaughtUp(*source);
  archived.Stop();
  // A relay that has lost its disk takes up the archive, and leaves the closed files there.
  std::filesystem::remove_all(archived.data_dir());
  archived.Start();
  archived.WaitUntilCaughtUp(*source);
  Require(SourceStatus(archived).at("store").at("local_files") == 1,
          "the history is only in the archive");

  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    const CatchUp ours = TimeCatchUp(archived, bench);
    bench.results.Add({"archive_rate", "Catch-up from the archive, 20 ms a request", "MB/s",
                       "from the local disk", AtLeast(0.7)},
                      ours.megabytes_per_second, TimeCatchUp(*local, bench).megabytes_per_second);
    bench.results.Add({"archive_first", "The first event from that archive", "ms",
                       "5 requests in a row", AtMost(1)},
                      ours.first_ms, 5.0 * kRequestTime.count());
  }
}

}  // namespace binrelay::bench
