#include <gtest/gtest.h>

#include <csignal>

int main(int argc, char** argv) {
  constexpr int kSkipped = 77;    // The SKIP_RETURN_CODE of discover_suites.cmake.
  std::signal(SIGPIPE, SIG_IGN);  // libmariadb's TLS writes raise it on a cut connection.
  testing::InitGoogleTest(&argc, argv);
  if (RUN_ALL_TESTS() != 0) return 1;
  return testing::UnitTest::GetInstance()->skipped_test_count() > 0 ? kSkipped : 0;
}
