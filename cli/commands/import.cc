#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>

#include "apply/migrate/dump/input_file.h"
#include "cli/commands/commands.h"
#include "cli/commands/output.h"
#include "cli/config/values.h"
#include "proxy/identity.h"
#include "proxy/upstream/acceptance.h"
#include "relaystore/archive/archive.h"
#include "relaystore/archive/take_up.h"
#include "relaystore/import/draft_folder.h"
#include "relaystore/import/store_builder.h"
#include "relaystore/posix_file_system.h"
#include "relaystore/recovery.h"
#include "relaystore/storage.h"

namespace binrelay {
namespace {

using Blocks = BinlogFile::Blocks;

constexpr std::size_t kBlockBytes = std::size_t{256} << 10;

// What a server keeps beside its binlogs under their name, and so what `binlog.*` also catches.
bool IsCompanion(std::string_view path) {
  constexpr std::array<std::string_view, 3> kEndings = {".index", ".state", ".idx"};
  return std::ranges::any_of(
      kEndings, [path](auto ending) { return WithoutCompression(path).ends_with(ending); });
}

// Drops what was added to the server's name for the file, as in binlog.000007.gz.
std::string BinlogNameOf(const std::string& path) {
  std::filesystem::path name = std::filesystem::path(path).filename();
  while (!IsValidBinlogName(name.string()) && name.has_extension()) name = name.stem();
  return name;
}

// A file that starts as a binlog is plain, whatever its name says.
Result<Blocks> OpenBlocks(FileSystem& fs, const std::string& path) {
  TRY_ASSIGN(const std::shared_ptr<File> file, fs.Open(path, FileSystem::Mode::kRead));
  TRY_ASSIGN(const std::string magic, file->Read({}, kBinlogMagic.size()));
  if (magic == kBinlogMagic) {
    return Blocks([file, at = StoredOffset()]() mutable {
      Result<std::string> block = file->Read(at, kBlockBytes);
      if (block.ok()) at += block->size();
      return block;
    });
  }
  TRY_ASSIGN(const std::shared_ptr<InputFile> input,
             InputFile::Open(fs, path, InputFile::Detect::kByContent));
  return Blocks([input]() -> Result<std::string> {
    std::string block(input->Ahead(kBlockBytes));
    TRY(input->error());
    TRY(input->SkipTo({input->place().offset + block.size()}));
    return block;
  });
}

Result<std::vector<BinlogFile>> ListBinlogs(FileSystem& fs, const std::vector<std::string>& paths) {
  std::vector<BinlogFile> files;
  for (const std::string& path : paths) {
    if (IsCompanion(path)) continue;
    files.push_back({BinlogNameOf(path), path, [&fs, path] { return OpenBlocks(fs, path); }});
  }
  if (files.empty())
    return Status::Invalid(
        "only index or state files were given; name the binlog files themselves");
  return files;
}

// The sources of the configuration file, or else those of the data folder.
Result<std::string> ChooseSource(FileSystem& fs, const Config& config, const std::string& name) {
  std::vector<std::string> names;
  names.reserve(config.sources.size());
  for (const SourceConfig& source : config.sources) names.push_back(source.relay.name);
  if (!name.empty()) {
    if (names.empty() || std::ranges::count(names, name) > 0) return ParseSourceName(name);
    return Status::Invalid("no source is named " + name);
  }
  if (names.empty()) {
    TRY_ASSIGN(names, fs.List(config.data_dir));
    std::erase_if(names, [&](const std::string& entry) {
      return !StoreFolder(fs, config.data_dir + "/" + entry).ListSegments().ok();
    });
  }
  if (names.size() > 1) return Status::Invalid("there are several sources; choose one with --name");
  return names.empty() ? RelayOptions().name : names.front();
}

// Numbering the files anew would hide that some are lost.
Result<StoreView> ReadSoundStore(const StoreFolder& folder) {
  if (folder.fs().List(folder.path()).status().code() == Status::Code::kNotFound)
    return StoreView();
  TRY(folder.fs().MakeFolder(folder.SegmentsPath()));
  TRY_ASSIGN(RecoveredStore store, RecoverStore(folder));
  const StoreView& view = store.view;
  for (std::size_t i = 1; i < view.size(); ++i) {
    if (view[i - 1]->id().next() == view[i]->id()) continue;
    store.losses.push_back(Status::Corrupt(
        fmt::format("the files between {} and {} are lost", view[i - 1]->name(), view[i]->name())));
  }
  if (store.losses.empty()) return std::move(store.view);
  return store.losses.front().In("the store is damaged").Then("Run binrelay repair first");
}

// An acceptance names the store's end by its file's number, which has changed.
Status CarryAcceptance(const StoreFolder& draft, const StoreView& old, const ImportPlan& plan) {
  const Result<std::optional<Acceptance>> given = Acceptance::Load(draft);
  if (!given.ok() || !*given) return Status::Ok();
  if (plan.entries.back().is_new || (*given)->stored_end != old.EndPlace()) {
    return Acceptance::Remove(draft);
  }
  TRY_ASSIGN(const RecoveredStore built, RecoverStore(draft));
  return Acceptance{built.view.EndPlace(), (*given)->start}.Save(draft);
}

// An unused folder first takes up the archive, as a relay would, so that the files extend that.
Result<StoreFolder> OpenForImport(const StoreFolder& bare, const StorageOptions& options) {
  if (options.archive.url.empty()) return OpenStoreFolder(bare, options);
  TRY(bare.fs().MakeFolder(bare.SegmentsPath()));
  TRY_ASSIGN(const StoreFolder folder, OpenStoreFolder(bare, options));
  TRY_ASSIGN(const bool is_unused, IsUnused(folder));
  return is_unused ? StartStoreFolder(bare, options, Log::ToStderr(Log::Level::kInfo)) : folder;
}

// The UUID under which this folder's relay writes to its archive. Empty if it has never run.
std::string RelayUuid(const StoreFolder& folder, const Config& config, const std::string& name) {
  for (const SourceConfig& source : config.sources) {
    if (source.relay.name == name && source.relay.server_uuid) {
      return source.relay.server_uuid->ToString();
    }
  }
  const Result<Identity> identity = Identity::Load(folder);
  return identity.ok() ? identity->uuid.ToString() : "";
}

// Files in front have the whole archive written anew, which only its last writer may do.
Status CheckMayRewriteArchive(const StoreFolder& folder, const std::string& relay,
                              const StoreView& old, const ImportPlan& plan) {
  if (folder.archive() == nullptr || old.empty()) return Status::Ok();
  const BinlogFile& first = plan.entries.front().file;
  if (first.name == old[0]->name()) return Status::Ok();
  TRY_ASSIGN(const auto catalog, folder.archive()->Snapshot());
  if (!catalog->open || catalog->lease.relay == relay) return Status::Ok();
  return Status::Diverged(fmt::format(
      "{} would go in front of the history in {}, which another relay wrote last. Leave out the "
      "files before {}, and import them once this relay has run and written to the archive",
      first.label, folder.archive()->url(), old[0]->name()));
}

void PrintOutcome(const ImportPlan& plan, const std::string& folder) {
  for (const std::string& label : plan.present) PrintLine("already stored: " + label);
  for (const ImportPlan::Entry& entry : plan.entries) {
    if (!entry.is_new) continue;
    PrintLine(fmt::format("imported {}{}", entry.file.label,
                          entry.drops_tail ? ", without its unfinished last transaction" : ""));
  }
  const ImportPlan::Entry& last = plan.entries.back();
  PrintLine(fmt::format("{} holds {} to {}:{}", folder, plan.entries.front().file.name,
                        last.file.name, last.end.value));
}

}  // namespace

Status RunImport(const StoreArguments& store, const std::vector<std::string>& files) {
  TRY_ASSIGN(const Config config, LoadStorageConfig(store.config));
  PosixFileSystem fs;
  TRY_ASSIGN(std::vector<BinlogFile> binlogs, ListBinlogs(fs, files));
  TRY_ASSIGN(const auto lock, fs.LockFolder(config.data_dir));
  TRY_ASSIGN(const std::string name, ChooseSource(fs, config, store.name));
  TRY_ASSIGN(const std::vector<Survey> surveys, SurveyFiles(std::move(binlogs)));

  const StoreFolder bare(fs, config.data_dir + "/" + name);
  TRY_ASSIGN(const StoreFolder folder, OpenForImport(bare, config.storage()));
  DraftFolder draft(folder);
  TRY_ASSIGN(const StoreView view, ReadSoundStore(folder));
  StoreReader reader(folder, 0);
  TRY_ASSIGN(const ImportPlan plan, PlanImport(surveys, view, reader));
  if (plan.changes_store()) {
    TRY(CheckMayRewriteArchive(folder, RelayUuid(folder, config, name), view, plan));
    TRY_ASSIGN(const StoreFolder built, draft.Create(view, config.storage().keys));
    TRY(BuildStore(built, plan, view));
    TRY(CarryAcceptance(built, view, plan));
    TRY(draft.Swap());
  }
  PrintOutcome(plan, folder.path());
  return Status::Ok();
}

}  // namespace binrelay
