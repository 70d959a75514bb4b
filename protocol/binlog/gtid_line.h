#pragma once

#include <string>

#include "protocol/binlog/gtid_set.h"

namespace binrelay {

// For messages: the set without the line breaks that MySQL puts between servers.
inline std::string OnOneLine(const GtidSet& gtids) {
  std::string text = gtids.ToString();
  std::erase(text, '\n');
  return text;
}

}  // namespace binrelay
