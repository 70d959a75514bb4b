// What the tests of binrelay load share.
#pragma once

#include <string>

#include "tests/e2e/apply/rig.h"

namespace binrelay::harness {

inline Arguments LoadCommand(const std::string& dump, TargetServer& target) {
  return {"load", "--dump", dump, "--target", target.root().Url(), "--name", target.checkpoint()};
}

// For dumps that the tests write themselves. The folder starts out as Dumpling's, with one table.
class DumpFormatsTest : public SharedTest<TargetServer> {
 protected:
  void SetUp() override {
    REQUIRE_SERIES(DefaultSeries());
    SKIP_ON_SHARED_TIDB("its ledger would stay behind");
    world().Clear();
    Write("metadata", kMetadata);
    Write("brt-schema-create.sql", "CREATE DATABASE `brt` /*!40100 CHARACTER SET utf8mb4 */;\n");
    Write("brt.t-schema.sql", "CREATE TABLE `t` (`a` int, `s` text);\n");
  }

  void Write(const std::string& file, std::string_view text) { WriteFile(dump_ / file, text); }
  Arguments Command() const { return LoadCommand(dump_.path(), world()); }
  Outcome Load(const Arguments& flags = {}) const { return RunBinrelay(Concat(Command(), flags)); }
  std::string Refusal() const {
    const Outcome outcome = Load();
    EXPECT_EQ(outcome.status, 1);
    return outcome.err;
  }
  static std::string Value(const std::string& sql) { return world().sql().Value(sql); }
  static std::string Rows() {
    return Value(
        "SELECT GROUP_CONCAT(a, '=', IFNULL(s, 'null') ORDER BY a SEPARATOR '|') FROM brt.t");
  }
  static std::string Checkpoint() {
    return Value("SELECT CONCAT(file, ':', position) FROM binrelay.checkpoint");
  }
  static bool IsUntouched() {
    return world().sql().Query("SHOW DATABASES WHERE `Database` IN ('brt', 'binrelay')").empty();
  }
  const TempDir& dump() const { return dump_; }

  static constexpr const char* kMetadata =
      "Started dump at: 2024-01-01 00:00:00\nSHOW MASTER STATUS:\n\tLog: binlog.000007\n"
      "\tPos: 4800\n\tGTID:\n\nFinished dump at: 2024-01-01 00:00:01\n";

 private:
  TempDir dump_;
};

}  // namespace binrelay::harness
