#pragma once

#include <string>
#include <string_view>

#include "protocol/binlog/gtid.h"

namespace binrelay::schema {

// Which server reads a statement, and so what the statement means.
struct ServerVersion {
  Flavor flavor = Flavor::kMySql;
  unsigned number = 0;  // 80402 for 8.4.2. 0 if it is not known, which counts as the newest.

  // From the variable `version`, such as "10.11.6-MariaDB-log".
  static ServerVersion Parse(std::string_view text);

  bool is_mariadb() const { return flavor == Flavor::kMariaDb; }
  // Whether it is that flavor, in that version or a later one.
  bool IsMySql(unsigned since) const { return !is_mariadb() && IsAtLeast(since); }
  bool IsMariaDb(unsigned since) const { return is_mariadb() && IsAtLeast(since); }
  bool IsSameSeries(ServerVersion other) const {
    return flavor == other.flavor && number / 100 == other.number / 100;
  }

 private:
  bool IsAtLeast(unsigned since) const { return number == 0 || number >= since; }
};

}  // namespace binrelay::schema
