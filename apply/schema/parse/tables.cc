#include "apply/schema/parse/grammar.h"

namespace binrelay::schema {
namespace {

void ReadDefinition(Reader& in, bool is_conditional) {
  if (SeesKeyOrConstraint(in)) return ReadKeyOrConstraint(in);
  if (in.Sees("PERIOD FOR")) return in.Fail();
  ReadColumn(in, {.column = {in.ColumnName()}, .is_conditional = is_conditional});
}

void ReadDefinitionList(Reader& in, bool is_conditional) {
  in.Expect("(");
  if (!in.ok()) return;
  do {
    in.Clause([&] { ReadDefinition(in, is_conditional); });
  } while (in.Accept(","));
  in.Expect(")");
}

class AlterReader {
 public:
  explicit AlterReader(Reader& in) : in_(in), syntax_(in.syntax()) {}

  std::vector<NamedObject> Run() {
    in_.Accept("NOWAIT");
    if (in_.Accept("WAIT")) in_.Next();
    do {
      in_.Clause([this] {
        if (!AcceptPartitionClause() && !AcceptDefinitionClause()) ReadOtherClause();
        AcceptRepartitioning();  // It needs no comma before it.
      });
    } while (in_.Accept(","));
    in_.Rest([] {});
    return std::move(others_);
  }

 private:
  bool AcceptDefinitionClause() {
    if (in_.Accept("ADD")) {
      ReadAdd();
    } else if (in_.SeesOneOf("CHANGE MODIFY")) {
      ReadChange();
    } else if (in_.Accept("DROP")) {
      ReadDrop();
    } else if (in_.Accept("ALTER")) {
      in_.SeesOneOf("INDEX KEY CHECK CONSTRAINT") ? ReadKeyTweak() : ReadColumnTweak();
    } else if (in_.Accept("RENAME")) {
      ReadRename();
    } else {
      return false;
    }
    return true;
  }

  void ReadAdd() {
    if (in_.Sees("SYSTEM VERSIONING")) return in_.Fail();
    in_.Accept("COLUMN");
    const bool is_conditional = in_.AcceptCondition();
    in_.Sees("(") ? ReadDefinitionList(in_, is_conditional) : ReadDefinition(in_, is_conditional);
  }

  void ReadChange() {
    const bool names_twice = in_.AcceptOneOf({"CHANGE", "MODIFY"}) == "CHANGE";
    in_.Accept("COLUMN");
    ColumnClause clause{.is_conditional = in_.AcceptCondition()};
    clause.replaces = in_.ColumnName();
    clause.column.name = names_twice ? in_.ColumnName() : clause.replaces;
    ReadColumn(in_, std::move(clause));
  }

  void ReadDrop() {
    using enum DropClause::What;
    if (in_.Accept("PRIMARY KEY")) return syntax_.drops.push_back({kIndex, "PRIMARY"});
    const std::string_view word =
        in_.AcceptOneOf({"INDEX", "KEY", "FOREIGN KEY", "CHECK", "CONSTRAINT", "COLUMN"});
    DropClause drop{word == "INDEX" || word == "KEY" ? kIndex
                    : word == "FOREIGN KEY"          ? kForeignKey
                    : word == "CHECK"                ? kCheck
                    : word == "CONSTRAINT"           ? kConstraint
                                                     : kColumn};
    drop.is_conditional = in_.AcceptCondition();
    drop.name = in_.ColumnName();
    in_.AcceptOneOf({"RESTRICT", "CASCADE"});
    syntax_.drops.push_back(std::move(drop));
  }

  void ReadColumnTweak() {
    in_.Accept("COLUMN");
    ColumnTweak tweak{.is_conditional = in_.AcceptCondition()};
    tweak.name = in_.ColumnName();
    if (in_.Accept("SET DEFAULT")) {
      tweak.initial = ReadDefault(in_);
    } else if (in_.Accept("DROP DEFAULT")) {
      tweak.initial = Default();
    } else {
      tweak.is_invisible = in_.Accept("SET INVISIBLE");
      if (!*tweak.is_invisible) in_.Expect("SET VISIBLE");
    }
    syntax_.column_tweaks.push_back(std::move(tweak));
  }

  void ReadKeyTweak() {
    in_.Next();
    KeyTweak tweak{.is_conditional = in_.AcceptCondition()};
    tweak.name = in_.Name();
    const std::string_view state = in_.AcceptOneOf(
        {"VISIBLE", "NOT IGNORED", "INVISIBLE", "IGNORED", "ENFORCED", "NOT ENFORCED"});
    if (state.empty()) in_.Fail();
    if (state.ends_with("ENFORCED")) {
      tweak.is_enforced = state == "ENFORCED";
    } else {
      tweak.is_invisible = state == "INVISIBLE" || state == "IGNORED";
    }
    syntax_.key_tweaks.push_back(std::move(tweak));
  }

  void ReadRename() {
    const std::string_view what = in_.AcceptOneOf({"COLUMN", "INDEX", "KEY"});
    if (what.empty()) {
      in_.AcceptOneOf({"TO", "AS", "="});
      syntax_.new_name = ReadOtherTable();
      return;
    }
    const bool is_conditional = in_.AcceptCondition();
    const std::string name = in_.Name();
    in_.Expect("TO");
    if (what == "COLUMN") {
      syntax_.column_tweaks.push_back({name, in_.Name(), {}, {}, is_conditional});
    } else {
      syntax_.key_tweaks.push_back({name, in_.Name(), {}, {}, is_conditional});
    }
  }

