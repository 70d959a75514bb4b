#include "apply/migrate/dump/dump.h"

#include <filesystem>

#include "apply/migrate/dump/dump_folder.h"
#include "apply/migrate/dump/mysqldump_file.h"
#include "apply/migrate/dump/shell_folder.h"

namespace binrelay {

Result<Dump> Dump::Read(FileSystem& fs, const std::string& path) {
  std::error_code ignored;  // Listing the path reports it.
  const std::filesystem::file_status kind = std::filesystem::status(path, ignored);
  if (std::filesystem::is_regular_file(kind)) return ReadMysqldumpFile(fs, path);
  if (std::filesystem::is_other(kind)) {
    return Status::Corrupt(path + ": a dump is read twice, so it cannot come from a pipe");
  }
  TRY_ASSIGN(FolderListing files, FolderListing::Read(fs, path));
  const bool is_of_shell = files.Has("@.json") || files.Has("@.done.json");
  return is_of_shell ? ReadShellFolder(std::move(files)) : ReadDumpFolder(std::move(files));
}

}  // namespace binrelay
