// How a Service takes over a changed configuration.

#include <fmt/core.h>

#include <algorithm>

#include "base/text.h"
#include "cli/service/service.h"

namespace binrelay {
namespace {

using Kind = SettingChange::Kind;

auto IsNamed(std::string name) {
  return [name = std::move(name)](const SourceConfig& source) { return source.relay.name == name; };
}

// The password that a change of Kind::kPasswords is about.
template <class AnyConfig>
auto& PasswordIn(AnyConfig& config, const SettingChange& change) {
  if (change.key.starts_with("target.")) return config.target->options.endpoint.password;
  return std::ranges::find_if(config.sources, IsNamed(change.SourceName()))->relay.source.password;
}

// What the relay would run with after those changes.
Config Changed(Config running, const Config& wanted, const std::vector<SettingChange>& changes) {
  running.accounts = wanted.accounts;
  running.tls = wanted.tls;
  for (const SettingChange& change : changes) {
    if (change.kind == Kind::kPasswords) {
      PasswordIn(running, change) = PasswordIn(wanted, change);
    } else if (change.kind == Kind::kOldSource) {
      std::erase_if(running.sources, IsNamed(change.SourceName()));
    } else if (change.kind == Kind::kNewSource) {
      running.sources.push_back(
          *std::ranges::find_if(wanted.sources, IsNamed(change.SourceName())));
    }
  }
  return running;
}

}  // namespace

Result<std::string> Service::Reload() {
  const std::lock_guard lock(reload_mutex_);
  // An answer to an operator is no repeat, so it gets a log that has not seen it, at any level.
  const Log log = Log::ToStderr(Log::Level::kInfo, config_.log_format);
  std::vector<std::string> failures, lines;
  const Result<std::vector<SettingChange>> changes = TakeOverConfig(failures);
  if (!changes.ok()) {
    const Status error = changes.status().In("nothing was reloaded");
    log.Error(error.ToString());
    return Status::Io(error.ToString());
  }
  for (const SettingChange& change : *changes) {
    if (change.kind == Kind::kRestart) {
      log.Warning(lines.emplace_back("needs a restart: " + change.description));
    } else {
      log.Info(lines.emplace_back("in effect: " + change.description));
    }
  }
  for (const std::string& failure : failures) log.Error(failure);
  log.Info(lines.emplace_back(Summarize(*changes)));
  if (!failures.empty()) return Status::Io(Join(failures, "; ") + "; " + Join(lines, "; "));
  return Join(lines, "\n");
}

// All that can be wrong with the configuration itself is found before anything changes.
Result<std::vector<SettingChange>> Service::TakeOverConfig(std::vector<std::string>& failures) {
  if (!is_running_) return Status::Io("the relay could not start");
  TRY_ASSIGN(const Config wanted, LoadConfig(arguments_));
  const SettingValues wanted_values = ValuesOf(wanted, fs_);
  std::vector<SettingChange> changes = PlanReload(values_, wanted_values);
  const Config changed = Changed(config_, wanted, changes);
  TRY(CheckDefaultAccounts(changed));
  TRY_ASSIGN(const Policies policies, PoliciesOf(changed));

  config_.retention = wanted.retention;
  retention_.SetPolicy(wanted.retention);
  for (const SettingChange& change : changes) {
    if (change.kind == Kind::kPasswords)
      PasswordIn(config_, change).Rotate(PasswordIn(wanted, change).text());
  }
  ChangeSources(changed, policies, changes, failures);
  for (const auto& source : sources_) source->port().SetPolicy(policies.at(source->name()));
  for (const SettingChange& change : changes) {
    if (change.kind != Kind::kRestart) change.ApplyTo(values_, wanted_values);
  }
  return changes;
}

// Old sources go first, since a new one may want the port. One that cannot start is struck from
// `changes`, so the next reload tries it again.
void Service::ChangeSources(const Config& wanted, const Policies& policies,
                            std::vector<SettingChange>& changes,
                            std::vector<std::string>& failures) {
  bool has_removed = false;
  for (const SettingChange& change : changes) {
    if (change.kind != Kind::kOldSource) continue;
    has_removed = true;
    if (const Status stopped = RemoveSource(change.SourceName()); !stopped.ok())
      failures.push_back(stopped.In(change.key + " did not stop cleanly").ToString());
  }
  Sources added;
  std::map<std::string, Status> failed;
  for (const SourceConfig& source : wanted.sources) {
    const std::string key = "source." + source.relay.name;
    if (std::ranges::any_of(config_.sources, IsNamed(source.relay.name))) continue;
    if (auto opened = OpenSource(source, wanted.sources.size()); opened.ok()) {
      added.push_back(*std::move(opened));
      config_.sources.push_back(source);
    } else {
      failures.push_back(opened.status().In(key + " could not be added").ToString());
      failed[source.relay.name] = opened.status().Then("Remove the cause, and reload again");
      std::erase_if(changes, [&key](const SettingChange& change) { return change.key == key; });
    }
  }

  const std::lock_guard lock(sources_mutex_);
  failed_sources_ = std::move(failed);
  if (!has_removed && added.empty()) return;
  const std::size_t first_new = sources_.size();
  std::ranges::move(added, std::back_inserter(sources_));
  RestartAppliers();
  for (std::size_t i = first_new; i < sources_.size(); ++i) StartSource(*sources_[i], policies);
}

// It stops outside the lock, which its own sessions may be waiting for.
Status Service::RemoveSource(const std::string& name) {
  Sources removed;
  {
    const std::lock_guard lock(sources_mutex_);
    const auto found = std::ranges::find(sources_, name, &RunningSource::name);
    removed.push_back(std::move(*found));
    sources_.erase(found);
  }
  std::erase_if(config_.sources, IsNamed(name));
  return StopSources(removed);
}

}  // namespace binrelay
