#include "apply/migrate/compare/cutover/cutover.h"

#include <fmt/core.h>

#include "apply/migrate/compare/accounts/accounts.h"
#include "apply/migrate/compare/cutover/counters.h"
#include "apply/migrate/compare/missing_objects.h"
#include "base/text.h"
#include "base/wording.h"

namespace binrelay {
namespace {

// As XA COMMIT takes it.
std::string XidSql(const ResultSet& prepared, std::size_t row) {
  const std::string data = prepared.Text(row, "data");
  const std::size_t split = std::min<std::size_t>(
      ParseUnsigned(prepared.Text(row, "gtrid_length")).value_or(0), data.size());
  return fmt::format("X'{}',X'{}',{}", ToHex(data.substr(0, split)), ToHex(data.substr(split)),
                     prepared.Text(row, "formatID"));
}

// Its rows are applied only at its commit, which could come after the application has moved.
Status CheckHasNoPreparedXa(Target& target, Sides::Source& source) {
  const Result<ResultSet> prepared = source.reader.session().Query("XA RECOVER");
  if (prepared.status().code() != Status::Code::kServer) TRY(prepared.status());
  std::uint64_t count = 0;
  std::string example;
  if (prepared.ok()) {
    count = prepared->rows.size();
    if (count > 0) example = ", such as " + XidSql(*prepared, 0);
  } else {
    TRY_ASSIGN(const std::optional<Progress> progress, Checkpoint(target, source.name).Peek());
    count = progress ? progress->prepared_xa : 0;
  }
  if (count == 0) return Status::Ok();
  return {kXaUndecided,
          fmt::format("the source {} has {}{}. XA RECOVER lists them. "
                      "End each with XA COMMIT or XA ROLLBACK, and run cutover again",
                      source.name, Counted(count, "prepared XA transaction"), example)};
}

Status CheckHaveStayed(Sides& sides, const Sides::Ends& ends) {
  TRY_ASSIGN(const Sides::Ends later, sides.ReadEnds());
  for (const auto& [name, end] : ends) {
    TRY_ASSIGN(const bool has_stayed, sides.Covers(name, end, later.at(name)));
    if (has_stayed) continue;
    return {kSourceStillWritten,
            fmt::format(
                "the source {} is still being written to, and its binlog is now at {}. Stop its "
                "writers, and run cutover again",
                name, later.at(name).position.ToString())};
  }
  return Status::Ok();
}

Status ListMissing(Sides& sides, const Transcript& transcript) {
  TRY_ASSIGN(const MissingObjects objects, FindMissingObjects(sides));
  for (const std::string& line : objects.lacked) transcript.Say(line);
  for (const std::string& line : objects.impossible) transcript.Say(line);
  for (const std::string& line : objects.unseen) transcript.Say(line);
  TRY_ASSIGN(const bool lacks_accounts, ListMissingAccounts(sides, transcript));
  if (!objects.lacked.empty() || lacks_accounts)
    transcript.Say(
        "the application may need the objects listed above. To end the migration, run cutover "
        "--finish");
  return Status::Ok();
}

}  // namespace

Status CutOver(Sides& sides, const Sides::Ends& ends, Duration patience,
               const Transcript& transcript) {
  TRY(sides.AwaitApplied(ends, patience));
  for (Sides::Source& source : sides.sources()) {
    if (ends.contains(source.name)) TRY(CheckHasNoPreparedXa(sides.target(), source));
  }
  for (const auto& [name, end] : ends)
    transcript.Say(fmt::format("the target has all transactions of the source {} up to {}", name,
                               end.position.ToString()));
  TRY(RaiseCounters(sides, ends, transcript));
  return CheckHaveStayed(sides, ends);
}

Status ListWhatTargetLacks(Sides& sides, const Transcript& transcript) {
  Status listed = ListMissing(sides, transcript);
  if (listed.code() != Status::Code::kServer) return listed;
  transcript.Say("cannot tell what else the target lacks: " + listed.ToString());
  return Status::Ok();
}

}  // namespace binrelay
