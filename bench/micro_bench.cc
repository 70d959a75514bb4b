// Micro-benchmarks of the paths that every byte, event or seek takes.
//
//   micro_bench [--benchmark_filter=REGEX ...] [BINLOG]
//
// The codec and framing cases use BINLOG, a file that a server wrote, or else generated events.
// Compression ratios mean little without a real file.

#include <benchmark/benchmark.h>
#include <fmt/core.h>
#include <zstd.h>

#include <cstdlib>

#include "base/c_handle.h"
#include "protocol/binlog/control_events.h"
#include "protocol/wire/dump_stream.h"
#include "protocol/wire/packet.h"
#include "relaystore/posix_file_system.h"
#include "relaystore/read/seek.h"
#include "relaystore/store.h"
#include "tests/support/binlog_generator.h"
#include "tests/support/memory_file_system.h"
#include "tests/support/sim_scheduler.h"

namespace binrelay {
namespace {

using benchmark::DoNotOptimize;
using benchmark::State;

void Must(const Status& status) {
  if (status.ok()) return;
  fmt::print(stderr, "micro_bench: {}\n", status.ToString());
  std::exit(1);
}

template <class T>
T Must(Result<T> result) {
  Must(result.status());
  return *std::move(result);
}

// One binlog file, cut into frames as the store cuts it.
struct Binlog {
  explicit Binlog(std::string file) : contents(std::move(file)) {
    if (!contents.starts_with(kBinlogMagic)) Must(Status::Invalid("that is not a binlog file"));
    Bytes rest = Bytes(contents).substr(kFirstEventPos.value);
    Bytes first = rest;
    const std::optional<Event> format = TakeEvent(first, true);
    if (!format) Must(Status::Invalid("the binlog holds no event"));
    checksummed = Must(ParseFormatDescription(*format)).checksummed;
    // A file that is still open has its in-use flag set, which neither its CRC32 nor a dump has.
    Overwrite<std::uint16_t>(&contents[kFirstEventPos.value + event_field::kFlags], 0);
    FrameBuilder builder({SegmentId{1}, kFirstEventPos}, kDefaultFrameBytes);
    while (const auto event = TakeEvent(rest, checksummed)) {
      Must(builder.Append(events.emplace_back(*event)));
    }
    builder.Finish();
    frames = builder.TakeFull();
  }
  Binlog(const Binlog&) = delete;
  Binlog& operator=(const Binlog&) = delete;

  std::size_t size() const { return frames.back()->end - kFirstEventPos; }
  EventContext ContextOf(const Frame& frame) const { return {frame.start, checksummed}; }

  std::string contents;
  bool checksummed = false;
  std::vector<Event> events;
  Frames frames;
};

std::string GenerateFile() {
  test::BinlogGenerator source(1, {});
  while (source.files()[0].bytes.size() < 8 * kDefaultFrameBytes) source.Add(test::Shape::kRows);
  return source.files()[0].bytes;
}

// Times `pass`, which goes through the whole binlog once. Rates are of the binlog's own bytes.
template <class Pass>
void Measure(State& state, const Binlog& binlog, Pass pass) {
  while (state.KeepRunning()) pass();
  state.SetBytesProcessed(state.iterations() * static_cast<std::int64_t>(binlog.size()));
  state.SetItemsProcessed(state.iterations() * static_cast<std::int64_t>(binlog.events.size()));
}

// The three ways to pack a frame that are compared. Each has Pack() and Unpack().
struct Transform {
  const Streams& Pack(Bytes events, EventContext context) {
    SplitEvents(events, context, streams);
    return streams;
  }
  void Unpack(const Streams& packed, EventContext context, std::span<char> events) {
    Must(JoinEvents(packed, context, events));
  }

  Streams streams;
};

struct Codec {
  std::string Pack(Bytes events, EventContext context) {
    return Must(encoder.Encode(events, context));
  }
  void Unpack(Bytes packed, EventContext context, std::span<char> events) {
    Must(decoder.Decode(packed, context, events));
  }

