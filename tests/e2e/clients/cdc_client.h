// Runs other people's CDC clients, each through a small program in a folder beside this file.
//
// A program prints one line for each change until it is ended. Its settings are in the environment:
//
//   CDC_PORT, CDC_USER, CDC_PASSWORD   where to log in, on 127.0.0.1
//   CDC_FLAVOR                         mysql or mariadb
//   CDC_SERVER_ID                      the client's own id as a replica
//   CDC_DATABASE                       the database that the test writes to
//   CDC_FILE, CDC_POSITION             where to start
//   CDC_GTID_SET                       if set, the client starts after this set instead
//   CDC_FOLDER, CDC_PRIMARY_PORT       for a client that keeps its state in files, or in tables
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/harness/fixture.h"
#include "tests/harness/mysql/server.h"

// As REQUIRE_SERIES(), for a CdcProgram.
#define REQUIRE_CLIENT(program)                                        \
  do {                                                                 \
    if ((program).IsBuilt()) break;                                    \
    if (::binrelay::harness::InCi()) FAIL() << (program).WhyMissing(); \
    GTEST_SKIP() << (program).WhyMissing();                            \
  } while (false)

// Runs a suite derived from SeriesTest once for each series in a container.
#define INSTANTIATE_FOR(suite, ...)                                   \
  INSTANTIATE_TEST_SUITE_P(, suite, ::testing::ValuesIn(__VA_ARGS__), \
                           ::testing::PrintToStringParamName())

namespace binrelay::harness {

struct CdcProgram {
  static CdcProgram Java(const std::string& folder, const std::string& main_class);
  static CdcProgram GoMySql(const std::string& api);
  static CdcProgram Python();

  bool IsBuilt() const;
  std::string WhyMissing() const;

  std::string folder;
  std::string toolchain;
  Command command;
};

struct CdcSettings {
  Endpoint server;
  std::string database;
  bool by_gtid = false;
};

// A running CdcProgram, which starts at the present end of the binlog of `primary`.
class CdcClient {
 public:
  CdcClient(const CdcProgram& program, Server& primary, const CdcSettings& settings);

  void Start();
  void Stop();
  // Waits until the program has ended by itself.
  void WaitForExit();

  Process& process() { return daemon_.process(); }
  std::uint32_t server_id() const { return server_id_; }
  const std::string& folder() const { return folder_.path(); }

  // These throw at once if the program has ended.
  void WaitUntil(const std::string& what, const std::function<bool()>& done);
  void WaitFor(const std::string& text);

  // What all runs of the program have printed.
  std::vector<std::string> Lines();

 private:
  std::string Out();

  TempDir folder_;
  std::uint32_t server_id_;
  Command command_;
  Daemon daemon_;
  std::string earlier_out_;
};

// `usual`, or all of `supported` if BINRELAY_TEST_ALL_SERIES is set. That keeps a usual run short.
std::vector<Series> SeriesToRun(std::vector<Series> usual,
                                std::vector<Series> supported = {kAllSeries.begin(),
                                                                 kAllSeries.end()});

}  // namespace binrelay::harness
