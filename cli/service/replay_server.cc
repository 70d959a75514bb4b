#include "cli/service/replay_server.h"

#include "protocol/binlog/control_events.h"
#include "proxy/dump/replay_gate.h"

namespace binrelay {
namespace {

constexpr std::size_t kReplayCacheBytes = std::size_t{16} << 20;

// What replicas ask of a primary, as far as its newest file tells.
Result<SourceProfile> ProfileFromFile(const Segment& file) {
  TRY_ASSIGN(const FormatDescription format,
             ParseFormatDescription(Event(file.header->format_description(), true)));
  SourceProfile profile{format.server_version,
                        {{"version", format.server_version},
                         {"version_comment", "binrelay replay"},
                         {"log_bin", "ON"},
                         {"binlog_checksum", format.checksummed ? "CRC32" : "NONE"},
                         {"character_set_server", "utf8mb4"},
                         {"collation_server", "utf8mb4_general_ci"},
                         {"time_zone", "SYSTEM"}}};
  if (profile.flavor() == Flavor::kMariaDb) {
    profile.variables["gtid_domain_id"] = "0";
  } else {
    const bool is_anonymous = file.after.last == TransactionSummary::Last::kAnonymous;
    profile.variables["gtid_mode"] = is_anonymous ? "OFF" : "ON";
  }
  return profile;
}

// A store that was only imported has no profile.
Result<SourceProfile> ProfileOf(const StoreFolder& folder, const StoreView& view, const Log& log) {
  Result<SourceProfile> saved = SourceProfile::Load(folder);
  if (saved.ok()) return saved;
  if (saved.status().code() != Status::Code::kNotFound) {
    log.Warning(
        "using the settings in the newest binlog, because the source's saved settings cannot be "
        "read: " +
        saved.status().ToString());
  }
  return ProfileFromFile(*view.live);
}

}  // namespace

Result<std::unique_ptr<ReplayServer>> ReplayServer::Start(const StoreFolder& folder,
                                                          ReplayHistory history,
                                                          const Options& options, const Log& log) {
  TRY_ASSIGN(SourceProfile profile, ProfileOf(folder, *history.view(), log));
  auto server = std::make_unique<ReplayServer>();
  Mirror& mirror = server->mirror_;
  mirror.reader = std::make_shared<StoreReader>(folder, kReplayCacheBytes);
  mirror.view.Set(history.view());
  mirror.profile.Set(std::make_shared<const SourceProfile>(std::move(profile)));
  mirror.link.Set(std::make_shared<const Link>(Link{.state = Link::State::kStopped}));
  mirror.replay = std::make_shared<ReplayGate>(std::move(history));

  TRY_ASSIGN(server->port_, ServingPort::Open(server->loops_, options.listen));
  server->info_ = {.name = "replay",
                   .identity = Identity::Random(),
                   .listen = server->port_->address(),
                   .assumed_epoch = options.epoch,
                   .started = WallClockNow()};
  server->port_->Serve({server->info_, mirror, server->clients_, server->meters_}, options.policy,
                       log);
  return server;
}

}  // namespace binrelay
