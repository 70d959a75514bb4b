#include "cli/commands/stored_source.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "cli/commands/output.h"
#include "cli/config/values.h"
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

}  // namespace

Result<std::vector<StoreFolder>> FindSourceFolders(FileSystem& fs,
                                                   const StoreArguments& arguments) {
  TRY_ASSIGN(const std::vector<std::string> names, SourceNames(fs, arguments.data_dir));
  std::vector<StoreFolder> folders;
  for (const std::string& name : names) {
    if (arguments.name.empty() || name == arguments.name) {
      folders.emplace_back(fs, arguments.data_dir + "/" + name);
    }
  }
  if (!folders.empty()) return folders;
  return Status::Invalid(fmt::format("{} has no source named {}; it has {}", arguments.data_dir,
                                     arguments.name, Join(names, ", ")));
}

Result<StoreFolder> FindSourceFolder(FileSystem& fs, const StoreArguments& arguments) {
  TRY_ASSIGN(const std::vector<StoreFolder> folders, FindSourceFolders(fs, arguments));
  if (folders.size() == 1) return folders.front();
  return Status::Invalid(arguments.data_dir + " has several sources; choose one with --name");
}

Result<StoredSource> StoredSource::Open(FileSystem& fs, const StoreArguments& arguments) {
  TRY_ASSIGN(const StoreFolder folder, FindSourceFolder(fs, arguments));
  TRY_ASSIGN(RecoveredStore store, RecoverStore(folder));
  for (const Status& loss : store.losses) PrintError("working around " + loss.ToString());
  if (store.view.empty()) return Status::NotFound(folder.path() + " holds no binlogs yet");
  if (arguments.epoch && store.view.InEpoch(*arguments.epoch).empty()) {
    return Status::Invalid(fmt::format("there is no epoch {}; the newest is {}", *arguments.epoch,
                                       store.view.live->epoch().number));
  }
  return StoredSource{folder, std::move(store.view), arguments.epoch};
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
