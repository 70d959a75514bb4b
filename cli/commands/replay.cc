#include "cli/commands/replay.h"

#include <fmt/core.h>

#include "apply/replay/plan.h"
#include "apply/replay/replay_to_target.h"
#include "base/wording.h"
#include "cli/commands/output.h"
#include "cli/commands/progress_bar.h"
#include "cli/commands/stored_source.h"
#include "cli/service/access.h"
#include "cli/service/replay_server.h"
#include "cli/signals.h"
#include "protocol/binlog/gtid_line.h"
#include "relaystore/posix_file_system.h"

namespace binrelay {
namespace {

Result<ReplayHistory> ChooseHistory(const StoredSource& source, const ReplayArguments& arguments) {
  TRY_ASSIGN(ReplayPlan plan, PlanReplay(source.folder, source.view,
                                         {arguments.until, arguments.skip, source.epoch}));
  for (const std::string& warning : plan.warnings) PrintWarning(warning);
  return std::move(plan.history);
}

// `lead` and the epoch of the history's end, if a position alone could be misunderstood.
std::string NameEpoch(std::string_view lead, const ReplayHistory& history) {
  const std::uint32_t epoch = history.view()->End().epoch;
  return epoch > 1 || history.hides_epochs() ? fmt::format(" {} {}", lead, epoch) : "";
}

// `lead` is such as "stopped at".
void PrintEnd(std::string_view lead, const ReplayHistory& history) {
  const Coordinates end = history.view()->End();
  PrintLine(fmt::format("{} {}{}{}", lead, end.position.ToString(), NameEpoch("of epoch", history),
                        end.gtids.empty() ? "" : ", after " + OnOneLine(end.gtids)));
  PrintLine(history.next() ? "the next transaction is " + DescribeTransaction(*history.next())
                           : "no stored transaction comes next");
}

void PrintNextStart(const ReplayHistory& history) {
  const Coordinates end = history.view()->End();
  PrintLine(fmt::format(
      "to go further, use --start {}{}; an earlier start would apply transactions twice",
      end.position.ToString(), NameEpoch("--epoch", history)));
}

Status ListenForReplicas(const StoreArguments& store, const ReplayArguments& arguments) {
  if (arguments.user.empty() || arguments.password_file.empty()) {
    return Status::Invalid(
        "--listen needs --user and --password-file, for replicas to log in with");
  }
  ReplayServer::Options options{.epoch = store.epoch};
  TRY_ASSIGN(options.listen, Address::Parse(*arguments.listen));
  TRY_ASSIGN(const std::string password, ReadPasswordFile(arguments.password_file));
  const sigset_t signals = BlockSignals({SIGTERM, SIGINT});
  PosixFileSystem fs;
  TRY_ASSIGN(const StoredSource source, StoredSource::Open(fs, store));
  TRY_ASSIGN(const ReplayHistory history, ChooseHistory(source, arguments));
  TRY_ASSIGN(options.policy, MakeTemporaryAccessPolicy(arguments.user, password, fs));
  const Log log = Log::ToStderr(Log::Level::kInfo);
  TRY_ASSIGN(const auto server, ReplayServer::Start(source.folder, history, options, log));

  PrintEnd("the history ends at", history);
  std::fflush(stdout);
  log.Info("listening for replicas on " + server->address().ToString());
  int received = 0;
  sigwait(&signals, &received);
  log.Info("stopping");
  return Status::Ok();
}

class ReplayPrinter final : public ReplayObserver {
 public:
  void OnStart(const Position& start) override {
    PrintLine("starting at " + start.ToString());
    std::fflush(stdout);
  }
  void OnWarning(std::string_view text) override {
    bar_.Erase();
    PrintWarning(text);
  }
  void OnProgress(std::uint64_t done, std::uint64_t total) override {
    constexpr std::uint64_t kWorthABar = 10'000'000;
    if (total < kWorthABar) return;
    bar_.Show(done, total,
              fmt::format("{:.1f} of {:.1f} MB", static_cast<double>(done) / 1e6,
                          static_cast<double>(total) / 1e6));
  }

 private:
  ProgressBar bar_;
};

Status ApplyToTarget(const StoreArguments& store, const ReplayArguments& arguments) {
  ReplayTargetOptions options{.epoch = store.epoch};
  TRY_ASSIGN(options.target, ReadTargetEndpoint(*arguments.target, arguments.target_password_file));
  if (arguments.start) {
    TRY_ASSIGN(options.start, StartPoint::Parse(*arguments.start));
  }
  PosixFileSystem fs;
  TRY_ASSIGN(const StoredSource source, StoredSource::Open(fs, store));
  TRY_ASSIGN(const ReplayHistory history, ChooseHistory(source, arguments));
  std::optional<ReplayPrinter> printer(std::in_place);
  TRY_ASSIGN(const ReplayCounts counts, ReplayToTarget(source.folder, history, options, *printer));
  printer.reset();
  PrintLine(fmt::format("applied {}, and skipped {}", Counted(counts.applied, "transaction"),
                        counts.skipped));
  PrintEnd("stopped at", history);
  if (counts.needs_new_start) PrintNextStart(history);
  return Status::Ok();
}

}  // namespace

Status RunReplay(const StoreArguments& store, const ReplayArguments& arguments) {
  return arguments.listen ? ListenForReplicas(store, arguments) : ApplyToTarget(store, arguments);
}

}  // namespace binrelay
