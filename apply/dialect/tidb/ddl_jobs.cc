#include "apply/dialect/tidb/ddl_jobs.h"

#include <fmt/core.h>

#include "apply/schema/sql_text.h"
#include "base/crypto.h"
#include "base/text.h"

namespace binrelay {
namespace {

constexpr std::size_t kFirstPage = 16;

struct Job {
  std::uint64_t id = 0;
  std::string state;
  bool has_tag = false;

  bool was_undone() const { return state == "cancelled" || state == "rollback done"; }
  std::string ToString() const { return fmt::format("TiDB's DDL job {}, which is {}", id, state); }
};

// Those under way come first, and then the rest from the newest down. This table is the list of
// ADMIN SHOW DDL JOBS with each job's text. ADMIN SHOW DDL JOB QUERIES would not do: it needs
// SUPER, and finds only the last ten jobs.
Result<std::vector<Job>> ListJobs(ServerSession& session, std::string_view tag, std::size_t count) {
  TRY_ASSIGN(const ResultSet rows,
             session.Query(fmt::format("SELECT job_id, state, INSTR(`query`, {}) > 0 AS has_tag "
                                       "FROM information_schema.ddl_jobs LIMIT {}",
                                       Quoted(tag), count)));
  std::vector<Job> jobs;
  jobs.reserve(rows.rows.size());
  for (std::size_t row = 0; row < rows.rows.size(); ++row) {
    jobs.push_back({ParseUnsigned(rows.Text(row, "job_id")).value_or(0), rows.Text(row, "state"),
                    rows.Text(row, "has_tag") == "1"});
  }
  return jobs;
}

Result<std::vector<Job>> ListJobsSince(ServerSession& session, std::string_view tag,
                                       std::uint64_t earlier_id) {
  for (std::size_t count = kFirstPage;; count *= 8) {
    TRY_ASSIGN(std::vector<Job> jobs, ListJobs(session, tag, count));
    if (jobs.size() < count || (jobs.back().state == "synced" && jobs.back().id <= earlier_id)) {
      return jobs;
    }
  }
}

}  // namespace

// The evidence is the tag, and the id of an earlier job, at which a search can end.
Result<DdlIntent> TagForJobList(ServerSession& session, const std::string& sql) {
  const std::string tag = "binrelay:" + ToHex(RandomBytes(16));
  TRY_ASSIGN(const std::vector<Job> jobs, ListJobs(session, tag, kFirstPage));
  std::uint64_t newest = 0;
  for (const Job& job : jobs) newest = std::max(newest, job.id);
  return DdlIntent{fmt::format("/* {} */ {}", tag, sql), fmt::format("{} {}", tag, newest)};
}

// A job that is "done" has yet to reach every server.
Result<bool> DidJobRun(ServerSession& session, const std::string& evidence) {
  const std::vector<std::string_view> parts = Split(evidence, ' ');
  TRY_ASSIGN(const std::vector<Job> jobs,
             ListJobsSince(session, parts.front(), ParseUnsigned(parts.back()).value_or(0)));
  bool has_run = false;
  bool was_undone = false;
  std::uint64_t last_id = 0;
  for (const Job& job : jobs) {
    // The parts of a job follow it under its id.
    if (!job.has_tag || std::exchange(last_id, job.id) == job.id) continue;
    if (job.state == "synced") {
      has_run = true;
    } else if (job.was_undone()) {
      was_undone = true;
    } else {
      return Status::Io("waiting for " + job.ToString());
    }
  }
  if (!has_run || !was_undone) return has_run;
  return Status::Diverged(
      fmt::format("some of the DDL jobs with the comment {} ran and some did not. Finish the "
                  "change by hand on the target, and then run binrelay apply skip",
                  parts.front()));
}

Result<std::string> NameRunningJob(ServerSession& session, std::string_view statement) {
  if (!statement.starts_with("/* binrelay:")) return std::string();
  TRY_ASSIGN(const std::vector<Job> jobs,
             ListJobsSince(session, Split(statement, ' ')[1], UINT64_MAX));
  for (const Job& job : jobs) {
    if (job.has_tag && job.state != "synced" && !job.was_undone()) return job.ToString();
  }
  return std::string();
}

}  // namespace binrelay
