#pragma once

#include <memory>
#include <string>

#include "bench/suite/history.h"
#include "tests/harness/mysql/contents.h"
#include "tests/harness/mysql/replica.h"
#include "tests/harness/relay.h"

namespace binrelay::bench {

using harness::Arguments;
using harness::BinlogStatus;
using harness::Client;
using harness::Endpoint;
using harness::Relay;
using harness::Replica;
using harness::Server;

inline constexpr harness::Series kSeries = harness::Series::kMySql84;

// Room for the data and the readers, and no syncs unless `more` asks for them.
Arguments ServerOptions(const Arguments& more = {});

// The same, with `sync_binlog` and `innodb_flush_log_at_trx_commit` at 1 if it `syncs`.
Arguments TargetOptions(bool syncs, const Arguments& more = {});

// Ends the run unless the target has just those tables and rows, beside binrelay's own.
void RequireContents(const Endpoint& target, const harness::Contents& contents);

// A server whose binlogs are copies of the history's, and whose tables are empty.
std::unique_ptr<Server> ServerWith(const History& history);

// One step of oltp_write_only, on four tables in the database `sbtest`.
void Sysbench(const Server& server, int table_size, const Arguments& step);

pid_t ProcessOf(Server& server);

// Without TLS, like every connection of the suite unless its row says otherwise.
inline std::string UrlOf(const Endpoint& server) { return server.Url("ssl-mode=DISABLED"); }

// A relay with default settings that has stored all of `source`.
std::unique_ptr<Relay> RelayOf(Server& source, const Arguments& flags = {});

// Empties its caches.
void Restart(Relay& relay);

// Waits until the relay's applier has reached the end of the binlog of `source`.
void AwaitApplied(const Relay& relay, Server& source);

// Starts only the thread that fetches, at `start`.
void StartReceiver(Replica& replica, const Endpoint& source, const BinlogStatus& start);

}  // namespace binrelay::bench
