#include <fmt/core.h>

#include "cli/commands/output.h"
#include "cli/commands/stored_source.h"
#include "relaystore/posix_file_system.h"
#include "relaystore/read/reader.h"

namespace binrelay {
namespace {

// Writes one binlog file. It appears under its name only once it is complete, and replaces nothing
// but an earlier export of the same file.
class FileExport {
 public:
  FileExport(FileSystem& fs, std::string path) : fs_(fs), path_(std::move(path)) {}
  ~FileExport() { std::ignore = fs_.Remove(DraftPath()); }

  Status Run(StoreReader& reader, const Segment& segment) {
    TRY(Open());
    TRY(Append(kBinlogMagic));
    while (end_.value < segment.end.value) {
      TRY_ASSIGN(const Chunk frame, reader.Read(segment, FilePos{end_.value}));
      TRY(Append(frame.events));
    }
    TRY(CheckAgainstEarlier(""));
    TRY(draft_->Sync());
    return fs_.Rename(DraftPath(), path_);
  }

 private:
  std::string DraftPath() const { return path_ + ".tmp"; }

  Status Open() {
    Result<std::unique_ptr<File>> earlier = fs_.Open(path_, FileSystem::Mode::kRead);
    if (earlier.status().code() != Status::Code::kNotFound) {
      TRY_ASSIGN(earlier_, std::move(earlier));
    }
    TRY(fs_.Remove(DraftPath()));
    TRY_ASSIGN(draft_, fs_.Open(DraftPath(), FileSystem::Mode::kWrite));
    return Status::Ok();
  }

  Status Append(Bytes bytes) {
    TRY(CheckAgainstEarlier(bytes));
    TRY(draft_->Write(end_, bytes));
    end_ += bytes.size();
    return Status::Ok();
  }

  // With no bytes, checks that the earlier file ends here at the latest.
  Status CheckAgainstEarlier(Bytes next) {
    if (earlier_ == nullptr) return Status::Ok();
    TRY_ASSIGN(const std::string there, earlier_->Read(end_, next.empty() ? 1 : next.size()));
    if (next.starts_with(there)) return Status::Ok();
    return Status::Io(path_ + " exists and holds something else; it was left alone");
  }

  FileSystem& fs_;
  std::string path_;
  std::unique_ptr<File> earlier_;
  std::unique_ptr<File> draft_;
  StoredOffset end_;
};

Result<StoreView::Segments> ChooseFiles(const StoredSource& source,
                                        std::vector<std::string> names) {
  if (names.empty()) {
    for (const auto& file : source.Files()) names.push_back(file->name());
  }
  StoreView::Segments files;
  for (const std::string& name : names) {
    TRY_ASSIGN(files.emplace_back(), source.File(name));
  }
  return files;
}

Status CheckNoneIsLost(const StoreView::Segments& files) {
  for (std::size_t i = 1; i < files.size(); ++i) {
    if (files[i - 1]->id().next() == files[i]->id()) continue;
    return Status::Corrupt(fmt::format("the stored files between {} and {} are lost",
                                       files[i - 1]->name(), files[i]->name()));
  }
  return Status::Ok();
}

}  // namespace

Status RunExport(const StoreArguments& store, const ExportArguments& arguments) {
  PosixFileSystem fs;
  TRY_ASSIGN(const StoredSource source, StoredSource::Open(fs, store));
  TRY_ASSIGN(const StoreView::Segments files, ChooseFiles(source, arguments.files));
  TRY(fs.MakeFolder(arguments.out));

  StoreReader reader(source.folder, 0);
  std::size_t failures = 0;
  for (const auto& file : files) {
    const std::string path = arguments.out + "/" + file->name();
    if (const Status outcome = FileExport(fs, path).Run(reader, *file); outcome.ok()) {
      PrintLine(path);
    } else {
      PrintError(outcome.ToString());
      ++failures;
    }
  }
  TRY(fs.SyncFolder(arguments.out));
  if (failures > 0) {
    return Status::Io(fmt::format("{} of {} files could not be exported", failures, files.size()));
  }
  return arguments.files.empty() ? CheckNoneIsLost(files) : Status::Ok();
}

}  // namespace binrelay
