#include "tests/harness/os/daemon.h"

#include <gtest/gtest.h>

#include <algorithm>
#include <exception>
#include <iostream>
#include <stdexcept>

#include "tests/harness/os/wait.h"

namespace binrelay::harness {
namespace {

bool TestIsFailing() {
  if (std::uncaught_exceptions() > 0) return true;
  const testing::UnitTest& run = *testing::UnitTest::GetInstance();
  if (run.current_test_info() != nullptr) return testing::Test::HasFailure();
  // Servers that a suite shares go after its last test.
  return run.current_test_suite() != nullptr && run.current_test_suite()->Failed();
}

}  // namespace

Daemon::~Daemon() {
  if (!TestIsFailing()) return;
  constexpr std::size_t kShownBytes = 24 << 10;  // Room for a whole sanitizer report.
  const std::string log = Log();
  std::cout << "---- log of " << name_ << " ----\n"
            << log.substr(log.size() - std::min(log.size(), kShownBytes)) << std::flush;
}

void Daemon::Start(const Command& command, const std::function<bool()>& ready) {
  if (started()) throw std::logic_error(name_ + " was already started");
  process_.emplace(command);
  WaitWhileRunning("is ready", ready);
}

int Daemon::End(int signal) {
  process().Signal(signal);
  const int status = process().Wait();
  earlier_log_ = Log();
  process_.reset();
  return status;
}

void Daemon::WaitWhileRunning(const std::string& what, const std::function<bool()>& done) {
  WaitUntil(name_ + " " + what, [&] {
    if (process().IsRunning()) return done();
    throw std::runtime_error(name_ + " ended with status " + std::to_string(process().Wait()));
  });
}

std::string Daemon::Log() const { return earlier_log_ + (process_ ? process_->Err() : ""); }

}  // namespace binrelay::harness
