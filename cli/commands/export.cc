#include <fmt/core.h>

#include <algorithm>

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
    return Status::Io(path_ +
                      " exists and holds something other than this binlog, so it was left alone");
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

constexpr std::string_view kWhyEpochsStayApart =
    "In one folder, the files of two epochs sort in the wrong order and repeat transactions, so a "
    "recovery from them could replay the wrong transactions";

Status CheckIsOneEpoch(const StoreView::Segments& files) {
  const auto number = [](const auto& file) { return file->epoch().number; };
  const auto [first, last] = std::ranges::minmax(files, {}, number);
  if (number(first) == number(last)) return Status::Ok();
  return Status::Invalid(fmt::format(
      "the source has changed, and these files are from epochs {} to {}; choose one with --epoch, "
      "and give each a folder of its own. {}. To recover across epochs, use binrelay replay",
      number(first), number(last), kWhyEpochsStayApart));
}

// Whether the file at `path` begins as `file` does, or if `by_server`, was written by its server.
bool Resembles(FileSystem& fs, const std::string& path, const Segment& file, bool by_server) {
  const auto opened = fs.Open(path, FileSystem::Mode::kRead);
  if (!opened.ok()) return false;
  const Result<std::string> start = (*opened)->Read({}, file.header->head_end().value);
  if (!start.ok() || !start->starts_with(kBinlogMagic)) return false;
  const Bytes head = Bytes(*start).substr(kBinlogMagic.size());
  if (!by_server) return head == file.header->head;
  return head.size() >= kEventHeaderBytes &&
         Event(head, false).server_id() == file.epoch().origin.server_id;
}

// The epoch other than `own` that an earlier export of `name` into `out` came from, if any.
std::optional<std::uint32_t> OtherEpochOf(FileSystem& fs, const std::string& out,
                                          const std::string& name, const StoreView& view,
                                          const Epoch& own) {
  const std::string path = out + "/" + name;
  std::optional<std::uint32_t> other;
  for (const auto& file : view.Named(name)) {
    if (!Resembles(fs, path, *file, false)) continue;
    if (file->epoch() == own) return std::nullopt;
    other = file->epoch().number;
  }
  if (other) return other;
  // A file that has since been purged still tells which server wrote it.
  StoreView::Segments samples = *view.purged_ends;
  samples.push_back(view[0]);
  for (const auto& file : samples) {
    const bool is_another = file->epoch().origin.server_id != own.origin.server_id;
    if (is_another && Resembles(fs, path, *file, true)) return file->epoch().number;
  }
  return std::nullopt;
}

Status CheckHoldsNoOtherEpoch(FileSystem& fs, const std::string& out, const StoreView& view,
                              const Epoch& own) {
  TRY_ASSIGN(const std::vector<std::string> names, fs.List(out));
  for (const std::string& name : names) {
    if (!NextBinlogName(name)) continue;
    if (const auto other = OtherEpochOf(fs, out, name, view, own)) {
      return Status::Invalid(
          fmt::format("{}/{} is from epoch {}; export epoch {} to another folder. {}", out, name,
                      *other, own.number, kWhyEpochsStayApart));
    }
  }
  return Status::Ok();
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
  TRY(CheckIsOneEpoch(files));
  TRY(fs.MakeFolder(arguments.out));
  TRY(CheckHoldsNoOtherEpoch(fs, arguments.out, source.view, files.front()->epoch()));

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
