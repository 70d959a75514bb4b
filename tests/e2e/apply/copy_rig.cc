#include "tests/e2e/apply/copy_rig.h"

#include <fmt/core.h>

#include <array>
#include <chrono>
#include <stdexcept>

#include "tests/harness/os/wait.h"
#include "tests/support/random.h"

namespace binrelay::harness {
namespace {

// {0} and {1} are ids of users, and {2} and {3} of orders. Many break a constraint, and fail.
constexpr auto kShopWrites = std::to_array<const char*>({
    "INSERT INTO users (id, name) VALUES ({0}, 'new')",
    "UPDATE users SET name = 'u{2}' WHERE id = {0}",
    "UPDATE users SET id = {1} WHERE id = {0}",
    "DELETE FROM users WHERE id = {0}",
    "INSERT INTO orders (id, user, code) VALUES ({2}, {0}, {3})",
    "UPDATE orders SET user = {0} WHERE id = {2}",
    "UPDATE orders SET id = {3} WHERE id = {2}",
    "UPDATE orders SET code = {3} WHERE id = {2}",
    "UPDATE orders SET code = NULL WHERE id = {2}",
    "DELETE FROM orders WHERE id = {2}",
    "INSERT INTO items (ord, n, count) VALUES ({2}, {0}, 1)",
    "UPDATE items SET count = count + 1 WHERE ord = {2}",
    "UPDATE items SET ord = {3} WHERE ord = {2}",
    "DELETE FROM items WHERE ord = {2} LIMIT 1",
    "INSERT INTO notes (id, user) VALUES ({2}, {0})",
    "UPDATE notes SET user = {0} WHERE id = {1}",
    "INSERT INTO invoices (id, ord) VALUES ({0}, {2})",
    "DELETE FROM orders WHERE id = (SELECT @ord := ord FROM invoices WHERE id = {0})",
    "DELETE FROM invoices WHERE ord = @ord",
    "DELETE FROM orders WHERE id = @ord",
    "UPDATE words SET word = UPPER(word) WHERE word = 'é{0}'",
    "UPDATE words SET word = 'É{1}', kind = 1 + {2} % 2 WHERE word = 'é{0}'",
    "REPLACE INTO words (word, kind, n) VALUES ('e{0}', 'b', {2})",
    "INSERT INTO log (n) VALUES ({0})",
    "DELETE FROM log WHERE n = {0} LIMIT 1",
    "REPLACE INTO old (id, n) VALUES ({0}, {2})",
});

}  // namespace

void CreateShop(Client& source, int users) {
  const std::string numbers = "(" + SelectNumbers(4) + ") numbers";
  const auto below = [&](int limit) {
    return fmt::format(" FROM {} WHERE n < {}", numbers, limit);
  };
  const std::string cascades = " ON DELETE CASCADE ON UPDATE CASCADE";
  RunAll(
      source,
      {"CREATE TABLE users (id INT PRIMARY KEY, name VARCHAR(20))",
       ("CREATE TABLE orders (id INT PRIMARY KEY, user INT, code INT UNIQUE, FOREIGN KEY (user) "
        "REFERENCES users (id)") +
           cascades + ")",
       ("CREATE TABLE items (ord INT, n INT, count INT, PRIMARY KEY (ord, n), FOREIGN KEY (ord) "
        "REFERENCES orders (id)") +
           cascades + ")",
       ("CREATE TABLE notes (id INT PRIMARY KEY, user INT, FOREIGN KEY (user) REFERENCES users "
        "(id) ON DELETE SET NULL ON UPDATE CASCADE)"),
       ("CREATE TABLE invoices (id INT PRIMARY KEY, ord INT, FOREIGN KEY (ord) REFERENCES orders "
        "(id))"),
       ("CREATE TABLE words (word VARCHAR(9), kind ENUM('b', 'a'), n INT, PRIMARY KEY (kind, "
        "word)) CHARSET latin1"),
       "CREATE TABLE log (n INT)", "CREATE TABLE old (id INT PRIMARY KEY, n INT) ENGINE = MyISAM",
       "INSERT INTO users SELECT n, 'first'" + below(users),
       fmt::format("INSERT INTO orders SELECT n, n % {}, n", users) + below(2 * users),
       "INSERT INTO items SELECT n DIV 2, n % 2, 0" + below(4 * users),
       "INSERT INTO notes SELECT n, n" + below(users),
       "INSERT INTO invoices SELECT n, n * 3" + below(users / 2),
       "INSERT INTO words SELECT CONCAT('é', n), 1 + n % 2, 0" + below(users),
       "INSERT INTO log SELECT n DIV 2" + below(users),
       "INSERT INTO old SELECT n, 0" + below(users)});
}

ShopTraffic::ShopTraffic(const Endpoint& source, std::uint64_t seed, int users)
    : thread_([source, seed, users](const std::stop_token& stop) {
        test::Random random(seed);
        Client client(source);
        RunAll(client, {"USE brt", "SET NAMES utf8mb4"});
        const auto span = static_cast<std::uint64_t>(users) * 5 / 4;
        while (!stop.stop_requested()) {
          std::array<std::uint64_t, 4> ids{};
          for (std::size_t i = 0; i < ids.size(); ++i)
            ids[i] = random.Below(i < 2 ? span : 2 * span);
          const std::string sql =
              fmt::format(fmt::runtime(random.Pick(kShopWrites)), ids[0], ids[1], ids[2], ids[3]);
          ErrorOf([&] { client.Execute(sql); });
          std::this_thread::sleep_for(std::chrono::milliseconds(4));
        }
      }) {}

void CopyTest::SetUp() {
  REQUIRE_SERIES(DefaultSeries());
  SKIP_ON_SHARED_TIDB("its ledger would stay behind");
  Use(DefaultSeries(), DefaultSeries());
}

void CopyTest::CreateNumbers(const std::string& table, int rows) {
  OnSource({fmt::format("CREATE TABLE {} (id INT PRIMARY KEY, v INT)", table),
            fmt::format("INSERT INTO {} SELECT n, 0 FROM ({}) numbers WHERE n < {}", table,
                        SelectNumbers(rows > 10'000 ? 5 : 4), rows),
            "ANALYZE TABLE " + table});
}

Migration& CopyTest::Serve(const Arguments& flags, MigrationOptions options) {
  options.flags = Concat({"--workers", "2"}, flags);
  if (options.source_url.empty()) options.source_url = source().root().Url();
  own_flags_ = flags.size();
  return relay_.emplace(source(), target(), options);
}

void CopyTest::Restart(const Arguments& flags) {
  relay().Kill();
  Arguments& all = relay().options().flags;
  all.resize(all.size() - std::exchange(own_flags_, flags.size()));
  all = Concat(all, flags);
  relay().Start();
}

void CopyTest::WaitUntilPartlyCopied(const std::string& table, std::uint64_t rows) {
  relay().WaitForStatus("has copied some of " + table, [&](RelayStatus status) {
    if (status.applier.state == "stopped") throw std::runtime_error(status.applier.error);
    return status.applier.in_copy["brt." + table] > rows &&
           std::stoull(OnTarget("SELECT COUNT(*) FROM brt." + table)) > rows;
  });
}

void CopyTest::WaitUntilOnTarget(const std::string& select, const std::string& value) {
  WaitUntil(select + " gives " + value, [&] {
    std::string found;
    ErrorOf([&] { found = OnTarget(select); });
    return found == value;
  });
}

testing::AssertionResult CopyTest::EndsEqual() {
  const RelayStatus::Applier applier = relay().WaitUntilSettled();
  if (applier.state == "stopped") return testing::AssertionFailure() << applier.error;
  return SameTables(source().root(), target().root(), "brt");
}

}  // namespace binrelay::harness
