#include "proxy/upstream/first_file.h"

#include <fmt/core.h>

#include <algorithm>
#include <span>

#include "protocol/binlog/gtid_filter.h"
#include "protocol/wire/dump_stream.h"

namespace binrelay {
namespace {

constexpr Duration kProbeTimeout = std::chrono::seconds(60);  // The server may scan many files.

// A server refuses to send transactions of the kind that its present gtid_mode rules out. Changing
// the mode starts a new file, so a file's first transaction speaks for the file.
Task<Result<std::string>> FindEarliest(Member& member) {
  const std::string mode(member.facts().profile.Get("gtid_mode"));
  if (mode != "ON" && mode != "OFF") co_return std::string();
  const auto is_refused = [&mode](std::string_view type) {
    return mode == "ON" ? type == "Anonymous_Gtid" : type.starts_with("Gtid");
  };
  std::string earliest;
  for (std::string clause;;) {
    const std::string sql = fmt::format("SHOW BINLOG EVENTS {} LIMIT 3", clause);
    const Result<ResultSet> events = co_await member.Query(sql);
    if (events.status().code() == Status::Code::kServer) co_return earliest;  // Past the last.
    CO_TRY(events.status());
    const std::optional<std::string> next = NextBinlogName(events->Text(0, "Log_name"));
    if (!next || !IsValidBinlogName(*next)) co_return earliest;
    if (is_refused(events->Text(2, "Event_type"))) earliest = *next;
    clause = "IN " + QuoteString(*next);
  }
}

// Only a dump by position reproduces a file, but the server will say where one by GTID would start.
Task<Result<std::string>> FindByGtids(Runtime runtime, Member& member, const GtidSet& gtids) {
  DumpOptions probe;
  probe.gtids = gtids;
  CO_TRY_ASSIGN(const auto connection, co_await member.StartDump(probe));
  const Instant deadline = runtime.scheduler.Now() + kProbeTimeout;
  CO_TRY_ASSIGN(const Bytes payload, co_await connection->channel().Read(deadline));
  DumpStream stream(false);
  CO_TRY_ASSIGN(const DumpStream::Item first, stream.OnPacket(payload));
  if (first.kind != DumpStream::Item::Kind::kFile)
    co_return Status::Io("the source ended the binlog dump before it named a binlog file");
  co_return stream.position().file;
}

std::span<const ChainFile> AfterLastGap(std::span<const ChainFile> files) {
  for (std::size_t i = files.size() - 1; i > 0; --i) {
    const Epoch& epoch = files[i].epoch;
    if (epoch.start == Epoch::Start::kGap && epoch != files[i - 1].epoch) return files.subspan(i);
  }
  return files;
}

}  // namespace

Task<Result<std::string>> FindFirstFile(Runtime runtime, Member& member, const StartPoint& start) {
  switch (start.kind) {
    case StartPoint::Kind::kEarliest:
      co_return co_await FindEarliest(member);
    case StartPoint::Kind::kGtids:
      co_return co_await FindByGtids(runtime, member, start.gtids);
    case StartPoint::Kind::kPosition:
      co_return start.position.file;
    case StartPoint::Kind::kLatest:
      break;
  }
  if (member.facts().position) co_return member.facts().position->file;
  co_return Status::Invalid(
      "starting at 'latest' needs the source's binlog status: grant the account REPLICATION "
      "CLIENT, or BINLOG MONITOR on MariaDB");
}

Result<ChainFile> FindFirstFile(const std::vector<ChainFile>& files, const StartPoint& start) {
  const std::span<const ChainFile> history = AfterLastGap(files);
  if (start.kind == StartPoint::Kind::kEarliest) return history.front();
  const auto found = std::find_if(history.rbegin(), history.rend(), [&](const ChainFile& file) {
    if (start.kind == StartPoint::Kind::kPosition) return file.end.file == start.position.file;
    return start.kind == StartPoint::Kind::kLatest ||
           GtidFilter(file.epoch.origin.flavor, start.gtids).Covers(file.previous_gtids);
  });
  if (found != history.rend()) return *found;
  return Status::NotFound("the upstream relay has no binlog that reaches back to " +
                          start.ToString());
}

}  // namespace binrelay