  FrameEncoder encoder;
  FrameDecoder decoder;
};

// The baseline: the same frames through zstd -1 alone.
struct PlainZstd {
  std::string Pack(Bytes events, EventContext /*context*/) {
    room.resize(std::max(room.size(), ZSTD_compressBound(events.size())));
    return room.substr(0, ZSTD_compressCCtx(packer.get(), room.data(), room.size(), events.data(),
                                            events.size(), 1));
  }
  void Unpack(Bytes packed, EventContext /*context*/, std::span<char> events) {
    ZSTD_decompressDCtx(unpacker.get(), events.data(), events.size(), packed.data(), packed.size());
  }

  CHandle<ZSTD_CCtx, ZSTD_freeCCtx> packer{ZSTD_createCCtx()};
  CHandle<ZSTD_DCtx, ZSTD_freeDCtx> unpacker{ZSTD_createDCtx()};
  std::string room;
};

std::size_t SizeOf(const std::string& packed) { return packed.size(); }
std::size_t SizeOf(const Streams& packed) {
  std::size_t bytes = 0;
  for (const std::string& stream : packed) bytes += stream.size();
  return bytes;
}

template <class Method>
void Pack(State& state, const Binlog& binlog) {
  Method method;
  std::size_t packed_bytes = 0;
  Measure(state, binlog, [&] {
    packed_bytes = 0;
    for (const auto& frame : binlog.frames) {
      packed_bytes += SizeOf(method.Pack(frame->events_in_memory(), binlog.ContextOf(*frame)));
    }
  });
  state.counters["ratio"] = static_cast<double>(binlog.size()) / static_cast<double>(packed_bytes);
}

template <class Method>
void Unpack(State& state, const Binlog& binlog) {
  Method method;
  std::vector<std::decay_t<decltype(method.Pack({}, {}))>> packed;
  std::string events;
  for (const auto& frame : binlog.frames) {
    packed.push_back(method.Pack(frame->events_in_memory(), binlog.ContextOf(*frame)));
    events.resize(std::max(events.size(), frame->size()));
  }
  Measure(state, binlog, [&] {
    for (std::size_t i = 0; i < packed.size(); ++i) {
      const Frame& frame = *binlog.frames[i];
      method.Unpack(packed[i], binlog.ContextOf(frame), {events.data(), frame.size()});
    }
  });
  if (!events.starts_with(binlog.frames.back()->events_in_memory())) {
    Must(Status::Corrupt("a frame was not restored"));
  }
}

void WritePackets(const Binlog& binlog, std::string& stream) {
  std::uint8_t sequence = 1;
  std::string payload(1, '\0');
  const auto send = [&](Bytes event) {
    AppendPackets(payload.replace(1, payload.size(), event), sequence, stream);
  };
  send(DumpEvents().Rotate({"binlog.000001"}));
  for (const Event& event : binlog.events) send(event.bytes());
}

// From a socket's reads to events whose length, CRC32 and position are checked.
void ReadDump(State& state, const Binlog& binlog) {
  constexpr std::size_t kReadBytes = std::size_t{64} << 10;
  std::string stream;
  WritePackets(binlog, stream);
  Measure(state, binlog, [&] {
    PacketReader packets(kMaxPayloadBytes);
    DumpStream dump(false);
    for (std::size_t at = 0; at < stream.size(); at += kReadBytes) {
      Bytes input = Bytes(stream).substr(at, kReadBytes);
      while (const auto payload = Must(packets.Next(input))) Must(dump.OnPacket(*payload));
    }
  });
}

// From events to frames, which finds the transactions and counts their GTIDs.
void BuildFrames(State& state, const Binlog& binlog) {
  Measure(state, binlog, [&] {
    FrameBuilder builder({SegmentId{1}, kFirstEventPos}, kDefaultFrameBytes);
    for (const Event& event : binlog.events) {
      Must(builder.Append(event));
      DoNotOptimize(builder.TakeFull());
    }
  });
}

// A store of generated files with full-size frames, on a disk in memory.
struct IndexedStore {
  IndexedStore() {
    constexpr std::size_t kFiles = 8, kFileBytes = 4 * kDefaultFrameBytes;
    test::SimClock clock;
    test::SimScheduler scheduler(clock, 1);
    const auto store = Must(Store::Open(folder, {}, scheduler, Log()));
    for (std::size_t i = 0; i < kFiles; ++i) {
      const test::GeneratedFile& file = source.files().back();
      while (file.bytes.size() < kFileBytes) source.Add(test::Shape::kRows);
      source.Rotate();
      Must(store->tail().BeginFile({}, file.name, file.head));
      for (const Event& event : file.Events(kFirstEventPos + file.head.size())) {
        Must(store->tail().Append(event));
      }
    }
    Must(clock.Run(store->Close()).value());
    view = *store->view();
  }

