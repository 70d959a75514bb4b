#include "tests/support/ddl/ddl_generator.h"

#include <utility>

#include "tests/support/ddl/grammar.h"
#include "tests/support/ddl/vocabulary.h"

namespace binrelay::test {

struct DdlGenerator::State {
  DdlRepertoire repertoire;
  Dice dice;
  Vocabulary vocabulary{repertoire, dice};
  Expander expander{DdlGrammar(), FeaturesOf(repertoire), dice,
                    [this](std::string_view name) { return vocabulary.Word(name); }};

  // A few tables, so that statements meet what earlier ones did.
  std::string_view NextRule() {
    constexpr std::size_t kFewest = 2, kMost = 5;
    if (std::vector<std::string_view>& coming = vocabulary.coming_rules(); !coming.empty()) {
      const std::string_view rule = coming.back();
      coming.pop_back();
      return rule;
    }
    if (vocabulary.Databases(true).empty()) return "create_database";
    const std::size_t tables = vocabulary.Tables(schema::Table::Kind::kTable).size();
    return tables < kFewest ? "first_statement" : tables > kMost ? "drop_table" : "statement";
  }
};

DdlGenerator::DdlGenerator(std::uint64_t seed, DdlRepertoire repertoire)
    : state_(new State{std::move(repertoire), Dice(seed)}) {}

DdlGenerator::~DdlGenerator() = default;

std::string DdlGenerator::Next(const schema::Catalogue& catalogue) {
  while (true) {
    state_->vocabulary.StartStatement(catalogue);
    const std::optional<std::string> sql = state_->expander.Expand(state_->NextRule());
    if (sql) return *sql;
  }
}

}  // namespace binrelay::test
