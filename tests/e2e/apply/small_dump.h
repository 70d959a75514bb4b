#pragma once

#include <string>

#include "tests/harness/os/files.h"

namespace binrelay::harness {

// A dump of one table, as of the start of a binlog.
class SmallDump {
 public:
  SmallDump(const std::string& database, const std::string& table, const std::string& columns,
            const std::string& data_file) {
    const std::string stem = database + "." + table;
    WriteFile(dir_ / "metadata",
              "SHOW MASTER STATUS:\n\tLog: binlog.000001\n\tPos: 4\n\nFinished dump at: 2024\n");
    WriteFile(dir_ / (database + "-schema-create.sql"), "CREATE DATABASE " + database + ";\n");
    WriteFile(dir_ / (stem + "-schema.sql"), "CREATE TABLE " + table + " (" + columns + ");\n");
    WriteFile(dir_ / (stem + ".000000000.sql"), data_file);
  }

  const std::string& path() const { return dir_.path(); }

 private:
  TempDir dir_;
};

}  // namespace binrelay::harness
