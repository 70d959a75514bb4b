// What happens to a source. What it says to clients is in source_session.cc and source_dump.cc.

#include "tests/sim/source.h"

#include <algorithm>
#include <array>

namespace binrelay::test {

std::string_view NameOf(GtidMode mode) {
  constexpr std::array kNames = {"OFF", "OFF_PERMISSIVE", "ON_PERMISSIVE", "ON"};
  return kNames[static_cast<std::size_t>(mode)];
}

Source::Source(Stage& stage, const std::string& name, const Settings& settings,
               OnAcknowledged on_acknowledged)
    : stage_(stage),
      host_(stage.network, name),
      settings_(settings),
      on_acknowledged_(std::move(on_acknowledged)),
      history_(&stage.histories.emplace_back(stage.random.Next(), settings.binlog)),
      gtid_mode_(settings.binlog.gtids ? GtidMode::kOn : GtidMode::kOff) {
  Start();
}

bool Source::Withholds(bool is_anonymous) const {
  return is_mysql() && gtid_mode_ == (is_anonymous ? GtidMode::kOn : GtidMode::kOff);
}

void Source::Commit(std::size_t count) {
  history_->log().AddRandom(count);
  stage_.trace.Note("commit", history_->end().ToString());
  WakeDumps();
}

void Source::Rotate() {
  stage_.trace.Note("rotation");
  history_->log().Rotate();
  WakeDumps();
}

void Source::ToggleChecksums() {
  bool& checksummed = history_->log().options().checksummed;
  checksummed = !checksummed;
  Rotate();
}

void Source::SetGtidMode(GtidMode mode) {
  stage_.trace.Note("gtid_mode", NameOf(mode));
  gtid_mode_ = mode;
  history_->log().options().gtids = mode >= GtidMode::kOnPermissive;
  Rotate();
}

void Source::PurgeTo(std::size_t file) {
  for (const Session& session : sessions_) file = std::min(file, session.reading.value_or(file));
  first_file_ = std::max(first_file_, file);
  stage_.trace.Note("purge", history_->files()[first_file_].name);
}

void Source::Replace(History history) {
  history_ = &stage_.histories.emplace_back(std::move(history));
  replaced_at_ = stage_.clock.Now();
  first_file_ = 0;
  acknowledged_ = 0;
  WakeDumps();
}

void Source::ShutDown() {
  stage_.trace.Note("source shuts down");
  Stop();
  history_->log().Restart();
}

void Source::Crash() {
  stage_.trace.Note("source crashes");
  if (stage_.random.OneIn(4)) host_.FallSilent();
  Stop();
  if (!is_mysql() && stage_.random.OneIn(2)) history_->TearLastFile();
  history_->log().Crash();
}

void Source::Start() {
  host_.Listen([this](std::unique_ptr<Transport> transport) {
    Session& session = sessions_.emplace_back(stage_.scheduler, std::move(transport));
    session.task = Serve(session);
    session.task.Start();
  });
}

void Source::Stop() {
  host_.Listen(nullptr);
  sessions_.clear();
}

void Source::WakeDumps() {
  for (Session& session : sessions_) {
    if (session.reading) session.channel.signal().Notify();
  }
}

}  // namespace binrelay::test
