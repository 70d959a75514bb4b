#include "tests/harness/relay.h"

#include <fmt/core.h>
#include <gtest/gtest.h>
#include <nlohmann/json.hpp>

#include <csignal>

#include "tests/harness/mysql/server.h"
#include "tests/harness/paths.h"

namespace binrelay::harness {
namespace {

using nlohmann::json;

// A relay that has not reached its source yet has no places to report.
template <class T>
T ValueOrDefault(const json& object, const char* key) {
  return object.contains(key) && !object[key].is_null() ? object[key].get<T>() : T();
}

BinlogStatus ParsePlace(const json& place) {
  return {ValueOrDefault<std::string>(place, "file"),
          ValueOrDefault<std::uint64_t>(place, "position"),
          CanonicalGtidSet(ValueOrDefault<std::string>(place, "gtid_set"))};
}

RelayStatus::Applier ParseApplier(const json& entry) {
  if (entry.is_null()) return {};
  RelayStatus::Applier applier{.state = entry.at("state"),
                               .error = ValueOrDefault<std::string>(entry, "error"),
                               .error_code = ValueOrDefault<std::string>(entry, "error_code"),
                               .server = ValueOrDefault<std::string>(entry, "server"),
                               .applied = ParsePlace(entry.at("applied"))};
  if (!entry.at("lag_seconds").is_null()) applier.lag_seconds = entry["lag_seconds"].get<double>();
  entry.at("skipped").get_to(applier.skipped);
  const json copy = entry.value("copy", json());
  if (copy.is_null()) return applier;
  applier.copy_phase = copy.at("phase");
  for (const json& table : copy.at("tables")) {
    if (table.at("done") == false) applier.in_copy[table.at("table")] = table.at("rows");
  }
  return applier;
}

}  // namespace

RelayStatus ParseRelayStatus(const std::string& text, std::size_t source) {
  const json entry = json::parse(text).at("sources").at(source);
  RelayStatus status{.name = entry.at("name"),
                     .state = entry.at("state"),
                     .error = ValueOrDefault<std::string>(entry, "error"),
                     .semi_sync = entry.at("semi_sync"),
                     .stored = ParsePlace(entry.at("stored")),
                     .durable = ParsePlace(entry.at("durable")),
                     .applier = ParseApplier(entry.at("applier"))};
  for (const json& replica : entry.at("replicas")) {
    status.replicas.push_back({replica.at("server_id"), ParsePlace(replica.at("sent"))});
  }
  return status;
}

Outcome RunBinrelay(const Arguments& arguments) {
  return RunCommand({Concat({RelayProgram()}, arguments)});
}

Relay::Relay(RelayOptions options)
    : options_(std::move(options)), daemon_("binrelay on " + port_.address()) {
  Start();
}

Relay::~Relay() {
  try {
    if (daemon_.started()) Stop();
  } catch (const std::exception& error) {
    ADD_FAILURE() << error.what();
  }
}

Arguments Relay::Configure() const {
  if (options_.toml.empty() && options_.source_toml.empty()) {
    return {"--source", options_.source, "--data-dir", data_dir(),
            "--listen", port_.address(), "--http",     http_address()};
  }
  const std::string path = dir_ / "binrelay.toml";
  WriteFile(path, fmt::format("data_dir = '{}'\nhttp = '{}'\n{}\n"
                              "[[source]]\nname = 'default'\nurl = '{}'\nlisten = '{}'\n{}\n",
                              data_dir(), http_address(), options_.toml, options_.source,
                              port_.address(), options_.source_toml));
  return {"--config", path};
}

void Relay::Start() {
  const Arguments arguments =
      Concat({RelayProgram(), "serve"}, Concat(Configure(), options_.flags));
  // Connecting to the replicas' port would count as a failed login, so ask the kernel instead.
  daemon_.Start({.arguments = arguments, .environment = options_.environment},
                [this] { return IsListening(port()) && IsListening(http_port_.number()); });
}

void Relay::Stop() { EXPECT_EQ(daemon_.End(SIGTERM), 0) << "the relay did not stop cleanly"; }

void Relay::Kill() {
  EXPECT_EQ(daemon_.End(SIGKILL), 128 + SIGKILL) << "the relay had already ended";
}

std::string Relay::SegmentPath(int number, const std::string& source) const {
  return fmt::format("{}/{}/segments/{:010}.seg", data_dir(), source, number);
}

std::string Relay::HttpGet(const std::string& path) const {
  const Socket socket = Socket::Connect(http_port_.number());
  socket.Send(fmt::format("GET {} HTTP/1.1\r\nHost: {}\r\nConnection: close\r\n\r\n", path,
                          http_address()));
  const std::string reply = socket.ReceiveUntilClosed();
  const std::size_t headers_end = reply.find("\r\n\r\n");
  if (!reply.starts_with("HTTP/1.1 200") || headers_end == std::string::npos) {
    throw std::runtime_error("GET " + path + " gave: " + reply);
  }
  return reply.substr(headers_end + 4);
}

RelayStatus Relay::Status(std::size_t source) const {
  return ParseRelayStatus(HttpGet("/status"), source);
}

RelayStatus Relay::WaitForStatus(const std::string& what,
                                 const std::function<bool(const RelayStatus&)>& done) {
  std::string page;
  try {
    daemon_.WaitWhileRunning(what, [&] {
      page = HttpGet("/status");
      return done(ParseRelayStatus(page));
    });
  } catch (const std::exception& error) {
    throw std::runtime_error(fmt::format("{}; its last status was {}", error.what(), page));
  }
  return ParseRelayStatus(page);
}

RelayStatus Relay::WaitForState(const std::string& state) {
  return WaitForStatus("is " + state,
                       [&](const RelayStatus& status) { return status.state == state; });
}

RelayStatus Relay::WaitUntilCaughtUp(Server& source) {
  return WaitForStatus("has caught up", [&](const RelayStatus& status) {
    return status.state == "following" && status.stored == source.Status() &&
           status.durable == status.stored;
  });
}

Outcome Relay::Run(const std::string& command, const Arguments& arguments) const {
  return RunBinrelay(Concat({command, "--data-dir", data_dir()}, arguments));
}

}  // namespace binrelay::harness
