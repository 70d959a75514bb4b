#include "tests/harness/mysql/data_folder.h"

#include <unistd.h>

#include <filesystem>

#include "tests/harness/os/files.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

namespace fs = std::filesystem;

// The options that initialisation and every later start must agree on.
Arguments FolderOptions(Series series, const std::string& data_folder) {
  Arguments options = {"--no-defaults", "--basedir=" + BaseDir(series), "--datadir=" + data_folder,
                       "--innodb-buffer-pool-size=64M", "--innodb-use-native-aio=0"};
  if (geteuid() == 0) options.emplace_back("--user=root");
  if (series == Series::kMySql57) {
    options.push_back("--lc-messages-dir=" + BaseDir(series) + "/share/mysql");
  }
  options.emplace_back(HasNewWording(series) ? "--innodb-redo-log-capacity=64M"
                                             : "--innodb-log-file-size=32M");
  return options;
}

Arguments InitialiseCommand(Series series, const std::string& data_folder) {
  if (series != Series::kMariaDb) {
    return Concat(ServerCommand(series, data_folder), {"--initialize-insecure", "--skip-log-bin"});
  }
  return Concat(Concat({"/usr/bin/mariadb-install-db"}, FolderOptions(series, data_folder)),
                {"--auth-root-authentication-method=normal", "--skip-test-db"});
}

// The name changes with the program and the options, so a stale folder is never used.
fs::path TemplatePath(Series series) {
  std::string recipe = std::to_string(FileSize(ServerProgram(series)));
  for (const std::string& argument : InitialiseCommand(series, "")) recipe += argument;
  return CachePath("data/" + NameOf(series) + "-" +
                   std::to_string(std::hash<std::string>()(recipe)));
}

void CreateTemplate(Series series, const fs::path& path) {
  fs::create_directories(path.parent_path());
  const TempDir scratch(path.parent_path());
  const std::string data = scratch / "data";
  CheckedOutput(RunCommand(
      {.arguments = InitialiseCommand(series, data), .environment = {"TMPDIR=" + scratch.path()}}));
  fs::remove(data + "/auto.cnf");  // Each copy then draws its own server UUID.
  std::error_code error;
  fs::rename(data, path, error);
  // Losing the race against another test process is fine.
  if (!fs::exists(path)) throw fs::filesystem_error("rename", data, path, error);
}

}  // namespace

void CreateDataFolder(Series series, const std::string& path) {
  const fs::path original = TemplatePath(series);
  if (!fs::exists(original)) CreateTemplate(series, original);
  // Most of a new folder is zeros, which cp(1) can leave out.
  CheckedOutput(RunCommand({{"cp", "-R", "--sparse=always", original, path}}));
}

Arguments ServerCommand(Series series, const std::string& data_folder) {
  return Concat({ServerProgram(series)}, FolderOptions(series, data_folder));
}

}  // namespace binrelay::harness
