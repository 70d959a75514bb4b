#include "tests/harness/mysql/client.h"

#include <mysql.h>

#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

[[noreturn]] void ThrowLastError(MYSQL* mysql, const std::string& action) {
  const unsigned number = mysql_errno(mysql);
  throw SqlError(number, action.substr(0, 200) + ": error " + std::to_string(number) + ": " +
                             mysql_error(mysql));
}

void SetIfGiven(MYSQL* mysql, mysql_option option, const std::string& value) {
  if (!value.empty()) mysql_options(mysql, option, value.c_str());
}

void Configure(MYSQL* mysql, const ClientOptions& options) {
  const unsigned timeout = kPatienceSeconds;
  for (auto option : {MYSQL_OPT_CONNECT_TIMEOUT, MYSQL_OPT_READ_TIMEOUT, MYSQL_OPT_WRITE_TIMEOUT}) {
    mysql_options(mysql, option, &timeout);
  }
  const unsigned protocol = MYSQL_PROTOCOL_TCP;
  mysql_options(mysql, MYSQL_OPT_PROTOCOL, &protocol);
  mysql_options(mysql, MYSQL_SET_CHARSET_NAME, "utf8mb4");
  const my_bool tls = options.tls ? 1 : 0;
  const my_bool verify = options.tls_ca.empty() ? 0 : 1;
  mysql_options(mysql, MYSQL_OPT_SSL_ENFORCE, &tls);
  mysql_options(mysql, MYSQL_OPT_SSL_VERIFY_SERVER_CERT, &verify);
  SetIfGiven(mysql, MYSQL_OPT_SSL_CA, options.tls_ca);
  SetIfGiven(mysql, MYSQL_OPT_SSL_CERT, options.tls_cert);
  SetIfGiven(mysql, MYSQL_OPT_SSL_KEY, options.tls_key);
  SetIfGiven(mysql, MYSQL_DEFAULT_AUTH, options.auth_plugin);
  if (options.compress) mysql_options(mysql, MYSQL_OPT_COMPRESS, nullptr);
}

void Stream(MYSQL* mysql, const std::string& sql,
            const std::function<void(const MYSQL_FIELD*, const Client::Cells&)>& visit) {
  if (mysql_real_query(mysql, sql.data(), sql.size()) != 0) ThrowLastError(mysql, sql);
  const std::unique_ptr<MYSQL_RES, decltype(&mysql_free_result)> result(mysql_use_result(mysql),
                                                                        mysql_free_result);
  while (char* const* row = result ? mysql_fetch_row(result.get()) : nullptr) {
    const unsigned long* lengths = mysql_fetch_lengths(result.get());
    Client::Cells cells(mysql_num_fields(result.get()));
    for (std::size_t i = 0; i < cells.size(); ++i) {
      if (row[i] != nullptr) cells[i].emplace(row[i], lengths[i]);
    }
    visit(mysql_fetch_fields(result.get()), cells);
  }
  if (mysql_errno(mysql) != 0) ThrowLastError(mysql, sql);
}

}  // namespace

SqlError ErrorOf(const std::function<void()>& action) {
  try {
    action();
  } catch (const SqlError& error) {
    return error;
  }
  return {0, "no error"};
}

Client::Client(const Endpoint& endpoint, const ClientOptions& options)
    : mysql_(mysql_init(nullptr), mysql_close) {
  Configure(handle(), options);
  if (mysql_real_connect(handle(), endpoint.host.c_str(), endpoint.user.c_str(),
                         endpoint.password.c_str(), nullptr, static_cast<unsigned>(endpoint.port),
                         nullptr, 0) == nullptr) {
    ThrowLastError(handle(), "log in on port " + std::to_string(endpoint.port));
  }
}

void Client::Execute(const std::string& sql) {
  ForEachRow(sql, [](const Cells&) {});
}

std::vector<Client::Row> Client::Query(const std::string& sql) {
  std::vector<Row> rows;
  Stream(handle(), sql, [&](const MYSQL_FIELD* fields, const Cells& cells) {
    Row& row = rows.emplace_back();
    for (std::size_t i = 0; i < cells.size(); ++i) row[fields[i].name] = cells[i].value_or("NULL");
  });
  return rows;
}

std::string Client::Value(const std::string& sql) {
  const std::vector<Row> rows = Query(sql);
  if (rows.size() != 1 || rows[0].size() != 1) throw std::runtime_error("not one cell: " + sql);
  return rows[0].begin()->second;
}

void Client::ForEachRow(const std::string& sql, const std::function<void(const Cells&)>& visit) {
  Stream(handle(), sql, [&](const MYSQL_FIELD*, const Cells& cells) { visit(cells); });
}

void Client::SendCommand(std::uint8_t command, std::string_view body) {
  constexpr my_bool kLeaveReplyUnread = 1;
  if (mysql_->methods->db_command(handle(), static_cast<enum_server_command>(command), body.data(),
                                  body.size(), kLeaveReplyUnread, nullptr) != 0) {
    ThrowLastError(handle(), "send command " + std::to_string(command));
  }
}

std::string Client::ReadPacket() {
  const unsigned long size = mysql_net_read_packet(handle());
  if (size == packet_error) ThrowLastError(handle(), "read a packet");
  return {reinterpret_cast<const char*>(mysql_->net.read_pos), size};
}

bool Client::Ping() { return mysql_ping(handle()) == 0; }

std::string Client::ServerVersion() const { return mysql_get_server_info(handle()); }

std::uint64_t Client::ConnectionId() const { return mysql_thread_id(handle()); }

bool Client::UsesTls() const { return mysql_get_ssl_cipher(handle()) != nullptr; }

}  // namespace binrelay::harness
