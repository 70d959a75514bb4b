#include "relaystore/file_system.h"

namespace binrelay {

Result<std::string> ReadFile(FileSystem& fs, const std::string& path) {
  TRY_ASSIGN(const auto file, fs.Open(path, FileSystem::Mode::kRead));
  TRY_ASSIGN(const StoredOffset end, file->End());
  return file->Read({}, end.value);
}

Result<std::unique_ptr<File>> ReplaceFile(FileSystem& fs, const std::string& path, Bytes contents) {
  const std::string draft = path + ".tmp";
  TRY(fs.Remove(draft));
  TRY_ASSIGN(auto file, fs.Open(draft, FileSystem::Mode::kWrite));
  TRY(file->Write({}, contents));
  TRY(file->Sync());
  TRY(fs.Rename(draft, path));
  TRY(fs.SyncFolder(path.substr(0, path.rfind('/'))));
  return file;
}

}  // namespace binrelay
