#include "tests/e2e/clients/cdc_client.h"

#include <fmt/core.h>

#include <csignal>
#include <cstdlib>
#include <sstream>

#include "tests/harness/os/wait.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

// scripts/setup links each client's folder in the cache to here.
std::string BuiltPath(const std::string& folder) {
  return SourcePath("tests/e2e/clients/built/" + folder);
}

// Above every port, since a test server's id is its port.
std::uint32_t NewServerId() {
  static std::uint32_t last = 100'000;
  return ++last;
}

}  // namespace

CdcProgram CdcProgram::Java(const std::string& folder, const std::string& main_class) {
  return {folder,
          "JDK 17 and Maven",
          {{"java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC", "-XX:-UsePerfData", "-Xmx512m",
            "-Dfile.encoding=UTF-8", "-cp", fmt::format("{0}:{0}/lib/*", BuiltPath(folder)),
            main_class}}};
}

CdcProgram CdcProgram::GoMySql(const std::string& api) {
  return {"go-mysql", "Go 1.25", {{BuiltPath("go-mysql") + "/print_changes", api}}};
}

CdcProgram CdcProgram::Python() {
  return {"python",
          "pip",
          {.arguments = {"python3", "-u", SourcePath("tests/e2e/clients/python/print_changes.py")},
           .environment = {"PYTHONPATH=" + BuiltPath("python")}}};
}

bool CdcProgram::IsBuilt() const { return FileExists(BuiltPath(folder) + "/.complete"); }

std::string CdcProgram::WhyMissing() const {
  return fmt::format(
      "tests/e2e/clients/{} needs {}; `scripts/setup clients` installs and builds it", folder,
      toolchain);
}

CdcClient::CdcClient(const CdcProgram& program, Server& primary, const CdcSettings& settings)
    : server_id_(NewServerId()),
      command_(program.command),
      daemon_(fmt::format("the {} client of port {}", program.folder, settings.server.port)) {
  const BinlogStatus start = primary.Status();
  command_.environment =
      Concat(command_.environment,
             {fmt::format("CDC_PORT={}", settings.server.port), "CDC_USER=" + settings.server.user,
              "CDC_PASSWORD=" + settings.server.password,
              primary.series() == Series::kMariaDb ? "CDC_FLAVOR=mariadb" : "CDC_FLAVOR=mysql",
              fmt::format("CDC_SERVER_ID={}", server_id_), "CDC_DATABASE=" + settings.database,
              "CDC_FILE=" + start.file, fmt::format("CDC_POSITION={}", start.position),
              "CDC_FOLDER=" + folder(), fmt::format("CDC_PRIMARY_PORT={}", primary.port())});
  if (settings.by_gtid) command_.environment.push_back("CDC_GTID_SET=" + start.gtid_set);
}

void CdcClient::Start() {
  daemon_.Start(command_, [] { return true; });
}

void CdcClient::Stop() {
  daemon_.process().Signal(SIGTERM);
  WaitForExit();
}

void CdcClient::WaitForExit() {
  harness::WaitUntil("the client ends", [this] { return !daemon_.process().IsRunning(); });
  earlier_out_ = Out();
  daemon_.End(SIGKILL);
}

void CdcClient::WaitUntil(const std::string& what, const std::function<bool()>& done) {
  daemon_.WaitWhileRunning(what, done);
}

void CdcClient::WaitFor(const std::string& text) {
  WaitUntil("prints " + text, [&] {
    const std::string out = Out();
    return out.find('\n', out.find(text)) != std::string::npos;
  });
}

std::string CdcClient::Out() {
  return earlier_out_ + (daemon_.started() ? daemon_.process().Out() : "");
}

std::vector<std::string> CdcClient::Lines() {
  std::istringstream out(Out());
  std::vector<std::string> lines;
  for (std::string line; std::getline(out, line);) lines.push_back(line);
  return lines;
}

std::vector<Series> SeriesToRun(std::vector<Series> usual, std::vector<Series> supported) {
  return std::getenv("BINRELAY_TEST_ALL_SERIES") != nullptr ? std::move(supported)
                                                            : std::move(usual);
}

}  // namespace binrelay::harness
