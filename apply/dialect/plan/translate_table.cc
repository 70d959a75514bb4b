#include <fmt/core.h>

#include <algorithm>

#include "apply/dialect/plan/translator.h"
#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "base/checksum.h"
#include "base/text.h"
#include "protocol/rows/charset.h"

namespace binrelay {
namespace {

constexpr std::uint64_t kLongestInnoDbKey = 3072;

void AddOnce(std::vector<std::string>& list, std::string text) {
  if (std::ranges::count(list, text) == 0) list.push_back(std::move(text));
}

// MySQL has one namespace of checks for each database, and renames those called after their table
// with it. MariaDB has one for each table, and renames none.
std::string CheckNameOn(schema::ServerVersion target, const std::string& name,
                        const std::string& table) {
  constexpr std::size_t kLongestName = 64;
  const std::string stem = table + "_chk_";
  if (target.is_mariadb()) return name.starts_with(stem) ? name.substr(table.size() + 1) : name;
  if (stem.size() + name.size() <= kLongestName) return stem + name;
  return fmt::format("chk_{:016x}", Xxh3(stem + name));
}

// MySQL checks no column whose value it sets by itself.
bool IsSetByServer(const schema::Table& table, const std::string& name) {
  const schema::Column* const column = schema::FindNamed(table.columns, name);
  return (column != nullptr && column->auto_increment) ||
         std::ranges::any_of(table.foreign_keys, [&name](const schema::ForeignKey& key) {
           const bool writes = key.on_delete == "SET NULL" || key.on_update == "SET NULL" ||
                               key.on_update == "CASCADE";
           return writes && std::ranges::count(key.columns, name) > 0;
         });
}

template <class Predicate>
bool HasPartWhose(const schema::Index& index, const schema::Table& table, Predicate matches) {
  return std::ranges::any_of(index.parts, [&](const schema::KeyPart& part) {
    const schema::Column* const column = schema::FindNamed(table.columns, part.column);
    return column != nullptr && matches(part, *column);
  });
}

// MySQL 5.7 and MariaDB can index the first bytes of a geometry, like those of a BLOB.
bool IsPrefixOfGeometry(const schema::KeyPart& part, const schema::Column& column) {
  return part.prefix > 0 && column.type.family() == schema::DataType::Family::kSpatial;
}

bool IsOnGeneratedColumn(const schema::KeyPart& /*part*/, const schema::Column& column) {
  return column.is_generated();
}

// TiDB counts it in bytes of UTF-8, of which a character has up to three.
void WidenLatin1Prefix(schema::KeyPart& part, const schema::Table& table) {
  const schema::Column* const column = schema::FindNamed(table.columns, part.column);
  if (column == nullptr || schema::CharsetOf(column->collation) != "latin1") return;
  part.prefix = 3 * part.prefix < column->type.length.value_or(UINT32_MAX) ? 3 * part.prefix : 0;
}

// TiDB indexes operators, casts, and only a few functions.
bool TiDbCanIndex(const schema::Expression& expression) {
  const auto is_refused_call = [](const schema::Term& name, const schema::Term& next) {
    return name.kind == schema::Term::Kind::kWord && next.Is("(") &&
           !StartsWithIgnoreCase(name.text, "JSON_") &&
           !name.Is(
               "LOWER UPPER MD5 REVERSE CAST CHAR BINARY DECIMAL AND OR NOT IN THEN ELSE WHEN");
  };
  return std::ranges::adjacent_find(expression.terms, is_refused_call) == expression.terms.end();
}

// Keeps the elements for which `translate`, which may change them, returns true.
template <class Element, class Translate>
void TranslateEach(std::vector<Element>& elements, Translate translate) {
  std::vector<Element> kept;
  for (Element& element : elements) {
    if (translate(element)) kept.push_back(std::move(element));
  }
  elements = std::move(kept);
}

}  // namespace

void Translator::Note(std::string note) { AddOnce(notes_, std::move(note)); }
void Translator::Refuse(std::string why) { AddOnce(refusals_, std::move(why)); }

schema::Table Translator::Translate(schema::Table table) {
  TranslateOptions(table);
  table.collation = TranslateCollation(table.collation);
  for (schema::Column& column : table.columns) {
    TranslateColumn(column);
    if (target_.is_mariadb() || column.check.empty()) continue;
    table.checks.push_back({column.name, std::exchange(column.check, {})});
  }
  TranslateEach(table.indexes, [&](schema::Index& index) { return TranslateIndex(index, table); });
  KeyAutoIncrementColumn(table);
  TranslateEach(table.foreign_keys,
                [&](schema::ForeignKey& key) { return TranslateForeignKey(key, table); });
  TranslateEach(table.checks, [&](schema::Check& check) { return TranslateCheck(check, table); });
  TranslatePartitions(table.partitioning);
  return table;
}

void Translator::TranslateOptions(schema::Table& table) {
  constexpr std::string_view kOfAllInnoDbs =
      "COMMENT ROW_FORMAT KEY_BLOCK_SIZE STATS_PERSISTENT STATS_AUTO_RECALC STATS_SAMPLE_PAGES "
      "AVG_ROW_LENGTH MAX_ROWS MIN_ROWS";
  const bool is_unlike = target_.is_tidb || source_.flavor != target_.version.flavor ||
                         (source_.number != 0 && !source_.IsSameSeries(target_.version));
  if (table.engine == "mrg_myisam" && is_unlike) {
    Refuse(
        "a MERGE table would show no rows, since its underlying tables become InnoDB on the "
        "target. Use a view with UNION ALL instead");
  }
  const bool changes_engine = schema::LacksRollback(table.engine);
  if (changes_engine)
    Note(fmt::format("ENGINE = {} becomes InnoDB, which can roll back", table.engine));
  if (changes_engine || target_.is_tidb) table.engine = "innodb";
  if (!target_.is_tidb) table.hints.clear();
  const bool is_own_flavor = source_.flavor == target_.version.flavor && !changes_engine;
  std::erase_if(table.options, [&](const auto& option) {
    const auto& [name, value] = option;
    const bool is_old =
        target_.is_mariadb() || target_.version.IsMySql(80023) ||
        !schema::IsAmong(
            name, "AUTOEXTEND_SIZE ENGINE_ATTRIBUTE SECONDARY_ENGINE SECONDARY_ENGINE_ATTRIBUTE");
    const bool is_kept = target_.is_tidb || changes_engine ? name == "COMMENT"
                         : is_own_flavor                   ? is_old
                                                           : schema::IsAmong(name, kOfAllInnoDbs) &&
                                               !schema::IsAmong(value, "FIXED PAGE");
    if (!is_kept) Note(fmt::format("{} = {} is left out", name, value));
    return !is_kept;
  });
}

// Returns false for one that the target does without.
bool Translator::TranslateIndex(schema::Index& index, const schema::Table& table) {
  using enum schema::Index::Kind;
  if (index.kind == kSpatial && !target_.has_spatial_types)
    Refuse(fmt::format("{} has no spatial indexes, so it cannot build the index {}",
                       target_.product, index.name));
  bool can_be_built =
      index.kind == kFullText
          ? target_.has_full_text && (table.partitioning.empty() || target_.is_mariadb())
          : !index.is_functional() || target_.has_functional_keys;
  for (schema::KeyPart& part : index.parts) {
    can_be_built = can_be_built && part.expression.FindCall(target_.missing_functions).empty();
    can_be_built = can_be_built && (!target_.is_tidb || TiDbCanIndex(part.expression));
    part.expression = Translate(std::move(part.expression));
    part.is_descending = part.is_descending && target_.has_descending_keys;
    if (target_.is_tidb && index.is_unique()) WidenLatin1Prefix(part, table);
  }
  if (!can_be_built) {
    Note(fmt::format("the {} index {} is left out, since {} cannot build it",
                     index.kind == kFullText ? "FULLTEXT" : "functional", index.name,
                     target_.product));
    return false;
  }
  if (index.kind != kSpatial && target_.version.IsMySql(80000) &&
      HasPartWhose(index, table, IsPrefixOfGeometry)) {
    Note(fmt::format(
        "the index {} is left out, since {} allows only a spatial index on a geometry column",
        index.name, target_.product));
    return false;
  }
  if (index.kind == kPrimary && target_.is_mariadb() &&
      HasPartWhose(index, table, IsOnGeneratedColumn)) {
    index.kind = kUnique;
    index.name = "binrelay_primary";
    Note(
        "the primary key becomes the unique key binrelay_primary, since it has a generated column");
  }
  if (index.is_hashed && !target_.version.IsMariaDb(100400)) UnhashIndex(index, table);
  if (!target_.has_invisible_keys && std::exchange(index.is_invisible, false)) {
    Note("the invisible index " + index.name + " becomes visible");
  }
  if (source_.flavor != target_.version.flavor && !index.parser.empty()) {
    Note(fmt::format("the index {} is built without its parser {}", index.name,
                     std::exchange(index.parser, "")));
  }
  index.is_implicit = false;
  if (!target_.is_tidb) index.hints.clear();
  return true;
}

// A prefix cannot be unique where the whole values are.
void Translator::UnhashIndex(schema::Index& index, const schema::Table& table) {
  constexpr std::uint32_t kRoomForOthers = 256;
  index.is_hashed = false;
  const auto length_of =
      [&table](const schema::KeyPart& part) -> std::pair<std::uint64_t, unsigned> {
    const schema::Column* const column = schema::FindNamed(table.columns, part.column);
    if (column == nullptr || (!column->type.is_large() &&
                              !schema::IsAmong(column->type.name, "char varchar binary varbinary")))
      return {0, 1};
    return {part.prefix > 0 ? part.prefix : column->type.length.value_or(UINT32_MAX),
            MaxBytesPerCharacter(schema::CanonicalCollation(schema::CharsetOf(column->collation)))};
  };
  std::uint64_t bytes = 0;
  for (const schema::KeyPart& part : index.parts)
    bytes += length_of(part).first * length_of(part).second;
  if (bytes <= kLongestInnoDbKey) return;
  for (schema::KeyPart& part : index.parts) {
    const auto [length, width] = length_of(part);
    const auto most =
        std::min<std::uint64_t>((kLongestInnoDbKey - kRoomForOthers) / index.parts.size(), 255) /
        width;
    if (length > most) part.prefix = static_cast<std::uint32_t>(most);
  }
  index.kind = schema::Index::Kind::kPlain;
  Note(fmt::format("the key {} is not unique, since its values are too long for {}", index.name,
                   target_.product));
}

// MyISAM can count within a group, with a column that leads no key. InnoDB wants one that it leads.
void Translator::KeyAutoIncrementColumn(schema::Table& table) {
  const auto column = std::ranges::find_if(table.columns, &schema::Column::auto_increment);
  if (column == table.columns.end() || table.engine != "innodb") return;
  const auto leads = [&](const schema::Index& index) {
    return index.parts.front().column == column->name;
  };
  if (std::ranges::any_of(table.indexes, leads)) return;
  table.indexes.push_back({.name = "binrelay_auto_increment", .parts = {{column->name}}});
  Note("the AUTO_INCREMENT column " + column->name +
       " gets an index of its own, and one counter for the whole table");
}

// Returns false for one that the target does without. The binlog lacks the rows that a cascade
// changes.
bool Translator::TranslateForeignKey(schema::ForeignKey& key, const schema::Table& table) {
  if (key.parent == table.name && key.columns == key.parent_columns) {
    Note("the foreign key " + key.name + " is left out, since its columns refer to themselves");
    return false;
  }
  for (std::string* action : {&key.on_delete, &key.on_update}) {
    if (*action == "SET DEFAULT" && (source_.is_mariadb() || !target_.version.IsMySql(80000)))
      action->clear();
  }
  if (target_.enforces_foreign_keys) return true;
  if (key.cascades()) {
    Refuse(
        "this TiDB would not carry out a foreign key's CASCADE or SET NULL, and the binlog does "
        "not contain the rows that a cascade changes. Use TiDB v6.6 or later, with "
        "tidb_enable_foreign_key = ON");
  } else {
    Note("this TiDB accepts foreign keys without enforcing them");
  }
  return true;
}

void Translator::TranslatePartitions(schema::Partitioning& partitioning) {
  for (schema::Partition& partition : partitioning.partitions) {
    partition.bounds = Translate(std::move(partition.bounds));
    if (target_.is_tidb) partition.subpartitions.clear();
    const auto is_default = [](const schema::Term& term) { return term.Is("DEFAULT"); };
    if (!target_.is_mariadb() && !target_.is_tidb &&
        std::ranges::any_of(partition.bounds.terms, is_default)) {
      Refuse(fmt::format(
          "{} does not support DEFAULT partitions, so it cannot create the partition {}",
          target_.product, partition.name));
    }
  }
  if (!target_.is_tidb) return;
  if (!std::exchange(partitioning.subscheme, {}).method.empty())
    Note("the table's subpartitions are left out, since TiDB has none");
  constexpr std::string_view kLinear = "LINEAR ";
  if (partitioning.scheme.method.starts_with(kLinear)) {
    partitioning.scheme.method.erase(0, kLinear.size());
    Note("the table's partitions are not LINEAR, since TiDB has no LINEAR partitioning");
  }
}

// Returns false for one that the target does without. The source has checked every row.
bool Translator::TranslateCheck(schema::Check& check, const schema::Table& table) {
  const schema::Expression& condition = check.condition;
  bool can_be_kept = target_.has_checks && condition.FindCall(target_.missing_functions).empty() &&
                     (check.is_enforced || !target_.is_mariadb());
  if (source_.is_mariadb() && !target_.is_mariadb()) {
    can_be_kept = can_be_kept && condition.VolatileCall().empty() &&
                  condition.ClockCall().empty() &&
                  std::ranges::none_of(condition.Columns(), [&table](const std::string& column) {
                    return IsSetByServer(table, column);
                  });
  }
  if (!can_be_kept) {
    Note(fmt::format("CHECK ({}) is left out, since {} cannot enforce it", condition.Sql(),
                     target_.product));
    return false;
  }
  if (source_.flavor != target_.version.flavor && !check.is_adopted) {
    check.name = CheckNameOn(target_.version, check.name, table.name.table);
  }
  check.condition = Translate(std::move(check.condition));
  return true;
}

}  // namespace binrelay
