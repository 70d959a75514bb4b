#include "tests/e2e/operate/observing.h"

#include <nlohmann/json.hpp>

#include <cmath>
#include <csignal>

#include "tests/harness/os/wait.h"

namespace binrelay::harness {

std::string RawHttpReply(const Relay& relay, const std::string& method, const std::string& path) {
  const std::string address = relay.http_address();
  const Socket socket = Socket::Connect(std::stoi(address.substr(address.find(':') + 1)));
  socket.Send(method + " " + path + " HTTP/1.1\r\nHost: relay\r\nConnection: close\r\n\r\n");
  return socket.ReceiveUntilClosed();
}

nlohmann::json SourceJson(const Relay& relay) {
  return nlohmann::json::parse(relay.HttpGet("/status")).at("sources").at(0);
}

double Metric(const Relay& relay, const std::string& name, const std::string& more_labels) {
  const std::string page = relay.HttpGet("/metrics");
  const std::string source = SourceJson(relay)["name"].dump();
  const std::string start = "\nbinrelay_" + name + "{source=" + source + more_labels + "} ";
  const std::size_t at = page.find(start);
  return at == std::string::npos ? NAN : std::stod(page.substr(at + start.size()));
}

std::string Reload(Relay& relay) {
  const std::size_t logged = relay.Log().size();
  relay.process().Signal(SIGHUP);
  WaitUntil("the relay answers SIGHUP",
            [&] { return relay.Log().find("reloaded", logged) != std::string::npos; });
  return relay.Log().substr(logged);
}

void ReplaceInConfig(const Relay& relay, const std::string& from, const std::string& to) {
  std::string text = ReadFile(ConfigPath(relay));
  WriteFile(ConfigPath(relay), text.replace(text.find(from), from.size(), to));
}

}  // namespace binrelay::harness
