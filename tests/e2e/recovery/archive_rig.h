#pragma once

// What the tests of the archive and of encryption share.

#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <string>
#include <vector>

#include "tests/harness/mysql/server.h"
#include "tests/harness/relay.h"

namespace binrelay::harness {

// Flags under which a relay archives at once, and keeps only its open file on disk.
Arguments ArchivingAtOnce(const std::string& url);
Arguments KeepingLittle();

// Gives these NAME=VALUE to every program that the test starts from now on.
void ExportEnvironment(const Arguments& environment);

// Writes a key file, with a key of 64 times each digit.
std::string WriteKeys(const TempDir& dir, const std::string& digits);

// Purges the server's binlogs, so that a new relay starts at a new file.
void StartAfresh(Server& primary);
// Closes `count` files, each with `rows` rows of 50 KB. Returns where each began, and the end.
std::vector<BinlogStatus> WriteBinlogs(Server& primary, const std::string& table, int count,
                                       std::size_t rows = 2);

void WaitUntilArchived(Relay& relay, Server& primary);
void WaitUntilLocalFilesAre(const Relay& relay, int count);
// Returns the message.
std::string WaitForArchiveError(const Relay& relay, const std::string& code);

// Whether `export` with these flags gives all of the server's binlogs, from `first` on.
testing::AssertionResult ExportsBinlogsOf(Server& primary, const std::string& first,
                                          const Arguments& flags);

// Every file under the folder, by its path.
std::map<std::string, std::string> ReadTree(const std::string& folder);

}  // namespace binrelay::harness
