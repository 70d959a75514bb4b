#include "apply/history/tail.h"

#include <filesystem>

#include "apply/server/source_reader.h"
#include "apply/stream/read_changes.h"
#include "cli/commands/scratch_relay.h"
#include "cli/commands/stop_signal.h"
#include "cli/commands/stored_source.h"
#include "relaystore/posix_file_system.h"
#include "relaystore/read/folder_watch.h"

namespace binrelay {
namespace {

using ViewPointer = std::shared_ptr<const StoreView>;

// For the transaction that is being printed at a signal, so that the checkpoint is exact.
constexpr Duration kTimeToFinish = std::chrono::seconds(5);

// Returns where the server's binlog ended once it had given its definitions.
Result<Position> SeedFromServer(const Endpoint& endpoint, const ChangeFilter& filter,
                                SchemaHistory& schemas) {
  Waiter waiter;
  TRY_ASSIGN(SourceReader server, SourceReader::Open(waiter, endpoint));
  TRY(server.session().Execute("SET NAMES utf8mb4"));
  TRY(schemas.Seed([&server](const std::string& sql) { return server.session().Query(sql); },
                   SchemaHistory::Server::kSource,
                   [&filter](const TableName& table) { return filter.TakesTable(table); }));
  TRY_ASSIGN(const Bookmark end, server.ReadEnd());
  return end.position;
}

// A folder's schema history. A running relay adds to it what it learns from the source, which the
// binlog cannot tell a reader that follows.
class SavedSchemas {
 public:
  explicit SavedSchemas(const StoreFolder& folder)
      : folder_(folder), saved_at_(SavedAt()), history_(std::in_place, folder) {}

  // At the same address, also after Reload().
  SchemaHistory& history() { return *history_; }

  // Does nothing unless the file has changed. The history must catch up again afterwards.
  void Reload() {
    const std::filesystem::file_time_type saved_at = SavedAt();
    if (std::exchange(saved_at_, saved_at) != saved_at) history_.emplace(folder_);
  }

 private:
  std::filesystem::file_time_type SavedAt() const {
    std::error_code missing;
    return std::filesystem::last_write_time(folder_.SchemasPath(), missing);
  }

  const StoreFolder& folder_;
  std::filesystem::file_time_type saved_at_;
  std::optional<SchemaHistory> history_;
};

class TailCommand {
 public:
  TailCommand(TailOptions options, std::unique_ptr<ChangeFormat> format)
      : options_(std::move(options)), format_(std::move(format)) {
    options_.is_stopping = [this] { return stop_ && stop_->has_come(); };
  }

  Status ReadStore(const StoreArguments& store) {
    if (!options_.checkpoint_path.empty()) stop_.emplace(kTimeToFinish).Watch([] {});
    TRY_ASSIGN(const StorePlace place, StorePlace::Of(store));
    if (place.is_archive_alone) return ReadArchive(store);
    TRY_ASSIGN(const StoreFolder bare, FindSourceFolder(fs_, place));
    TRY_ASSIGN(const StoreFolder folder, OpenStoreFolder(bare, place.config.storage()));
    FolderWatch watch(folder, options_.follow);
    return ReadFolder(
        folder, [&watch] { return watch.Next(); },
        [&watch](SegmentId file) { watch.PassTo(file); });
  }

  Status ReadServer(const ConfigArguments& source) {
    // Only the flags count. With a configured relay's server ID it would push that relay off the
    // source, and with its semi_sync acknowledge commits that nobody keeps.
    TRY_ASSIGN(const Config config, LoadConfig({.flags = source.flags}));
    RelayOptions relay_options = config.sources.front().relay;
    relay_options.follow.start = StartOnServer();
    StopSignal& stop = stop_.emplace(options_.checkpoint_path.empty() ? Duration() : kTimeToFinish);
    TRY_ASSIGN(const auto relay, ScratchRelay::Open(relay_options, options_.follow));
    stop.Watch([folder = relay->folder()] { RemoveScratchFolder(folder); });
    if (relay_options.follow.start.kind == StartPoint::Kind::kLatest) {
      TRY_ASSIGN(const Position end, relay->AwaitSourceEnd());
      options_.start = {StartPoint::Kind::kPosition, end};
    }
    SchemaHistory schemas;
    bool is_first = true;
    const auto next_view = [&] {
      return std::exchange(is_first, false) ? FirstView(*relay, relay_options.source, schemas)
                                            : relay->NextView();
    };
    return Read({relay->reader(), next_view, schemas});
  }

