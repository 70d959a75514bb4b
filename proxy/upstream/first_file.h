#pragma once

#include <string>
#include <vector>

#include "protocol/binlog/start_point.h"
#include "proxy/chain.h"
#include "proxy/upstream/member.h"

namespace binrelay {

// The name of the server's binlog that holds `start`. Empty means its oldest.
Task<Result<std::string>> FindFirstFile(Runtime runtime, Member& member, const StartPoint& start);

// The same among a relay's files.
Result<ChainFile> FindFirstFile(const std::vector<ChainFile>& files, const StartPoint& start);

}  // namespace binrelay
