// Fetching and serving over TLS. The readers here are libmariadb's, each on a thread of its own.

#include <future>

#include "bench/suite/measures.h"
#include "bench/suite/meters.h"
#include "tests/harness/mysql/dump.h"

namespace binrelay::bench {
namespace {

void ReadOverTls(const Endpoint& server, const History& history) {
  harness::Dump dump(server, {.server_id = 0, .client = {.tls = true}});
  Digest digest;
  while (const std::optional<harness::Event> event = dump.Next()) digest.Add(event->bytes);
  Require(digest == history.digest, "a reader gets the history");
}

double TlsCpuSecondsPerGb(const Endpoint& server, pid_t process, const History& history) {
  constexpr int kReaders = 16;
  const double before = CpuSeconds(process);
  std::vector<std::future<void>> readers(kReaders);
  for (auto& reader : readers)
    reader = std::async(std::launch::async, [&] { ReadOverTls(server, history); });
  for (auto& reader : readers) reader.get();
  return (CpuSeconds(process) - before) / (kReaders * history.bytes / 1e9);
}

}  // namespace

void MeasureTls(const Bench& bench) {
  const History& history = bench.history;
  const auto source = ServerWith(history);
  const BinlogStatus end = source->Status();
  for (int repeat = 0; repeat < bench.repeats; ++repeat) {
    auto start = Clock::now();
    Relay relay({source->endpoint().Url("ssl-mode=REQUIRED")});
    PollUntil("the relay has all", [&] { return relay.Status().durable == end; });
    const double fetching = SecondsSince(start);
    if (!bench.tiny) CpuSecondsOnceIdle(relay.process().pid());
    start = Clock::now();
    ReadOverTls(source->endpoint(), history);
    bench.results.Add({"tls_fetch", "Fetch and store over TLS, from the first start", "MB/s",
                       "a client that only reads", AtLeast(0.6)},
                      history.bytes / 1e6 / fetching, history.bytes / 1e6 / SecondsSince(start));

    Restart(relay);
    const double ours = TlsCpuSecondsPerGb(relay.endpoint(), relay.process().pid(), history);
    bench.results.Add(
        {"tls_serve", "Server CPU for 16 readers over TLS", "s/GB", "mysqld", AtMost(0.5)}, ours,
        TlsCpuSecondsPerGb(source->endpoint(), ProcessOf(*source), history));
  }
}

}  // namespace binrelay::bench
