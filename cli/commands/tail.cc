#include <csignal>
#include <thread>

#include "apply/history/change_printer.h"
#include "apply/stream/read_changes.h"
#include "base/thread_name.h"
#include "cli/commands/scratch_relay.h"
#include "cli/commands/stored_source.h"
#include "cli/signals.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {
namespace {

// The main thread may be stuck writing to a pipe, so another one cleans up.
void CleanUpWhenStopped(sigset_t signals, std::string folder) {
  std::thread([signals, folder = std::move(folder)] {
    NameThisThread("clean-up");
    int received = 0;
    sigwait(&signals, &received);
    RemoveScratchFolder(folder);
    std::_Exit(128 + received);
  }).detach();
}

Status TailSource(const ConfigArguments& source, ReadOptions options, ChangeHandler& handler) {
  TRY_ASSIGN(const Config config, LoadConfig(source));
  RelayOptions relay_options = config.sources.front().relay;
  relay_options.follow.start = options.start;
  const sigset_t signals = BlockSignals({SIGTERM, SIGINT});
  TRY_ASSIGN(const auto relay, ScratchRelay::Open(relay_options, options.follow));
  CleanUpWhenStopped(signals, relay->folder());
  if (options.start.kind == StartPoint::Kind::kLatest) {
    TRY_ASSIGN(const Position end, relay->AwaitSourceEnd());
    options.start = {StartPoint::Kind::kPosition, end};
  }
  return ReadChanges(relay->reader(), [&relay] { return relay->NextView(); }, options, handler);
}

Status TailArchive(const StoreArguments& store, const ReadOptions& options,
                   ChangeHandler& handler) {
  if (options.follow)
    return Status::Invalid("--follow needs a data folder or --source, not the archive alone");
  PosixFileSystem fs;
  TRY_ASSIGN(const StoredSource source, StoredSource::Open(fs, store));
  auto view = std::make_shared<const StoreView>(source.view);
  return ReadChanges(
      std::make_shared<StoreReader>(source.folder, 8 * kDefaultFrameBytes),
      [&view] { return std::exchange(view, nullptr); }, options, handler);
}

}  // namespace

Status RunTail(const StoreArguments& store, const ConfigArguments& source,
               const FilterArguments& /*filter*/, const TailArguments& arguments) {
  TRY_ASSIGN(const StartPoint start, StartPoint::Parse(arguments.start.value_or("earliest")));
  const ReadOptions options{start, store.epoch, arguments.follow};
  ChangePrinter printer(Log::ToStderr(Log::Level::kWarning));
  if (!source.flags.empty()) return TailSource(source, options, printer);
  PosixFileSystem fs;
  TRY_ASSIGN(const StorePlace place, StorePlace::Of(store));
  if (place.is_archive_alone) return TailArchive(store, options, printer);
  TRY_ASSIGN(const StoreFolder folder, FindSourceFolder(fs, place));
  return ReadChanges(folder.path(), place.config.storage(), options, printer);
}

}  // namespace binrelay
