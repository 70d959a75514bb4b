// Random schemas, rows and DDL on real pairs of servers. After each statement the target must have
// the source's tables and rows, or the applier must have stopped and said what it cannot do.

#include <fmt/core.h>

#include <cstdlib>

#include "apply/schema/names.h"
#include "tests/e2e/apply/pairs.h"
#include "tests/e2e/schema/logged_schema.h"
#include "tests/support/ddl/ddl_generator.h"
#include "tests/support/ddl/random_rows.h"
#include "tests/unit/checks.h"

namespace binrelay::harness {
namespace {

struct SeriesPair {
  Series from;
  Series to;
};

class DifferentialTest : public PairTest {
 protected:
  // Faults are reported at the end, so that a long run shows every kind.
  void Check(SeriesPair pair, std::uint64_t seeds) {
    if (TargetIsTidb() && pair.to != Series::kMySql84) GTEST_SKIP() << "it names its target";
    REQUIRE_SERIES(pair.from);
    REQUIRE_SERIES(pair.to);
    test::ForEachSeed(seeds, [&](std::uint64_t seed) {
      Use(pair.from, pair.to);
      RunSeed(seed);
    });
    fmt::print("{} statements, {} changes of rows, {} refusals\n", statements_, rows_, refusals_);
    for (const std::string& fault : faults_) ADD_FAILURE() << fault;
    EXPECT_GT(rows_, statements_ / 4);
    EXPECT_LT(refusals_ * 10, statements_);
  }

 private:
  void RunSeed(std::uint64_t seed) {
    constexpr int kStatements = 60;
    constexpr unsigned kLostConnection = 2013;
    test::LoggedSchema model(source());
    test::DdlGenerator generator(
        seed,
        {.server = model.rules().version, .databases = {"brt", "brt_b"}, .computes_values = false});
    test::Random random(seed);
    Client ddl(source().root());
    Client writer(source().root());
    RunAll(ddl, {"SET NAMES utf8mb4", "USE brt"});
    writer.Execute("SET NAMES utf8mb4, sql_mode = 'NO_AUTO_VALUE_ON_ZERO'");
    for (int i = 0; i < kStatements; ++i) {
      const std::string sql = generator.Next(model.catalogue());
      const unsigned error = Send(ddl, sql);
      if (error == kLostConnection) return RestartSource();
      if (error != 0) continue;
      ++statements_;
      model.CatchUp();
      ChangeRows(writer, random, model.catalogue());
      const std::optional<std::string> fault = Compare(model.catalogue());
      if (!fault) continue;
      if (!fault->empty())
        faults_.push_back(fmt::format("BINRELAY_SEED={}: {}\n  {}", seed, Printable(sql), *fault));
      return;
    }
  }

  // Returns the number of the error.
  static unsigned Send(Client& client, const std::string& sql) {
    const unsigned error = ErrorOf([&] { client.Execute(sql); }).number();
    if (error == 0 && std::getenv("BINRELAY_SEED") != nullptr) fmt::print("{};\n", Printable(sql));
    return error;
  }

  // Some DDL on foreign keys crashes MySQL 5.7.
  void RestartSource() {
    source().Kill();
    source().Start();
  }

  void ChangeRows(Client& writer, test::Random& random, const schema::Catalogue& catalogue) {
    for (const auto& [name, table] : catalogue.tables()) {
      while (table->has_definition() && random.OneIn(2))
        rows_ += Send(writer, test::RandomRowChange(random, *table)) == 0 ? 1U : 0U;
    }
  }

  // Nothing if the two are equal, and an empty fault after a refusal.
  std::optional<std::string> Compare(const schema::Catalogue& catalogue) {
    const RelayStatus::Applier applier = migration().WaitUntilSettled();
    if (schema::IsAmong(applier.error_code,
                        "unsupported_definition unfaithful_ddl names_collide")) {
      ++refusals_;
      fmt::print("refused: {}\n", applier.error);
      return "";
    }
    if (applier.state == "stopped") return applier.error;
    for (const auto& [database, collation] : catalogue.databases()) {
      const auto same = SameTables(source().root(), target().root(), database);
      if (!same) return same.message();
    }
    return std::nullopt;
  }

  std::uint64_t statements_ = 0, rows_ = 0, refusals_ = 0;
  std::vector<std::string> faults_;
};

TEST_F(DifferentialTest, BetweenLikeServers) { Check({Series::kMySql84, Series::kMySql84}, 4); }
TEST_F(DifferentialTest, From57To84) { Check({Series::kMySql57, Series::kMySql84}, 4); }
TEST_F(DifferentialTest, From84To57) { Check({Series::kMySql84, Series::kMySql57}, 4); }
TEST_F(DifferentialTest, From80To96) { Check({Series::kMySql80, Series::kMySql96}, 4); }
TEST_F(DifferentialTest, FromMariaDbTo84) { Check({Series::kMariaDb, Series::kMySql84}, 4); }
TEST_F(DifferentialTest, From84ToMariaDb) { Check({Series::kMySql84, Series::kMariaDb}, 4); }

}  // namespace
}  // namespace binrelay::harness