  TableName ReadOtherTable() {
    NamedObject table = in_.Table(in_.statement().event.database);
    if (in_.ok()) others_.push_back(table);
    return table.name;
  }

  // What only says how to go about the change is dropped.
  void ReadOtherClause() {
    if (in_.Accept("CONVERT TO")) {
      syntax_.convert_to.emplace();
      if (in_.statement().flavor == Flavor::kMySql)
        syntax_.default_charset = {};  // The later one counts.
      while (AcceptCharset(in_, *syntax_.convert_to)) {
      }
    } else if (in_.Accept("CONVERT")) {  // MariaDB turns a partition into a table, or the reverse.
      in_.SkipPast("TABLE");
      ReadOtherTable();
      in_.Fail();
    } else if (!in_.AcceptOneOf({"ALGORITHM", "LOCK"}).empty()) {
      in_.Accept("=");
      syntax_.asks_for_copy = syntax_.asks_for_copy || in_.Sees("COPY");
      in_.Next();
    } else if (in_.Accept("FORCE")) {
      syntax_.asks_for_rebuild = true;
    } else if (in_.Accept("ORDER BY")) {
      syntax_.asks_for_copy = true;
      do {
        in_.ColumnName();
        in_.AcceptOneOf({"ASC", "DESC"});
      } while (in_.Accept(",") && !in_.SeesOneOf("ADD DROP CHANGE ALTER RENAME"));
    } else if (in_.AcceptOneOf({"ENABLE KEYS", "DISABLE KEYS", "WITH VALIDATION",
                                "WITHOUT VALIDATION", "UPGRADE PARTITIONING"})
                   .empty()) {
      while (AcceptTableOption(in_)) {
      }
    }
  }

  void AcceptRepartitioning() {
    if (in_.Accept("PARTITION BY")) syntax_.partitioning = ReadPartitioning(in_);
    if (in_.Accept("REMOVE PARTITIONING")) syntax_.partitioning.emplace();
  }

  bool AcceptPartitionClause() {
    using enum PartitionClause::Verb;
    const std::string_view words = in_.AcceptOneOf(
        {"ADD PARTITION", "DROP PARTITION", "TRUNCATE PARTITION", "COALESCE PARTITION",
         "REORGANIZE PARTITION", "EXCHANGE PARTITION", "ANALYZE PARTITION", "CHECK PARTITION",
         "OPTIMIZE PARTITION", "REBUILD PARTITION", "REPAIR PARTITION"});
    if (words.empty()) return false;
    PartitionClause& clause = syntax_.partition_change.emplace();
    clause.verb = words.starts_with("ADD")          ? kAdd
                  : words.starts_with("DROP")       ? kDrop
                  : words.starts_with("TRUNCATE")   ? kTruncate
                  : words.starts_with("COALESCE")   ? kCoalesce
                  : words.starts_with("REORGANIZE") ? kReorganize
                  : words.starts_with("EXCHANGE")   ? kExchange
                                                    : kMaintain;
    clause.is_conditional = in_.AcceptCondition();
    in_.AcceptOneOf({"NO_WRITE_TO_BINLOG", "LOCAL"});
    ReadPartitionArguments(clause);
    return true;
  }

  void ReadPartitionArguments(PartitionClause& clause) {
    using enum PartitionClause::Verb;
    if (clause.verb == kCoalesce || (clause.verb == kAdd && in_.Accept("PARTITIONS"))) {
      clause.count = in_.Number();
    } else if (clause.verb != kAdd && !in_.Accept("ALL") && !in_.AtEnd()) {
      do {
        clause.names.push_back(in_.Name());
      } while (in_.Accept(","));
    }
    if (in_.Accept("INTO") || in_.Sees("(")) clause.definitions = ReadPartitionList(in_);
    if (clause.verb == kExchange) {
      in_.Expect("WITH TABLE");
      ReadOtherTable();
      clause.validates =
          in_.AcceptOneOf({"WITHOUT VALIDATION", "WITH VALIDATION"}) != "WITHOUT VALIDATION";
    }
    while (clause.verb == kMaintain && !in_.AtEnd()) in_.Next();
  }

  Reader& in_;
  Syntax& syntax_;
  std::vector<NamedObject> others_;
};

}  // namespace

void ReadCreateTable(Reader& in) {
  Syntax& syntax = in.syntax();
  if (const std::string_view like = in.AcceptOneOf({"LIKE", "( LIKE"}); !like.empty()) {
    return in.Rest([&] {
      syntax.references.push_back({in.Table(in.statement().event.database)});
      syntax.like = syntax.references.back().table.name;
      if (like != "LIKE") in.Expect(")");
    });
  }
  in.Rest([&] {
    ReadDefinitionList(in, false);
    const std::size_t last_bracket = in.mark() - 1;
    while (AcceptTableOption(in)) in.Accept(",");
    if (in.ok()) syntax.hints = in.HintsSince(last_bracket);
    if (in.Accept("PARTITION BY")) syntax.partitioning = ReadPartitioning(in);
    AcceptTableOption(in);  // START TRANSACTION comes after the partitions.
  });
}

std::vector<NamedObject> ReadAlterTable(Reader& in) { return AlterReader(in).Run(); }

}  // namespace binrelay::schema