 private:
  Status ReadArchive(const StoreArguments& store) {
    if (options_.follow)
      return Status::Invalid("--follow needs a data folder or --source, not the archive alone");
    TRY_ASSIGN(const StoredSource source, StoredSource::Open(fs_, store));
    auto view = std::make_shared<const StoreView>(source.view);
    return ReadFolder(source.folder, [&view] { return std::exchange(view, nullptr); });
  }

  Status ReadFolder(
      const StoreFolder& folder, const std::function<Result<ViewPointer>()>& next_view,
      const std::function<void(SegmentId)>& on_file = [](SegmentId) {}) {
    SavedSchemas schemas(folder);
    const auto next_view_and_schemas = [&] {
      Result<ViewPointer> view = next_view();
      schemas.Reload();
      return view;
    };
    return Read({std::make_shared<StoreReader>(folder, 8 * kDefaultFrameBytes),
                 next_view_and_schemas, schemas.history(), !options_.follow, on_file});
  }

  Status Read(const TailInput& input) {
    const auto next_view = [&] {
      if (!stop_) return input.next_view();
      Result<ViewPointer> view = nullptr;
      stop_->WhileIdle([&] { view = input.next_view(); });
      return view;
    };
    return TailChanges({input.reader, next_view, input.schemas, input.has_one_view, input.on_file},
                       options_, *format_);
  }

  StartPoint StartOnServer() const {
    if (options_.resumes) return options_.resumes->StartOnServer();
    const std::optional<When>& since = options_.filter.since;
    if (options_.start || !since || !since->is_position()) {
      return options_.start.value_or(StartPoint());
    }
    return {StartPoint::Kind::kPosition, {std::get<Position>(since->point()).file}};
  }

  // The server's definitions hold for earlier rows only if no DDL lies between, so the binlog up to
  // the present is fetched first. A server that gives none, such as a relay, is no error.
  Result<ViewPointer> FirstView(ScratchRelay& relay, const Endpoint& server,
                                SchemaHistory& schemas) const {
    TRY_ASSIGN(ViewPointer view, relay.NextView());
    TRY(schemas.CatchUp(relay.reader(), view));
    const Result<Position> present = SeedFromServer(server, options_.filter, schemas);
    return present.ok() ? relay.FetchAhead(*present) : view;
  }

  TailOptions options_;
  std::unique_ptr<ChangeFormat> format_;
  std::optional<StopSignal> stop_;  // Unless a signal may end the process at any moment.
  PosixFileSystem fs_;
};

}  // namespace

Status RunTail(const StoreArguments& store, const ConfigArguments& source,
               const FilterArguments& filter, const TailArguments& arguments) {
  TailOptions options{.epoch = store.epoch,
                      .follow = arguments.follow,
                      .checkpoint_path = arguments.checkpoint,
                      .log = Log::ToStderr(Log::Level::kWarning)};
  TRY_ASSIGN(options.filter, ChangeFilter::Parse(filter));
  if (arguments.start) {
    TRY_ASSIGN(options.start, StartPoint::Parse(*arguments.start));
  }
  if (!arguments.checkpoint.empty()) {
    PosixFileSystem fs;
    TRY_ASSIGN(options.resumes, TailCheckpoint::Load(fs, arguments.checkpoint));
  }
  TailCommand command(std::move(options), arguments.format == "sql"
                                              ? MakeSqlFormat()
                                              : MakeJsonFormat(arguments.has_names));
  return source.flags.empty() ? command.ReadStore(store) : command.ReadServer(source);
}

}  // namespace binrelay
