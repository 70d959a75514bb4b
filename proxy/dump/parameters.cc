#include "proxy/dump/parameters.h"

#include <algorithm>

#include "base/text.h"
#include "protocol/wire/server_errors.h"
#include "proxy/chain.h"

namespace binrelay {
namespace {

std::optional<std::uint64_t> Number(const SqlSession& session,
                                    std::initializer_list<std::string_view> spellings) {
  return ParseUnsigned(session.UserVariable(spellings).value_or(""));
}

Duration HeartbeatPeriod(const SqlSession& session) {
  constexpr std::uint64_t kShortest = 1'000, kLongest = std::uint64_t{1} << 42;
  const std::uint64_t nanoseconds =
      Number(session, {"source_heartbeat_period", "master_heartbeat_period"}).value_or(0);
  return Duration(nanoseconds == 0 ? 0 : std::clamp(nanoseconds / 1000, kShortest, kLongest));
}

Status ReadMariaDbSettings(const SqlSession& session, const SourceProfile& profile,
                           DumpParameters& params) {
  if (params.request.gtids) return Status::Server(er::kUnknownCommand, "Unknown command");
  const std::uint64_t capability = Number(session, {"mariadb_slave_capability"}).value_or(0);
  params.mariadb = {
      static_cast<unsigned>(std::min<std::uint64_t>(capability, MariaDbClient::kUnderstandsAll)),
      (params.request.flags & dump_flag::kAnnotateRows) != 0};
  params.skips_marked_events = session.SystemVariable("skip_replication", profile) == "ON";
  if (session.UserVariable({"slave_until_gtid"})) {
    return DumpParameters::Refusal(
        "binrelay cannot stop at UNTIL master_gtid_pos; use UNTIL master_log_file and "
        "master_log_pos instead. binrelay locate --gtid prints the file and position of a GTID");
  }
  const std::optional<std::string> state = session.UserVariable({"slave_connect_state"});
  if (!state) return Status::Ok();
  Result<GtidSet> position = GtidSet::Parse(*state);
  if (!position.ok()) return DumpParameters::Refusal(position.status().ToString());
  params.request.gtids = *std::move(position);
  params.request.from = {};
  return Status::Ok();
}

}  // namespace

Result<DumpParameters> DumpParameters::From(DumpRequest request, const SqlSession& session,
                                            const SourceProfile& profile) {
  DumpParameters params{.request = std::move(request),
                        .flavor = profile.flavor(),
                        .wording = WordingOf(profile),
                        .uuid = session.UserVariable({"replica_uuid", "slave_uuid"}).value_or(""),
                        .heartbeat = HeartbeatPeriod(session),
                        .epoch_token = Number(session, {kEpochVariable})};
  if (const auto name =
          session.UserVariable({"source_binlog_checksum", "master_binlog_checksum"})) {
    params.wants_checksum = EqualsIgnoreCase(*name, "CRC32");
  }
  if (params.flavor == Flavor::kMariaDb) TRY(ReadMariaDbSettings(session, profile, params));
  return params;
}

Status DumpParameters::Refusal(std::string text) {
  return Status::Server(er::kFatalReadingBinlog, std::move(text));
}

}  // namespace binrelay