  test::BinlogGenerator source{1, {}};
  test::MemoryFileSystem disk{1};
  StoreFolder folder{disk, "store"};
  StoreView view;
};

enum class Key { kGtid, kTime, kPosition };

Result<Boundary> Find(Key key, const test::GeneratedTransaction& wanted, StoreReader& reader,
                      const StoreView& view) {
  if (key == Key::kPosition) return SeekOffset(reader, view[wanted.file], wanted.start);
  return SeekTransaction(reader, view, view.NewestLineage(),
                         [&](const TransactionSummary& summary) {
                           return key == Key::kGtid ? summary.gtids.Contains(*wanted.gtid)
                                                    : summary.latest_time >= wanted.time;
                         });
}

// Finds random transactions. Unless it is cached, each lookup also decodes its frame.
void Seek(State& state, const IndexedStore& store, Key key) {
  const bool cached = state.range(0) != 0;
  StoreReader reader(store.folder, cached ? std::size_t{1} << 30 : 0);
  for (std::size_t i = 0; cached && i < store.view.size(); ++i) {
    for (const auto& frame : Must(reader.FramesOf(*store.view[i]))) {
      Must(reader.Read(*store.view[i], frame->start));
    }
  }
  test::Random random(1);
  while (state.KeepRunning()) {
    DoNotOptimize(Must(Find(key, random.Pick(store.source.transactions()), reader, store.view)));
  }
}

void RunAll(const Binlog& binlog) {
  for (const auto& [name, run] : {std::pair{"Transform/Split", &Pack<Transform>},
                                  {"Transform/Join", &Unpack<Transform>},
                                  {"Codec/Encode", &Pack<Codec>},
                                  {"Codec/Decode", &Unpack<Codec>},
                                  {"PlainZstd/Encode", &Pack<PlainZstd>},
                                  {"PlainZstd/Decode", &Unpack<PlainZstd>},
                                  {"Framing/ReadDump", &ReadDump},
                                  {"Framing/BuildFrames", &BuildFrames}}) {
    benchmark::RegisterBenchmark(name, run, std::cref(binlog))->Unit(benchmark::kMillisecond);
  }
  const IndexedStore store;
  for (const auto& [name, key] : {std::pair{"Seek/Gtid", Key::kGtid},
                                  {"Seek/Time", Key::kTime},
                                  {"Seek/Position", Key::kPosition}}) {
    auto* const seek = benchmark::RegisterBenchmark(name, Seek, std::cref(store), key);
    seek->ArgName("cached")->DenseRange(0, 1)->Unit(benchmark::kMicrosecond);
  }
  benchmark::RunSpecifiedBenchmarks();
}

}  // namespace
}  // namespace binrelay

int main(int argc, char** argv) {
  using namespace binrelay;
  benchmark::Initialize(&argc, argv);
  if (argc > 2) Must(Status::Invalid("usage: micro_bench [--benchmark_...] [BINLOG]"));
  PosixFileSystem fs;
  RunAll(Binlog(argc == 2 ? Must(ReadFile(fs, argv[1])) : GenerateFile()));
  benchmark::Shutdown();
}
