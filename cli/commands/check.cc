#include <fmt/format.h>

#include <algorithm>

#include "apply/migrate/check/migration_check.h"
#include "cli/commands/commands.h"
#include "cli/commands/output.h"
#include "cli/config/environment.h"
#include "proxy/upstream/peers.h"

namespace binrelay {
namespace {

// Returns how many are faults.
std::size_t Report(const std::string& server, const Findings& findings) {
  PrintLine(server + (findings.empty() ? ": nothing to change" : ":"));
  for (const Finding& finding : findings) {
    PrintLine((finding.kind == Finding::Kind::kFault ? "  fault: " : "  advice: ") + finding.text);
    for (const std::string& step : finding.fix)
      PrintLine("    " + step + (step.starts_with("--") ? "" : ";"));
  }
  return static_cast<std::size_t>(
      std::ranges::count(findings, Finding::Kind::kFault, &Finding::kind));
}

// Shards of one table lead to the same findings.
void AddNew(const Findings& more, Findings& findings) {
  for (const Finding& finding : more) {
    if (std::ranges::count(findings, finding.text, &Finding::text) == 0)
      findings.push_back(finding);
  }
}

class Preflight {
 public:
  explicit Preflight(const Config& config) : config_(config) {}

  Result<std::size_t> CountFaults() {
    if (config_.target) OpenTarget();
    std::size_t faults = 0;
    for (const SourceConfig& source : config_.sources) {
      const RelayOptions& relay = source.relay;
      std::vector<Address> members = relay.follow.failover;
      members.insert(members.begin(), relay.source.address);
      for (const Address& member : members) {
        const std::string name = fmt::format("source {} at {}", relay.name, member.ToString());
        const Result<Findings> findings = CheckMember(relay, member);
        TRY(findings.status().In(name));
        faults += Report(name, *findings);
      }
      for (const Address& peer : relay.follow.peers) {
        faults += Report(fmt::format("peer of {} at {}", relay.name, peer.ToString()),
                         CheckPeer(relay, peer));
      }
    }
    const std::string& archive = config_.archive.location.url;
    if (!archive.empty()) faults += Report("archive at " + archive, CheckArchive());
    if (!config_.target) return faults;
    return faults +
           Report("target at " + config_.target->options.endpoint.address.ToString(), of_target_);
  }

 private:
  // It is no fault, since the relays may be yet to start, and this one may be in its own list.
  Findings CheckPeer(const RelayOptions& relay, const Address& peer) {
    const Status opened =
        waiter_.Await(OpenPeer(waiter_.loop().runtime(), relay.source.At(peer))).status();
    if (opened.ok()) return {};
    return {Advice("this peer cannot be used in a failover at present: " + opened.ToString(),
                   {"-- A peer is the --listen address of a running relay, which must accept the "
                    "source's user and password."})};
  }

  Findings CheckArchive() const {
    for (const SourceConfig& source : config_.sources) {
      const Status read = OpenArchivedStore(source.relay.name, config_.storage()).status();
      if (!read.ok()) return {Fault(read.ToString(), {})};
    }
    return {};
  }

  void OpenTarget() {
    const Endpoint& endpoint = config_.target->options.endpoint;
    Result<std::unique_ptr<Target>> opened = Target::Open(waiter_, endpoint, "");
    if (opened.ok()) {
      target_ = *std::move(opened);
      of_target_ = CheckKindOfKeys(*target_, config_.target->options.has_clustered_keys);
    } else {
      of_target_.push_back(LoginFault(endpoint, opened.status()));
    }
  }

  Result<Findings> CheckMember(const RelayOptions& relay, const Address& member) {
    const SourceUse use{.endpoint = relay.source.At(member),
                        .semi_sync = relay.follow.semi_sync,
                        .fails_over = !relay.follow.failover.empty(),
                        .starts_at_latest = relay.follow.start.kind == StartPoint::Kind::kLatest,
                        .is_applied = config_.target.has_value(),
                        .is_copied = config_.target && config_.target->options.takes_snapshot,
                        .is_encrypted = config_.encryption.keys.has_value(),
                        .name = relay.name};
    Result<ExaminedSource> source = ExaminedSource::Open(waiter_, use.endpoint);
    if (!source.ok()) return Findings{LoginFault(use.endpoint, source.status())};
    TRY_ASSIGN(Findings findings, CheckSource(waiter_, *source, use));
    if (target_ == nullptr || member != relay.source.address) return findings;

    TRY_ASSIGN(const MigrationFindings more,
               CheckMigration(*source, *target_, config_.NewMigration()->rules, use));
    AddNew(more.source, findings);
    AddNew(more.target, of_target_);
    return findings;
  }

  const Config& config_;
  Waiter waiter_;
  std::unique_ptr<Target> target_;
  Findings of_target_;
};

}  // namespace

Status RunCheck(const ConfigArguments& arguments) {
  for (const std::string& warning : FindMisspeltVariables(arguments.variables))
    PrintWarning(warning);
  TRY_ASSIGN(const Config config, LoadConfig(arguments));
  TRY_ASSIGN(const std::size_t faults, Preflight(config).CountFaults());
  if (faults == 0) return Status::Ok();
  return Status::Diverged(fmt::format("faults that would stop replication: {}", faults));
}

}  // namespace binrelay
