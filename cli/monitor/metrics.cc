#include "cli/monitor/metrics.h"

#include <fmt/format.h>

#include <map>
#include <span>

#include "base/version.h"

namespace binrelay {
namespace {

struct Metric {
  std::string_view name;
  std::string_view type;
  std::string_view help;
};

// clang-format off
constexpr Metric kBuild{"build_info", "gauge", "Always 1, with the version as a label."};
constexpr Metric kFree{"disk_free_bytes", "gauge", "Free space on the data folder's disk."};
constexpr Metric kState{"source_state", "gauge", "1 for the state that the source is in."};
constexpr Metric kLag{"source_lag_seconds", "gauge", "How far the relay is behind its source."};
constexpr Metric kSemiSync{"semi_sync_active", "gauge", "1 if the source waits for the relay. Only with semi_sync."};
constexpr Metric kReceived{"received_bytes_total", "counter", "Bytes of binlog received from the source."};
constexpr Metric kSealed{"stored_bytes_total", "counter", "Compressed bytes written to segments."};
constexpr Metric kSent{"sent_bytes_total", "counter", "Bytes of binlog sent to consumers, before any compression."};
constexpr Metric kBinlogSize{"store_binlog_bytes", "gauge", "Size of the stored binlogs as the source has them."};
constexpr Metric kDiskSize{"store_disk_bytes", "gauge", "Size of the stored binlogs on disk."};
constexpr Metric kFiles{"store_files", "gauge", "Stored binlog files."};
constexpr Metric kPurged{"purged_files_total", "counter", "Binlog files that were purged."};
constexpr Metric kHeld{"retention_held", "gauge", "1 while a file past the retention limit must be kept."};
constexpr Metric kOldest{"oldest_time_seconds", "gauge", "Unix time at which the history that can be recovered begins."};
constexpr Metric kArchiveUp{"archive_up", "gauge", "1 unless the last attempt to write the archive failed."};
constexpr Metric kArchiveLag{"archive_lag_seconds", "gauge", "Time since the archive last had all that was stored."};
constexpr Metric kArchiveFiles{"archive_files", "gauge", "Binlog files in the archive."};
constexpr Metric kArchiveSize{"archive_bytes", "gauge", "Size of those files in the archive."};
constexpr Metric kSync{"sync_seconds", "histogram", "Time to write and sync one group commit."};
constexpr Metric kAck{"acknowledgement_seconds", "histogram", "Time from a commit's arrival to its semi-sync acknowledgement."};
constexpr Metric kReconnects{"reconnects_total", "counter", "Reconnections to the source."};
constexpr Metric kErrors{"errors_total", "counter", "Errors, by the part of the relay in which they occurred."};
constexpr Metric kReplicas{"replicas", "gauge", "Consumers that are reading."};
constexpr Metric kGoneReplicas{"gone_replicas", "gauge", "Replicas that have left in the last hour, and have not come back."};
constexpr Metric kReplicaLag{"replica_lag_seconds", "gauge", "How far the events sent to a consumer lag behind the source."};
constexpr Metric kApplierState{"applier_state", "gauge", "1 for the state that the applier is in."};
constexpr Metric kApplierLag{"applier_lag_seconds", "gauge", "How far the target is behind the source."};
constexpr Metric kCopyPhase{"copy_phase", "gauge", "1 for the phase that a copy is in. Only while tables are being copied."};
constexpr Metric kCopyRows{"copy_rows", "gauge", "Rows of a table that are copied."};
constexpr Metric kCopyEstimate{"copy_estimated_rows", "gauge", "Estimated rows of a table that is being copied."};
constexpr Metric kCopyTimeLeft{"copy_time_left_seconds", "gauge", "How long the copy will take at its present rate."};
// clang-format on

// The format wants a metric's samples together, whichever source they are of. Only a table's
// name needs escaping: any other label is a number, an address, a source's name or our own word.
class Exposition {
 public:
  template <class Number>
  void Add(const Metric& metric, const std::string& labels, Number value,
           std::string_view suffix = "") {
    std::string& text = families_[metric.name];
    if (text.empty()) {
      text = fmt::format("# HELP binrelay_{0} {1}\n# TYPE binrelay_{0} {2}\n", metric.name,
                         metric.help, metric.type);
    }
    text += fmt::format("binrelay_{}{}{} {}\n", metric.name, suffix,
                        labels.empty() ? "" : "{" + labels + "}", value);
  }

  void AddLag(const Metric& metric, const std::string& labels, std::optional<Duration> lag) {
    if (lag) Add(metric, labels, Seconds(*lag));
  }

  void AddState(const Metric& metric, const std::string& labels,
                std::span<const std::string_view> states, std::string_view present,
                std::string_view label = "state") {
    for (const std::string_view state : states) {
      Add(metric, fmt::format(R"({},{}="{}")", labels, label, state), state == present ? 1 : 0);
    }
  }

  void AddHistogram(const Metric& metric, const std::string& labels, const Histogram& histogram) {
    const auto& bounds = Histogram::kUpperSeconds;
    std::uint64_t count = 0;
    for (std::size_t i = 0; i <= bounds.size(); ++i) {
      const std::string bound = i < bounds.size() ? fmt::format("{}", bounds[i]) : "+Inf";
      Add(metric, fmt::format(R"({},le="{}")", labels, bound), count += histogram.count(i),
          "_bucket");
    }
    Add(metric, labels, Seconds(histogram.sum()), "_sum");
    Add(metric, labels, count, "_count");
  }

