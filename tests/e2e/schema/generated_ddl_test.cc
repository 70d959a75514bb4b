// Generated DDL runs on a real server, and the model that follows the binlog must equal it.

#include <fmt/core.h>

#include <cstdint>
#include <cstdlib>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "apply/schema/collations.h"
#include "apply/schema/print.h"
#include "apply/schema/reasons.h"
#include "base/text.h"
#include "tests/e2e/schema/followed_server.h"
#include "tests/e2e/schema/rare_cases.h"
#include "tests/harness/fixture.h"
#include "tests/support/ddl/ddl_generator.h"
#include "tests/unit/checks.h"

namespace binrelay::test {
namespace {

using harness::Series;

// Outside MySQL 8, an ALTER that fails at its last step can lose foreign keys, and a CREATE OR
// REPLACE DATABASE that meets one has dropped some tables.
bool MayChangeUnlogged(const harness::SqlError& error) {
  constexpr unsigned kErrorOnRename = 1025, kRowIsReferenced = 1451;
  return error.number() == kErrorOnRename || error.number() == kRowIsReferenced;
}

class GeneratedRun {
 public:
  explicit GeneratedRun(FollowedServer& server)
      : server_(server),
        repertoire_{.server = server.rules().version,
                    .folds_names = server.rules().lower_case_table_names == 1} {
    // The other servers can crash after a table with foreign keys leaves a database so named.
    if (repertoire_.server.IsMySql(80000)) repertoire_.databases.back() = "Ddl-é";
  }

  // Faults are reported at the end, so that a long run shows every kind.
  void Check(std::uint64_t seeds) {
    ForEachSeed(seeds, [this](std::uint64_t seed) { RunSeed(seed); });
    fmt::print("{} of {} statements were accepted, with {} copies and {} rows\n", accepted_,
               written_, copies_, rows_);
    for (const std::string& fault : faults_) ADD_FAILURE() << fault;
    EXPECT_GT(accepted_ * 3, written_);
    EXPECT_LE(undecided_, 1 + accepted_ / 50);
    EXPECT_GT(copies_, 0U);
    EXPECT_GT(rows_, 0U);
  }

 private:
  void RunSeed(std::uint64_t seed) {
    constexpr int kStatements = 80;
    server_.Reset();
    DdlGenerator generator(seed, repertoire_);
    std::string session;
    for (int i = 0; i < kStatements; ++i, ++written_) {
      const std::string sql = generator.Next(server_.catalogue());
      const harness::SqlError error = server_.Run(sql);
      if (std::getenv("BINRELAY_SEED") != nullptr) {
        fmt::print("{}; -- error {}\n", Printable(sql), error.number());
      }
      if (MayChangeUnlogged(error)) return;
      if (error.number() != 0 && server_.change().tables.empty()) continue;
      ++accepted_;
      if (StartsWithIgnoreCase(sql, "SET")) session += sql + "; ";
      if (server_.change().doubt.Is(schema::kDdlOutcomeUnknown)) {
        ++undecided_;
        return;
      }
      const std::string fault = Compare();
      if (fault.empty()) continue;
      faults_.push_back(fmt::format("BINRELAY_SEED={}, statement {}: {}\n{}\n{}{}", seed, i,
                                    Printable(session), Printable(sql), Context(), fault));
      return;
    }
  }

  std::string Compare() {
    std::string fault = server_.CompareWithInformationSchema(repertoire_.databases);
    const std::vector<schema::TableChange>& changes = server_.change().tables;
    if (!fault.empty() || changes.empty() || accepted_ % 3 != 0) return fault;
    const schema::TablePointer table = changes.back().after;
    if (!table || !table->has_definition()) return "";
    ++copies_;
    fault = server_.CompareWithShowCreate(*table) + server_.CompareWithPrintedCopy(*table);
    const std::optional<std::string> of_layout = server_.CompareWithTableMap(*table);
    rows_ += of_layout ? 1U : 0U;
    return fault + of_layout.value_or("");
  }

  std::string Context() const {
    const schema::SchemaChange& change = server_.change();
    std::string text = change.doubt.ok() ? "" : "  doubt: " + change.doubt.ToString() + "\n";
    if (change.tables.empty() || !change.tables[0].before) return text;
    return text + "  before: " +
           schema::TableBodySql(*change.tables[0].before, repertoire_.server.flavor) + "\n";
  }

  FollowedServer& server_;
  DdlRepertoire repertoire_;
  std::uint64_t written_ = 0, accepted_ = 0, undecided_ = 0, copies_ = 0, rows_ = 0;
  std::vector<std::string> faults_;
};

void ExpectSameCollations(FollowedServer& server) {
  const schema::ServerVersion version = server.rules().version;
  const auto rows = server.observer().Query(
      version.IsMariaDb(101000)
          ? "SELECT ID, FULL_COLLATION_NAME AS COLLATION_NAME, IS_DEFAULT "
            "FROM information_schema.COLLATION_CHARACTER_SET_APPLICABILITY"
          : "SELECT ID, COLLATION_NAME, IS_DEFAULT FROM information_schema.COLLATIONS");
  EXPECT_GT(rows.size(), 200U);
  for (const harness::Client::Row& row : rows) {
    const std::string name = schema::CanonicalCollation(row.at("COLLATION_NAME"));
    const auto id = static_cast<std::uint16_t>(std::stoul(row.at("ID")));
    EXPECT_EQ(schema::CollationWithId(id, version), name) << id;
    // MySQL 8 logs its default for utf8mb4 with each statement.
    if (row.at("IS_DEFAULT") == "Yes" && name != "utf8mb4_0900_ai_ci") {
      EXPECT_EQ(schema::DefaultCollationOf(schema::CharsetOf(name), version), name);
    }
  }
}

// Some of these statements make MySQL use memory that it has freed, and now and then it crashes
// later on. That says nothing about the model, so the check begins again on a new server.
void CheckUnlessServerCrashes(Series series, bool folds_names,
                              const std::function<void(FollowedServer&)>& check) {
  constexpr int kTries = 3;
  for (int tries = 1;; ++tries) {
    FollowedServer server(series, folds_names);
    try {
      return check(server);
    } catch (const std::exception& error) {
      if (tries == kTries || !server.HasCrashed()) throw;
      fmt::print("the server crashed, so the check begins again: {}\n", error.what());
    }
  }
}

class SchemaModelTest : public harness::SeriesTest {};

TEST_P(SchemaModelTest, EqualsTheServerAfterEveryStatement) {
  CheckUnlessServerCrashes(GetParam(), false, [](FollowedServer& server) {
    GeneratedRun(server).Check(8);
    ExpectRareCasesFollowed(server);
    ExpectSameCollations(server);
  });
}

INSTANTIATE_FOR_ALL_SERIES(SchemaModelTest);

// Only these can fold names on a data folder that was made without that.
class FoldedSchemaModelTest : public harness::SeriesTest {};

TEST_P(FoldedSchemaModelTest, EqualsTheServerAfterEveryStatement) {
  CheckUnlessServerCrashes(GetParam(), true,
                           [](FollowedServer& server) { GeneratedRun(server).Check(5); });
}

INSTANTIATE_TEST_SUITE_P(, FoldedSchemaModelTest,
                         testing::Values(Series::kMySql57, Series::kMariaDb),
                         testing::PrintToStringParamName());

}  // namespace
}  // namespace binrelay::test
