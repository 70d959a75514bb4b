#include "tests/harness/mysql/binlog_status.h"

#include <ostream>
#include <set>
#include <sstream>

namespace binrelay::harness {

std::ostream& operator<<(std::ostream& out, const BinlogStatus& status) {
  return out << status.file << ':' << status.position << " {" << status.gtid_set << '}';
}

std::string CanonicalGtidSet(std::string text) {
  std::erase_if(text, [](char c) { return c == ' ' || c == '\n'; });
  std::istringstream in(text);
  std::set<std::string> parts;
  for (std::string part; std::getline(in, part, ',');) parts.insert(part);
  std::string joined;
  for (const std::string& part : parts) joined.append(joined.empty() ? "" : ",").append(part);
  return joined;
}

}  // namespace binrelay::harness