  std::string Text() const {
    std::string text;
    for (const auto& [name, family] : families_) text += family;
    return text;
  }

 private:
  std::map<std::string_view, std::string> families_;
};

void AddLink(const SourceReport& source, const std::string& labels, Exposition& out) {
  const Meters& meters = source.meters;
  out.AddState(kState, labels, kSourceStateNames, source.StateName());
  out.AddLag(kLag, labels, source.Lag());
  if (source.link->semi_sync != Link::SemiSync::kOff) {
    const bool is_active = source.link->semi_sync == Link::SemiSync::kActive &&
                           source.link->state == Link::State::kFollowing;
    out.Add(kSemiSync, labels, is_active ? 1 : 0);
  }
  out.Add(kReceived, labels, meters.received_bytes.load());
  out.Add(kReconnects, labels, meters.reconnects.load());
  out.Add(kErrors, labels + R"(,part="source")", meters.source_errors.load());
  out.AddHistogram(kAck, labels, meters.acknowledgements);
}

void AddStore(const SourceReport& source, const std::string& labels, Exposition& out) {
  const Meters& meters = source.meters;
  out.Add(kSealed, labels, meters.sealed_bytes.load());
  out.Add(kBinlogSize, labels, source.view->BinlogBytes());
  out.Add(kDiskSize, labels, source.view->DiskBytes());
  out.Add(kFiles, labels, source.view->size());
  out.Add(kPurged, labels, meters.purged_files.load());
  out.Add(kHeld, labels, source.retention.held.empty() ? 0 : 1);
  out.Add(kErrors, labels + R"(,part="disk")", meters.disk_errors.load());
  out.AddHistogram(kSync, labels, meters.syncs);
  if (!source.view->empty())
    out.Add(kOldest, labels, Seconds(source.OldestTime().time_since_epoch()));
}

void AddArchive(const SourceReport& source, const std::string& labels, Exposition& out) {
  if (!source.archive) return;
  out.Add(kArchiveUp, labels, source.archive->error.ok() ? 1 : 0);
  out.AddLag(kArchiveLag, labels, source.ArchiveLag());
  out.Add(kArchiveFiles, labels, source.archive->progress.files);
  out.Add(kArchiveSize, labels, source.archive->progress.bytes);
  out.Add(kErrors, labels + R"(,part="archive")", source.archive->failures);
}

void AddConsumers(const SourceReport& source, const std::string& labels, Exposition& out) {
  out.Add(kSent, labels, source.meters.sent_bytes.load());
  out.Add(kReplicas, labels, source.replicas.size());
  out.Add(kGoneReplicas, labels, source.gone_replicas.size());
  out.Add(kErrors, labels + R"(,part="client")", source.meters.client_errors.load());
  // Without the port, a series outlasts a reconnect. Of consumers that look alike, the worst
  // counts.
  std::map<std::string, std::optional<Duration>> lags;
  for (const ClientInfo& replica : source.replicas) {
    auto& lag = lags[fmt::format(R"({},server_id="{}",host="{}")", labels, replica.server_id,
                                 replica.address.host)];
    lag = std::max(lag, source.LagOf(replica));
  }
  for (const auto& [replica, lag] : lags) out.AddLag(kReplicaLag, replica, lag);
}

std::string EscapedLabel(std::string_view text) {
  std::string escaped;
  for (const char c : text) {
    if (c == '\\' || c == '"' || c == '\n') escaped += '\\';
    escaped += c == '\n' ? 'n' : c;
  }
  return escaped;
}

void AddCopy(const SourceReport& source, const std::string& labels, Exposition& out) {
  if (source.applier == nullptr || source.applier->copy == nullptr) return;
  const CopyStatus& copy = *source.applier->copy;
  out.AddState(kCopyPhase, labels, kCopyPhaseNames, source.CopyPhaseName(), "phase");
  out.AddLag(kCopyTimeLeft, labels, copy.time_left);
  for (const CopyStatus::Table& table : copy.tables) {
    const std::string of_table =
        fmt::format(R"({},database="{}",table="{}")", labels, EscapedLabel(table.name.schema),
                    EscapedLabel(table.name.table));
    out.Add(kCopyRows, of_table, table.rows);
    out.Add(kCopyEstimate, of_table, table.estimated_rows);
  }
}

void AddApplier(const SourceReport& source, const std::string& labels, Exposition& out) {
  if (source.applier == nullptr) return;
  out.AddState(kApplierState, labels, kApplierStateNames, source.ApplierStateName());
  out.AddLag(kApplierLag, labels, source.ApplierLag());
  out.Add(kErrors, labels + R"(,part="applier")", source.applier->failures);
}

}  // namespace

std::string RenderMetrics(const Report& report) {
  Exposition out;
  out.Add(kBuild, fmt::format(R"(version="{}")", Version()), 1);
  if (report.free_bytes) out.Add(kFree, "", *report.free_bytes);
  for (const SourceReport& source : report.sources) {
    const std::string labels = fmt::format(R"(source="{}")", source.info.name);
    for (const auto add : {AddLink, AddStore, AddArchive, AddConsumers, AddApplier, AddCopy})
      add(source, labels, out);
  }
  for (const auto& [name, error] : report.failed_sources)
    out.AddState(kState, fmt::format(R"(source="{}")", name), kSourceStateNames, "stopped");
  return out.Text();
}

}  // namespace binrelay
