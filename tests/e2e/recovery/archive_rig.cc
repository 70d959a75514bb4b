#include "tests/e2e/recovery/archive_rig.h"

#include <filesystem>

#include <cstdlib>
#include "tests/e2e/operate/observing.h"
#include "tests/e2e/writes.h"
#include "tests/harness/os/wait.h"

namespace binrelay::harness {

Arguments ArchivingAtOnce(const std::string& url) {
  return {"--archive", url, "--archive-max-delay", "200ms"};
}

Arguments KeepingLittle() { return {"--max-size", "1KB", "--reconnect-grace", "1ms"}; }

void ExportEnvironment(const Arguments& environment) {
  for (const std::string& variable : environment) {
    const std::size_t equals = variable.find('=');
    setenv(variable.substr(0, equals).c_str(), variable.substr(equals + 1).c_str(), 1);
  }
}

std::string WriteKeys(const TempDir& dir, const std::string& digits) {
  std::string text;
  for (const char digit : digits) text.append(64, digit).push_back('\n');
  WriteFile(dir / ("keys-" + digits), text);
  return dir / ("keys-" + digits);
}

void StartAfresh(Server& primary) {
  primary.Rotate();
  WaitUntil("the old binlogs are purged", [&] {
    primary.PurgeBefore(primary.Status().file);
    return primary.Binlogs().size() == 1;
  });
}

std::vector<BinlogStatus> WriteBinlogs(Server& primary, const std::string& table, int count,
                                       std::size_t rows) {
  std::vector<BinlogStatus> starts = {primary.Status()};
  for (; count > 0; --count) {
    InsertRows(primary, table, rows, 50'000);
    primary.Rotate();
    starts.push_back(primary.Status());
  }
  return starts;
}

void WaitUntilArchived(Relay& relay, Server& primary) {
  relay.WaitUntilCaughtUp(primary);
  WaitUntil("all is archived", [&] {
    const nlohmann::json source = SourceJson(relay);
    return source["archived"] == source["durable"] && source["archive"]["error"].is_null();
  });
}

void WaitUntilLocalFilesAre(const Relay& relay, int count) {
  const auto is_segment = [](const auto& file) { return file.path().extension() == ".seg"; };
  WaitUntil("the local files are purged", [&] {
    const std::filesystem::directory_iterator files(relay.data_dir() + "/default/segments");
    return SourceJson(relay)["store"]["local_files"] == count &&
           std::ranges::count_if(files, is_segment) == count;
  });
}

std::string WaitForArchiveError(const Relay& relay, const std::string& code) {
  nlohmann::json archive;
  WaitUntil("the archive reports " + code, [&] {
    archive = SourceJson(relay)["archive"];
    return archive["error_code"] == code;
  });
  return archive["error"];
}

testing::AssertionResult ExportsBinlogsOf(Server& primary, const std::string& first,
                                          const Arguments& flags) {
  constexpr std::size_t kInUseFlag = 21;
  const TempDir out;
  const Outcome exported = RunBinrelay(Concat({"export", "--out", out.path()}, flags));
  if (exported.status != 0) return testing::AssertionFailure() << exported.err;
  for (const std::string& name : primary.Binlogs()) {
    if (name < first) continue;
    std::string expected = ReadFile(primary.PathOf(name));
    expected.at(kInUseFlag) = 0;
    if (ReadFile(out / name) != expected) return testing::AssertionFailure() << name << " differs";
  }
  return testing::AssertionSuccess();
}

std::map<std::string, std::string> ReadTree(const std::string& folder) {
  std::map<std::string, std::string> files;
  for (const auto& entry : std::filesystem::recursive_directory_iterator(folder)) {
    if (entry.is_regular_file()) files[entry.path()] = ReadFile(entry.path());
  }
  return files;
}

}  // namespace binrelay::harness
