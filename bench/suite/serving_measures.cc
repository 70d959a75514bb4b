// What it costs to send stored binlogs, and to find the place to start.

#include <algorithm>
#include <atomic>
#include <future>
#include <span>

#include "base/time.h"
#include "bench/suite/live_writes.h"
#include "bench/suite/measures.h"
#include "bench/suite/meters.h"

namespace binrelay::bench {
namespace {

constexpr std::size_t kReaders = 16;

// How much more than before still counts as the same, given the noise.
constexpr Goal kFlat = AtMost(1.1);

double CpuSecondsPerGb(const Endpoint& server, pid_t process, const Bench& bench,
                       const Reading& reading) {
  Readers readers(server, std::vector(kReaders, reading));
  const double before = CpuSeconds(process);
  readers.Request();
  readers.Read();
  const double seconds = CpuSeconds(process) - before;
  Require(std::ranges::count(readers.digests(), bench.history.digest) == kReaders,
          "every reader gets the history");
  return seconds / (kReaders * bench.history.bytes / 1e9);
}

// The median over the last of `waypoints`, none of which is in a relay's cache yet.
double SeekMilliseconds(const Endpoint& server, std::span<const Waypoint> waypoints) {
  constexpr std::size_t kSeeks = 9;
  std::vector<double> times;
  // Backwards, since a dump goes on into the frames that follow.
  for (std::size_t i = waypoints.size(); i-- > 0 && times.size() < kSeeks;) {
    Readers reader(server, {{waypoints[i].gtids_before}});
    const auto start = Clock::now();
    reader.Request();
    reader.Read([&] { return !reader.first_gtid().empty(); });
    times.push_back(1e3 * SecondsSince(start));
    Require(reader.first_gtid() == waypoints[i].gtid, "a dump starts at the first missing GTID");
  }
  return Percentile(times, 0.5);
}

struct Footprint {
  double start_ms = 0;
  double seek_ms = 0;
  double peak_mib = 0;  // After a reader has read all.
};

Footprint MeasureFootprint(Relay& relay, const History& history, std::size_t waypoints) {
  relay.Stop();
  const std::size_t logged = relay.Log().size();
  const auto start = std::chrono::system_clock::now();
  relay.Start();
  relay.WaitForState("following");
  // Its own log says when it began to listen, more exactly than polling would.
  const std::string log = relay.Log().substr(logged);
  const std::size_t line = log.rfind('\n', log.find("the status is at")) + 1;
  const auto ready = ParseTime(log.substr(line, log.find(' ', line) - line)).value();

  Footprint footprint{
      std::chrono::duration<double, std::milli>(ready - start).count(),
      SeekMilliseconds(relay.endpoint(), std::span(history.waypoints).first(waypoints))};
  Readers reader(relay.endpoint(), {{}});
  reader.Request();
  reader.Read();
  Require(reader.digests().front() == history.digest, "a reader gets the history");
  footprint.peak_mib = PeakResidentMiB(relay.process().pid());
  return footprint;
}

// The p99 of a live reader's delay, while others read from all over the history.
double DelayAmongColdReaders(Server& source, const Endpoint& server, const History& history,
                             bool tiny) {
  std::vector<Reading> scattered;
  scattered.reserve(kReaders);
  for (std::size_t i = 0; i < kReaders; ++i) {
    scattered.push_back({history.waypoints[i * history.waypoints.size() / kReaders].gtids_before});
  }
  LiveReaders live(source, server, 1);
  Readers cold(server, scattered);
  cold.Request();
  cold.Read([&] { return std::ranges::count(cold.digests(), 0U, &Digest::transactions) == 0; });
  std::atomic<bool> is_over = false;
  auto reading = std::async(std::launch::async, [&] { cold.Read([&] { return is_over.load(); }); });
  const std::vector<double> delays = live.TimeCommits(tiny ? 20 : 2000);
  is_over = true;
  reading.get();
  return Percentile(delays, 0.99);
}

}  // namespace

void MeasureServing(const Bench& bench) {
  const auto source = ServerWith(bench.history);
  const auto relay = RelayOf(*source);
  Reading reading;
  if (!bench.history.waypoints.empty()) {
    reading.after_gtids = source->sql().Value("SELECT @@GLOBAL.gtid_purged");
  }
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    Restart(*relay);
    const double ours = CpuSecondsPerGb(relay->endpoint(), relay->process().pid(), bench, reading);
    bench.results.Add(
        {"serve", "Server CPU for 16 readers of the history", "s/GB", "mysqld", AtMost(1 / 3.0)},
        ours, CpuSecondsPerGb(source->endpoint(), ProcessOf(*source), bench, reading));
  }
}

void MeasureSeek(const Bench& bench) {
  if (bench.history.waypoints.empty()) return;
  const auto source = ServerWith(bench.history);
  const auto relay = RelayOf(*source);
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    Restart(*relay);
    const double ours = SeekMilliseconds(relay->endpoint(), bench.history.waypoints);
    bench.results.Add({"seek", "Dump request to first missing GTID", "ms", "mysqld", AtMost(0.1)},
                      ours, SeekMilliseconds(source->endpoint(), bench.history.waypoints));
  }
}

void MeasureScale(const Bench& bench) {
  const harness::TempDir folder;
  const History tenfold = bench.history.Tenfold(folder.path());
  const auto small_source = ServerWith(bench.history);
  const auto large_source = ServerWith(tenfold);
  const auto small_relay = RelayOf(*small_source);
  const auto large_relay = RelayOf(*large_source);
  // The ninth copy of where the largest file ends, so that both seeks land in like transactions.
  const double goal =
      8 * bench.history.bytes + static_cast<double>(harness::FileSize(bench.history.paths[0]) +
                                                    bench.history.waypoints.back().offset);
  const auto reached = static_cast<std::size_t>(std::ranges::count_if(
      tenfold.waypoints, [goal](const Waypoint& each) { return each.offset <= goal; }));

  const std::string once = "the standard history";
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    const Footprint small =
        MeasureFootprint(*small_relay, bench.history, bench.history.waypoints.size());
    const Footprint large = MeasureFootprint(*large_relay, tenfold, reached);
    bench.results.Add({"tenfold_seek", "The same seek, 1 GB into a file", "ms", once, kFlat},
                      large.seek_ms, small.seek_ms);
    bench.results.Add({"tenfold_start", "Start-up at ten times the history", "ms", once, kFlat},
                      large.start_ms, small.start_ms);
    bench.results.Add(
        {"tenfold_memory", "Peak memory at ten times the history", "MiB", once, kFlat},
        large.peak_mib, small.peak_mib);
  }
  CreateLiveTable(*large_source);
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    const double ours =
        DelayAmongColdReaders(*large_source, large_relay->endpoint(), tenfold, bench.tiny);
    bench.results.Add(
        {"cold_readers", "Commit to a live reader among 16 cold ones, p99", "ms", "mysqld",
         AtMost(1)},
        ours, DelayAmongColdReaders(*large_source, large_source->endpoint(), tenfold, bench.tiny));
  }
}

}  // namespace binrelay::bench
