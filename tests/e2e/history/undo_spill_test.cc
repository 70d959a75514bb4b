#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "apply/history/undo/spill_stack.h"
#include "base/text.h"

namespace binrelay::test {
namespace {

// The bytes of the stack's file, which only this process can still reach.
std::string SpilledBytes() {
  std::ostringstream bytes;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code ignored;
    const std::string name = std::filesystem::read_symlink(entry, ignored);
    if (Contains(name, "binrelay-undo-") && name.ends_with("(deleted)")) {
      bytes << std::ifstream(entry.path()).rdbuf();
    }
  }
  return bytes.str();
}

std::string RecordNumber(std::size_t i) { return "secret" + std::string(i, 'x'); }

TEST(UndoSpill, GivesRecordsBackNewestFirstAndEncryptsThemWithAKey) {
  constexpr std::size_t kRecords = 300;
  for (const Cipher& cipher : {Cipher(), Cipher({{KeyId{1}, std::string(kKeyBytes, 'k')}})}) {
    SpillStack stack(cipher, /*block_bytes=*/100);
    for (std::size_t i = 0; i < kRecords; ++i) ASSERT_TRUE(stack.Push(RecordNumber(i)).ok());
    const std::string spilled = SpilledBytes();
    EXPECT_GT(spilled.size(), 40'000U);
    EXPECT_EQ(Contains(spilled, "secret"), !cipher.encrypts());

    for (std::size_t i = kRecords; i-- > 0;) {
      const Result<std::optional<std::string>> record = stack.Pop();
      ASSERT_TRUE(record.ok()) << record.status().ToString();
      ASSERT_EQ(*record, RecordNumber(i));
    }
    EXPECT_EQ(*stack.Pop(), std::nullopt);
  }
}

}  // namespace
}  // namespace binrelay::test
