// A SQL client on libmariadb, so that the product's protocol code is checked by someone else's.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

#include "tests/harness/mysql/endpoint.h"

struct st_mysql;  // NOLINT(readability-identifier-naming): libmariadb names it.

namespace binrelay::harness {

// An error from the server, or from the client library if its number is 2000 to 2999.
class SqlError : public std::runtime_error {
 public:
  SqlError(unsigned number, const std::string& message)
      : std::runtime_error(message), number_(number) {}

  unsigned number() const { return number_; }

 private:
  unsigned number_;
};

// The error that `action` throws, or one with the number 0 if it succeeds.
SqlError ErrorOf(const std::function<void()>& action);

struct ClientOptions {
  bool tls = false;
  std::string tls_ca;  // If set, the server's certificate and name are verified.
  std::string tls_cert;
  std::string tls_key;
  bool compress = false;    // With zlib. For zstd use the mysql program of MySQL 8.0 or later.
  std::string auth_plugin;  // The one to try first.
};

// Every call throws SqlError when it fails.
class Client {
 public:
  using Row = std::map<std::string, std::string>;  // By column name. NULL reads as "NULL".
  using Cells = std::vector<std::optional<std::string_view>>;

  explicit Client(const Endpoint& endpoint, const ClientOptions& options = {});

  // Runs one statement and drops its rows.
  void Execute(const std::string& sql);
  std::vector<Row> Query(const std::string& sql);
  // The only cell of the result.
  std::string Value(const std::string& sql);
  // Streams the result, with NULLs and the order of columns intact.
  void ForEachRow(const std::string& sql, const std::function<void(const Cells&)>& visit);

  // For commands that libmariadb has no call for, and for malformed ones.
  void SendCommand(std::uint8_t command, std::string_view body);
  std::string ReadPacket();

  bool Ping();
  std::string ServerVersion() const;
  bool IsMariaDb() const { return ServerVersion().find("MariaDB") != std::string::npos; }
  std::uint64_t ConnectionId() const;
  bool UsesTls() const;

  // For the rest of libmariadb, such as prepared statements.
  st_mysql* handle() const { return mysql_.get(); }

 private:
  std::unique_ptr<st_mysql, void (*)(st_mysql*)> mysql_;
};

}  // namespace binrelay::harness
