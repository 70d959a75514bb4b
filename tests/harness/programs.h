// Other people's programs, and the workloads that run through them.
#pragma once

#include <set>
#include <string>

#include "tests/harness/mysql/endpoint.h"
#include "tests/harness/mysql/series.h"
#include "tests/harness/os/process.h"

namespace binrelay::harness {

class Server;

// Feeds `script` to the series' own command-line client.
Outcome RunMysql(Series series, const Endpoint& server, const std::string& script,
                 const Arguments& options = {});

// Runs the series' own mysqlbinlog on local files, or with --read-from-remote-server.
Outcome RunMysqlbinlog(Series series, const Arguments& arguments);
Outcome RunRemoteMysqlbinlog(Series series, const Endpoint& server, const Arguments& arguments);

// Runs the series' own mysqldump or mariadb-dump, which writes the dump to standard output.
Outcome RunMysqldump(Series series, const Endpoint& server, const Arguments& arguments);

// The zongji CDC client, which prints one line of JSON for each inserted row until it is ended.
Command ZongjiCommand(const Endpoint& server);

// Creates the database `sbtest`.
void PrepareSysbench(Server& primary);
// oltp_write_only on that database. With 0 transactions it runs until it is ended.
Command SysbenchCommand(const Server& primary, int transactions);
// Both of the above, to the end.
void RunSysbench(Server& primary, int transactions);

// Runs bench/workloads/shop.py, which creates the database `shop`.
void RunShop(const Server& primary, int transactions);

// Runs every script of tests/cases, which are written for MySQL 8.4. Returns how many. `options`
// are for the client.
int RunCases(const Server& primary, const Arguments& options = {},
             const std::set<std::string>& left_out = {});

}  // namespace binrelay::harness
