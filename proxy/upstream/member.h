#pragma once

#include <memory>
#include <optional>
#include <vector>

#include "net/connection.h"
#include "protocol/wire/dump.h"
#include "proxy/chain.h"
#include "proxy/identity.h"
#include "proxy/source_profile.h"

namespace binrelay {

// What a server said of itself at one moment.
struct MemberFacts {
  SourceProfile profile;
  Origin server;       // The one that answers. For a relay, that is not who wrote the binlogs.
  std::string resets;  // How many RESET statements it has run. Empty if it does not say.
  bool has_stopped_waiting = false;  // For semi-sync acknowledgements, though they are enabled.
  GtidSet executed;
  GtidSet purged;
  std::optional<std::uint64_t> epoch_token;  // For a relay: the epoch that those two describe.
  std::optional<Position> position;          // Nothing if the account may not ask for it.

  bool is_relay() const { return !profile.Get(kRelayVersionVariable).empty(); }
  bool is_read_only() const;
  // The value of the semi-sync plugin's switch; empty without the plugin.
  std::string_view semi_sync_switch() const;
};

struct DumpOptions {
  Position from;
  std::optional<GtidSet> gtids;              // Lets the server choose the file.
  std::optional<std::uint64_t> epoch_token;  // For a relay.

  // With an identity the dump waits at the end for more; without, it ends there.
  std::optional<Identity> identity;
  Address report_as;
  Duration heartbeat{0};
  bool semi_sync = false;
};

// One address at which the source may be, and the server that is there.
class Member {
 public:
  static Task<Result<std::unique_ptr<Member>>> Open(Runtime runtime, Endpoint endpoint);
  Member(Runtime runtime, Endpoint endpoint) : runtime_(runtime), endpoint_(std::move(endpoint)) {}

  const Endpoint& endpoint() const { return endpoint_; }
  const MemberFacts& facts() const { return facts_; }

  // These connect again where they must, and fail if they then find another server.
  Task<Status> RefreshFacts();
  Task<Result<ResultSet>> Query(std::string sql);
  Task<Result<std::vector<ChainFile>>> ListChainFiles();
  // Sends the request, and gives up the connection on which the dump follows.
  Task<Result<std::unique_ptr<Connection>>> StartDump(DumpOptions options);

 private:
  Task<Status> Connect();
  Task<Result<MemberFacts>> ReadFacts();
  Task<Status> ReadStatus(MemberFacts& facts);
  Task<Status> ReadProgress(MemberFacts& facts);
  Task<Status> Register(const DumpOptions& options);

  Runtime runtime_;
  Endpoint endpoint_;
  std::unique_ptr<Connection> connection_;
  bool has_facts_ = false;
  MemberFacts facts_;
};

}  // namespace binrelay
