// Fetching and serving over TLS. The readers here are libmariadb's, each on a thread of its own.

#include <filesystem>
#include <future>

#include "bench/suite/measures.h"
#include "bench/suite/meters.h"
#include "tests/harness/mysql/dump.h"
#include "tests/harness/paths.h"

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

// mysqld may bring an OpenSSL of its own, and releases differ severalfold in their speed. Empty if
// it does not.
std::string PreloadOfServersOpenSsl() {
  const std::string folder = std::filesystem::path(BinlogProgram(kSeries)).parent_path() / "../lib";
  if (!harness::FileExists(folder + "/libssl.so.3")) return "";
  return "LD_PRELOAD=" + folder + "/libcrypto.so.3 " + folder + "/libssl.so.3";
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
    const double theirs = TlsCpuSecondsPerGb(source->endpoint(), ProcessOf(*source), history);
    bench.results.Add(
        {"tls_serve", "Server CPU for 16 readers over TLS", "s/GB", "mysqld", AtMost(0.5)}, ours,
        theirs);

    const std::string preload = PreloadOfServersOpenSsl();
    if (preload.empty()) continue;
    relay.options().environment = {preload};
    Restart(relay);
    bench.results.Add(
        {"tls_serve_alike", "The same with mysqld's own OpenSSL", "s/GB", "mysqld", AtMost(0.5)},
        TlsCpuSecondsPerGb(relay.endpoint(), relay.process().pid(), history), theirs);
  }
}

}  // namespace binrelay::bench
