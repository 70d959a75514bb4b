#include "cli/commands/stored_source.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "cli/commands/output.h"
#include "cli/config/values.h"
#include "relaystore/posix_file_system.h"
#include "relaystore/recovery.h"

namespace binrelay {
namespace {

Result<std::vector<std::string>> SourceNames(FileSystem& fs, const std::string& data_dir) {
  TRY_ASSIGN(std::vector<std::string> entries, fs.List(data_dir));
  std::ranges::sort(entries);
  std::vector<std::string> names;
  for (const std::string& entry : entries) {
    if (!ParseSourceName(entry).ok()) continue;
    const Status listed = StoreFolder(fs, data_dir + "/" + entry).ListSegments().status();
    // One that cannot be read is listed too, so that its error is seen.
    if (listed.code() != Status::Code::kNotFound) names.push_back(entry);
  }
  if (names.empty()) return Status::NotFound(data_dir + " is not a binrelay data folder");
  return names;
}

Result<std::vector<std::string>> ChooseSources(std::vector<std::string> names,
                                               const std::string& name, const std::string& place) {
  if (name.empty()) return names;
  if (std::ranges::count(names, name) > 0) return std::vector{name};
  return Status::Invalid(
      fmt::format("{} has no source named {}; it has {}", place, name, Join(names, ", ")));
}

Status HasSeveralSources(const std::string& place) {
  return Status::Invalid(place + " has several sources; choose one with --name");
}

Result<StoredSource> ReadArchiveAlone(const StorePlace& place) {
  TRY_ASSIGN(const std::vector<std::string> names, FindArchivedSources(place));
  if (names.size() > 1) return HasSeveralSources(place.config.archive.location.url);
  TRY_ASSIGN(ArchivedStore store, OpenArchivedStore(names.front(), place.config.storage()));
  return StoredSource{std::move(store.folder), std::move(store.view)};
}

Result<StoredSource> ReadDataFolder(FileSystem& fs, const StorePlace& place) {
  TRY_ASSIGN(const StoreFolder bare, FindSourceFolder(fs, place));
  TRY_ASSIGN(const StoreFolder folder, OpenStoreFolder(bare, place.config.storage()));
  const auto hold = std::make_shared<const FolderHold>(folder);
  hold->MoveTo({});
  TRY_ASSIGN(RecoveredStore store, RecoverStore(folder));
  for (const Status& loss : store.losses)
    PrintError("working around damage in the data folder: " + loss.ToString());
  return StoredSource{.folder = folder, .view = std::move(store.view), .hold = hold};
}

}  // namespace

Result<StorePlace> StorePlace::Of(const StoreArguments& arguments) {
  TRY_ASSIGN(Config config, LoadStorageConfig(arguments.config));
  PosixFileSystem fs;
  const bool is_archive_alone =
      !config.archive.location.url.empty() && !arguments.config.Has("--data-dir") &&
      (arguments.config.Has("--archive") ||
       SourceNames(fs, config.data_dir).status().code() == Status::Code::kNotFound);
  const bool is_implied = arguments.name.empty() && config.sources.size() == 1;
  std::string name = is_implied ? config.sources.front().relay.name : arguments.name;
  return StorePlace{std::move(config), std::move(name), is_archive_alone};
}

Result<std::vector<StoreFolder>> FindSourceFolders(FileSystem& fs, const std::string& data_dir,
                                                   const std::string& name) {
  TRY_ASSIGN(std::vector<std::string> names, SourceNames(fs, data_dir));
  TRY_ASSIGN(names, ChooseSources(std::move(names), name, data_dir));
  std::vector<StoreFolder> folders;
  folders.reserve(names.size());
  for (const std::string& each : names) folders.emplace_back(fs, data_dir + "/" + each);
  return folders;
}

Result<StoreFolder> FindSourceFolder(FileSystem& fs, const StorePlace& place) {
  const std::string& data_dir = place.config.data_dir;
  TRY_ASSIGN(const std::vector<StoreFolder> folders, FindSourceFolders(fs, data_dir, place.name));
  if (folders.size() > 1) return HasSeveralSources(data_dir);
  return folders.front();
}

Result<std::vector<std::string>> FindArchivedSources(const StorePlace& place) {
  const std::string& url = place.config.archive.location.url;
  TRY_ASSIGN(std::vector<std::string> names, ListArchivedSources(place.config.storage()));
  if (names.empty()) return Status::NotFound(url + " holds no archive");
  return ChooseSources(std::move(names), place.name, url);
}

Result<StoredSource> StoredSource::Open(FileSystem& fs, const StoreArguments& arguments) {
  TRY_ASSIGN(const StorePlace place, StorePlace::Of(arguments));
  TRY_ASSIGN(StoredSource store,
             place.is_archive_alone ? ReadArchiveAlone(place) : ReadDataFolder(fs, place));
  const StoreFolder& folder = store.folder;
  if (store.view.empty()) return Status::NotFound(folder.path() + " holds no binlogs yet");
  if (arguments.epoch && store.view.InEpoch(*arguments.epoch).empty()) {
    return Status::Invalid(fmt::format("there is no epoch {}; the newest is {}", *arguments.epoch,
                                       store.view.live->epoch().number));
  }
  store.epoch = arguments.epoch;
  return store;
}

StoreView::Segments StoredSource::Files() const {
  if (epoch) return view.InEpoch(*epoch);
  StoreView::Segments files = *view.older;
  files.push_back(view.live);
  return files;
}

Result<std::shared_ptr<const Segment>> StoredSource::File(std::string_view name) const {
  StoreView::Segments named = view.Named(name);
  std::erase_if(named, [this](const auto& file) { return epoch && file->epoch().number != epoch; });
  if (named.size() == 1) return named.front();
  if (named.empty()) return Status::NotFound(fmt::format("{} is not stored", name));

  std::vector<std::string> epochs;
  for (const auto& file : named) epochs.push_back(std::to_string(file->epoch().number));
  return Status::Invalid(fmt::format("epochs {} each have a {}; choose one with --epoch",
                                     Join(epochs, " and "), name));
}

}  // namespace binrelay
