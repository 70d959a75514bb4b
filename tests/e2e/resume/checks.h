// What the tests of resuming wait for and compare.
#pragma once

#include <gtest/gtest.h>

#include <string>
#include <vector>

#include "tests/harness/mysql/dump.h"
#include "tests/harness/mysql/server.h"
#include "tests/harness/relay.h"

namespace binrelay::harness {

using Gtids = std::vector<std::string>;

// Until the relay is in `state`, with an error that contains `text`.
RelayStatus WaitForError(Relay& relay, const std::string& state, const std::string& text);
// Like Relay::WaitUntilCaughtUp(), but does not wait for the next sync.
BinlogStatus WaitUntilStored(Relay& relay, Server& source);
void WaitForConsumers(Relay& relay, std::size_t count);
// The value of the first `key` in JSON without white space, as binrelay prints it.
std::string FieldOf(const std::string& json, const std::string& key);
int EpochOf(const Relay& relay);

// Once the relay has caught up: whether it serves the source's very events, and passes `verify`.
testing::AssertionResult Mirrors(Relay& relay, Server& source, const DumpRequest& request = {});

// All that a dump gave before it ended.
struct Served {
  Gtids gtids;
  std::string refusal;  // The text of error 1236, or empty. Any other error is thrown.
};
Served Drain(Dump& dump);
Served Drain(const Endpoint& source, const DumpRequest& request);
// Whether the dump gave exactly `gtids`, and then error 1236 with `text` in it.
testing::AssertionResult IsRefused(const Served& served, const std::string& text,
                                   const Gtids& gtids = {});
// The GTIDs that a consumer at `place` is sent. Throws if it is refused.
Gtids GtidsAfter(const Endpoint& source, const BinlogStatus& place);
Gtids NextGtids(Dump& dump, std::size_t count);

// Every place between two transactions, in order, on a server that wrote them all itself.
std::vector<BinlogStatus> Boundaries(Server& primary);

}  // namespace binrelay::harness
