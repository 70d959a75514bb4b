#include "proxy/server/pass_through.h"

#include <fmt/core.h>

#include <algorithm>

#include "protocol/wire/reply_tracker.h"
#include "protocol/wire/server_errors.h"

namespace binrelay {
namespace {

constexpr std::size_t kMaxSettingBytes = std::size_t{1} << 20;
constexpr std::size_t kBatchBytes = std::size_t{64} << 10;
constexpr Duration kClientCheckInterval = std::chrono::seconds(1);

Status SourceIsDown(const Status& why) {
  return Status::Server(er::kCannotReachSource,
                        "binrelay passes this statement through to its source, which is down or "
                        "cannot be used: " +
                            why.ToString());
}

// A statement may take for ever. If its client leaves, the source must see that too, or it would
// keep the statement's locks.
Task<Result<Bytes>> ReadFor(Channel& client, Channel& source, Scheduler& scheduler) {
  Instant next_check = kNever;
  while (true) {
    const Result<std::optional<Bytes>> payload = source.TryRead();
    if (!payload.ok()) co_return SourceIsDown(payload.status());
    if (*payload) co_return **payload;
    if (scheduler.Now() >= next_check) {
      next_check = kNever;
      CO_TRY(co_await client.FlushAndKeepPace());
    } else {
      next_check = std::min(next_check, scheduler.Now() + kClientCheckInterval);
      co_await source.signal().Wait(next_check);
    }
  }
}

}  // namespace

PassThrough::PassThrough(const ServerContext& context, const LoggedIn& login)
    : context_(context),
      allowed_(login.pass_through),
      user_(login.request.user),
      options_{login.request.capabilities & capability::kSessionOptions, login.request.collation} {}

void PassThrough::Remember(std::string_view setting) {
  if (!allowed_ || setting_bytes_ > kMaxSettingBytes) return;
  setting_bytes_ += sizeof(std::string) + setting.size();
  settings_.emplace_back(setting);
}

Status PassThrough::CheckAllowed() const {
  if (context_.relay.mirror.replay != nullptr) {
    return Status::Server(er::kNotSupported,
                          "binrelay replay does not answer this statement, and has no source to "
                          "pass it through to");
  }
  if (!allowed_) {
    return Status::Server(er::kNotSupported,
                          fmt::format("binrelay does not answer this statement itself, and "
                                      "pass-through to the source is off for the account '{}'. To "
                                      "allow it, set pass_through = true in that [[account]]",
                                      user_));
  }
  if (setting_bytes_ > kMaxSettingBytes) {
    return Status::Server(
        er::kLimitReached,
        "This connection has sent more than 1 MiB of SET statements, which is more than binrelay "
        "repeats on the source for pass-through. Open a new connection");
  }
  // Another history's data would not match the binlogs that the client is about to read.
  const auto link = context_.relay.mirror.link.Get();
  // So might the configured address after a failover, until the relay has found the source again.
  const bool is_in_doubt = link->state != Link::State::kFollowing &&
                           context_.relay.mirror.view.Get()->live->epoch().number > 1;
  const bool is_other = link->error.code() == Status::Code::kDiverged;
  return is_other || is_in_doubt ? SourceIsDown(link->error) : Status::Ok();
}

Task<Status> PassThrough::Open(std::string database) {
  if (is_open()) co_return Status::Ok();
  CO_TRY(CheckAllowed());
  const Endpoint endpoint =
      context_.relay.info.source.At(context_.relay.mirror.link.Get()->address);
  options_.database = std::move(database);
  auto source = co_await Connection::Open(context_.runtime, endpoint, options_);
  Status outcome = source.status();
  if (outcome.ok()) outcome = co_await Replay(**source);
  if (outcome.code() == Status::Code::kServer) co_return outcome.In("on the relay's source");
  if (!outcome.ok()) co_return SourceIsDown(outcome.In(endpoint.address.ToString()));
  source_ = *std::move(source);
  settings_.clear();
  co_return Status::Ok();
}

Task<Status> PassThrough::Replay(Connection& source) {
  for (auto setting = settings_.begin(); setting != settings_.end(); ++setting) {
    const Result<ResultSet> reply = co_await source.Query(*setting);
    if (reply.ok()) continue;
    const Status error =
        reply.status().In("repeating the earlier statement " + setting->substr(0, 100));
    // The client hears of a refused setting once, as it would have from the source.
    if (error.code() == Status::Code::kServer) settings_.erase(setting);
    co_return error;
  }
  co_return Status::Ok();
}

Task<Result<bool>> PassThrough::Forward(Bytes command, Channel& client) {
  source_->Send(command);
  Channel& source = source_->channel();
  if (const Status sent = co_await source.FlushAndKeepPace(); !sent.ok()) {
    co_return SourceIsDown(sent);
  }
  Scheduler& scheduler = context_.runtime.scheduler;
  bool succeeded = true;
  ReplyTracker reply(static_cast<Command>(command.front()));
  while (!reply.done()) {
    CO_TRY_ASSIGN(const Bytes payload, co_await ReadFor(client, source, scheduler));
    const Result<ReplyTracker::Part> part = reply.OnPacket(payload);
    if (!part.ok()) co_return SourceIsDown(part.status());
    succeeded = *part != ReplyTracker::Part::kError;
    client.Write(payload);
    if (client.buffered() >= kBatchBytes) CO_TRY(co_await client.FlushAndKeepPace());
  }
  if (reply.status()) status_ = reply.status();
  co_return succeeded;
}

void PassThrough::Reset() {
  if (is_open()) source_->Send(CommandPacket(Command::kQuit));
  source_ = nullptr;
  settings_.clear();
  setting_bytes_ = 0;
  status_.reset();
}

}  // namespace binrelay
