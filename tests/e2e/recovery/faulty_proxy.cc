#include "tests/e2e/recovery/faulty_proxy.h"

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"

namespace binrelay::harness {
namespace {

bool Selects(const Requests& which, const HttpRequest& request) {
  return which.times > 0 && (which.method.empty() || which.method == request.method) &&
         Contains(request.target, which.containing);
}

}  // namespace

HttpReply S3ErrorReply(int status, const std::string& code, const std::string& more,
                       const std::string& headers) {
  return HttpReply::With(
      status, fmt::format("<?xml version=\"1.0\"?>\n<Error><Code>{}</Code>{}</Error>", code, more),
      headers);
}

FaultyProxy::FaultyProxy(int target_port)
    : target_port_(target_port), server_([this](const HttpRequest& request) {
        HttpReply reply = Answer(request);
        if (request.method == "HEAD" && Contains(reply.bytes, "\r\n\r\n")) {
          reply.bytes.resize(reply.bytes.find("\r\n\r\n") + 4);
        }
        reply_bytes_ += reply.bytes.size();
        return reply;
      }) {}

void FaultyProxy::Refuse(int status, const std::string& code, const Requests& which) {
  Intercept(which, [=](const HttpRequest&) { return S3ErrorReply(status, code); });
}

void FaultyProxy::Delay(std::chrono::milliseconds delay, const Requests& which) {
  const std::scoped_lock adding(mutex_);
  faults_.push_back({which, [this, delay, heals = heals_](const HttpRequest& request) {
                       std::unique_lock lock(mutex_);
                       healed_.wait_for(lock, delay, [&] { return heals_ != heals; });
                       lock.unlock();
                       return Forward(request);
                     }});
}

void FaultyProxy::Cut(const Requests& which) {
  Intercept(which, [](const HttpRequest&) { return HttpReply{.closes = true}; });
}

void FaultyProxy::LoseReply(const Requests& which) {
  Intercept(which, [this](const HttpRequest& request) {
    Forward(request);
    return HttpReply{.closes = true};
  });
}

void FaultyProxy::TruncateReply(const Requests& which) {
  Intercept(which, [this](const HttpRequest& request) {
    const std::string whole = Forward(request).bytes;
    return HttpReply{whole.substr(0, (whole.find("\r\n\r\n") + 4 + whole.size()) / 2), true};
  });
}

void FaultyProxy::Intercept(const Requests& which, MockHttpServer::Handler handler) {
  const std::scoped_lock lock(mutex_);
  faults_.push_back({which, std::move(handler)});
}

void FaultyProxy::Heal() {
  const std::scoped_lock lock(mutex_);
  faults_.clear();
  ++heals_;
  healed_.notify_all();
}

HttpReply FaultyProxy::Forward(const HttpRequest& request) const {
  // With a connection for each request, the reply ends where the connection does.
  constexpr std::string_view kClose = "Connection: close\r\n";
  std::string head = fmt::format("{} {} HTTP/1.1\r\n{}", request.method, request.target, kClose);
  for (const auto& [name, value] : request.headers) head += name + ": " + value + "\r\n";
  const std::optional<Socket> server = Socket::TryConnect(target_port_);
  if (!server) return {.closes = true};
  if (server->Send(head + "\r\n")) server->Send(request.body);
  std::string reply = server->ReceiveUntilClosed();
  const std::size_t at = reply.find(kClose);
  if (at == std::string::npos) return {reply, true};
  return {reply.erase(at, kClose.size())};
}

int FaultyProxy::requests(const Requests& which) const {
  const std::scoped_lock lock(mutex_);
  return static_cast<int>(std::ranges::count_if(
      seen_, [&](const HttpRequest& request) { return Selects(which, request); }));
}

HttpReply FaultyProxy::Answer(const HttpRequest& request) {
  std::unique_lock lock(mutex_);
  seen_.push_back({request.method, request.target});
  const auto fault = std::ranges::find_if(
      faults_, [&](const Fault& each) { return Selects(each.which, request); });
  MockHttpServer::Handler handler;
  if (fault != faults_.end()) {
    --fault->which.times;
    handler = fault->handler;
  }
  lock.unlock();
  return handler ? handler(request) : Forward(request);
}

}  // namespace binrelay::harness
