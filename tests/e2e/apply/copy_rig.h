#pragma once

// For tests of copies that are cut short, or that go on beside the stream.

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <thread>

#include "tests/e2e/apply/pairs.h"

namespace binrelay::harness {

// Creates and fills tables in brt: users, orders and items in a chain of cascades, notes and
// invoices with other foreign keys, words with a key of text, a keyless log, and a MyISAM table.
void CreateShop(Client& source, int users);

// Changes those tables at random until it is destroyed.
class ShopTraffic {
 public:
  ShopTraffic(const Endpoint& source, std::uint64_t seed, int users);

 private:
  std::jthread thread_;
};

class CopyTest : public PairTest {
 protected:
  void SetUp() override;
  void TearDown() override { relay_.reset(); }

  // A table with the ids 0 to rows - 1, at most 100,000.
  void CreateNumbers(const std::string& table, int rows);
  // Starts the relay, with the source's root account unless `options` name another.
  Migration& Serve(const Arguments& flags, MigrationOptions options = {});
  Migration& relay() { return relay_.value(); }
  // Kills it, and starts it with other flags in place of the last.
  void Restart(const Arguments& flags);
  Outcome Apply(const Arguments& arguments) { return relay().Run("apply", arguments); }

  // Until the target has more than `rows` rows of a table that is still in copy.
  void WaitUntilPartlyCopied(const std::string& table, std::uint64_t rows);
  void WaitUntilOnTarget(const std::string& select, const std::string& value);
  testing::AssertionResult EndsEqual();

 private:
  std::optional<Migration> relay_;
  std::size_t own_flags_ = 0;
};

}  // namespace binrelay::harness
