#include "apply/dialect/plan/guards.h"

#include <fmt/core.h>

#include <algorithm>
#include <initializer_list>

#include "apply/dialect/plan/translator.h"
#include "apply/schema/collations.h"
#include "apply/schema/names.h"
#include "apply/schema/sql_text.h"
#include "apply/schema/syntax.h"
#include "base/text.h"

namespace binrelay {
namespace {

// A condition for the values that TiDB may convert otherwise than MySQL, with {0} for the column.
// Only the conversions that are listed have been seen to agree.
std::string_view RowsThatTiDbMayMisconvert(const schema::DataType& from,
                                           const schema::DataType& to) {
  using enum schema::DataType::Family;
  const auto is = [&to](std::initializer_list<schema::DataType::Family> families) {
    return std::ranges::count(families, to.family()) > 0;
  };
  constexpr std::string_view kAll = "{0} IS NOT NULL";
  switch (from.family()) {
    case kInteger:
    case kDecimal:
      return is({kInteger, kDecimal, kFloating}) || (is({kText, kBytes}) && !from.is_zerofill)
                 ? ""
                 : kAll;
    case kFloating:
      return is({kFloating}) ? "" : is({kInteger}) ? "ABS({0} % 1) = 0.5" : kAll;
    case kBit:
      return is({kBit, kInteger}) ? "" : kAll;
    case kYear:
      return is({kInteger}) ? "" : kAll;
    case kTemporal:
      if (is({kText})) return "";
      return is({kTemporal}) && (from.name == "time") == (to.name == "time") ? "" : kAll;
    case kText:
      if (is({kInteger, kDecimal, kFloating})) return "{0} NOT REGEXP '^-?[0-9]+([.][0-9]+)?$'";
      if (is({kTemporal}) && to.name != "time")
        return "{0} NOT REGEXP '^[0-9]{{4}}-[0-9]{{2}}-[0-9]{{2}}( [0-9:]{{8}})?$'";
      return is({kText, kBytes, kMembers, kJson}) ? "" : kAll;
    case kBytes:
      return is({kText, kBytes}) ? "" : kAll;
    case kMembers:
      return is({kText}) || from.name == to.name ? "" : kAll;
    default:
      return is({from.family(), kText}) ? "" : kAll;
  }
}

class GuardFinder {
  using Family = schema::DataType::Family;

 public:
  GuardFinder(const PlanRequest& request, const schema::TableChange& change,
              const DdlTraits& target)
      : request_(request),
        syntax_(*request.statement.syntax),
        change_(change),
        before_(*change.before),
        target_(target),
        translator_(request.source, target) {}

  std::vector<RowGuard> Run() {
    if (syntax_.ignores_errors && !HasSameOrder()) {
      Add("TRUE", 2,
          "ALTER IGNORE keeps the first of each group of duplicate rows, and the target may store "
          "the rows in a different order than the source");
    }
    if (!change_.is_known()) {
      for (const schema::ColumnClause& clause : syntax_.columns) {
        if (clause.replaces.empty()) GuardNewColumn(clause.column);
      }
      return std::move(guards_);
    }
    for (std::size_t i = 0; i < change_.origins.size(); ++i) {
      const schema::Column& column = change_.after->columns[i];
      change_.origins[i] ? GuardChange(before_.columns[*change_.origins[i]], column)
                         : GuardNewColumn(column);
    }
    GuardPartitions();
    return std::move(guards_);
  }

 private:
  // The statement is refused if `least` rows meet the condition.
  void Add(std::string_view condition, int least, std::string_view why) {
    guards_.push_back(
        {fmt::format("SELECT 1 FROM {} WHERE {} LIMIT 1 OFFSET {}", QuoteName(before_.name),
                     condition, least - 1),
         {kUnfaithfulDdl,
          fmt::format("{}. The binlog does not contain the resulting rows of {}. Copy the table "
                      "again with binrelay apply recopy, or accept the difference by running the "
                      "same statement with binrelay apply replace",
                      why, before_.name.ToString())}});
  }

  bool is_other_product() const {
    return target_.is_tidb || request_.source.flavor != target_.version.flavor;
  }

  bool KeepsCollation(const std::string& name) {
    const schema::Column* const column = schema::FindNamed(before_.columns, name);
    return column != nullptr &&
           (column->type.family() != Family::kAddress || !is_other_product()) &&
           schema::CanonicalCollation(translator_.TranslateCollation(column->collation)) ==
               column->collation;
  }

  // Whether both servers go through the same rows in the same order.
  bool HasSameOrder() {
    const schema::Index* const key = before_.is_known ? before_.ClusteredKey() : nullptr;
    if (key == nullptr || before_.engine != "innodb" || request_.has_other_rows || target_.is_tidb)
      return false;
    const schema::Table on_target = translator_.Translate(before_);
    const schema::Index* const its_key = on_target.ClusteredKey();
    if (its_key == nullptr || its_key->name != key->name) return false;
    return std::ranges::all_of(key->parts,
                               [this](const schema::KeyPart& part) {
                                 return KeepsCollation(part.column) &&
                                        (!part.is_descending || target_.has_descending_keys);
                               }) &&
           (before_.partitioning.empty() || HasSamePartitions());
  }

  // Whether each row is in the same partition on both.
  bool HasSamePartitions() {
    const schema::PartitionScheme& scheme = before_.partitioning.scheme;
    if (target_.is_tidb && (Contains(scheme.method, "KEY") || Contains(scheme.method, "LINEAR")))
      return false;
    std::vector<std::string> columns = scheme.arguments.Columns();
    if (const schema::Index* key = before_.ClusteredKey();
        key != nullptr && scheme.arguments.empty()) {
      for (const schema::KeyPart& part : key->parts) columns.push_back(part.column);
    }
    return std::ranges::all_of(columns,
                               [this](const std::string& name) { return KeepsCollation(name); });
  }

  void GuardNewColumn(const schema::Column& column) {
    if (column.auto_increment && !HasSameOrder()) {
      Add("TRUE", request_.has_other_rows ? 1 : 2,
          fmt::format(
              "the new AUTO_INCREMENT column {} numbers the rows in the order in which they are "
              "stored, and no key guarantees the same order on the source and the target",
              column.name));
    }
    if (column.type.family() == Family::kSpatial && !column.nullable && is_other_product() &&
        column.initial.kind == schema::Default::Kind::kNone) {
      Add("TRUE", 1,
          "the source fills the new column " + column.name +
              " with a value that is not a valid geometry");
    }
    const std::string_view call = column.initial.value.VolatileCall();
    if (column.initial.kind == schema::Default::Kind::kExpression && !call.empty()) {
      Add("TRUE", 1,
          fmt::format(
              "the new column {} is filled by {}(), which gives different values on the target",
              column.name, ToUpper(call)));
    }
  }

  void GuardChange(const schema::Column& from, const schema::Column& to) {
    const std::string name = QuoteName(from.name);
    if (to.auto_increment && !from.auto_increment && !HasSameOrder()) {
      const bool keeps_zero =
          (request_.statement.event.sql_mode & sql_mode::kNoAutoValueOnZero) != 0;
      Add(name + " IS NULL" + (keeps_zero ? "" : " OR " + name + " = 0"), 1,
          fmt::format("making the column {} AUTO_INCREMENT numbers the rows that have no value yet "
                      "in the order in which they are stored, and no key guarantees the same order "
                      "on the source and the target",
                      to.name));
    }
    if (to.is_generated() || (from.type == to.type && from.collation == to.collation)) return;
    const std::string rows = RowsConvertedOtherwise(from, to);
    if (rows.empty()) return;
    Add(fmt::format(fmt::runtime(rows), name), 1,
        fmt::format("{} would convert the column {} from {} to {} differently than the source",
                    target_.product, from.name, from.type.name, to.type.name));
  }

  // A condition, with {0} for the column. Empty if both servers convert every value alike.
  std::string RowsConvertedOtherwise(const schema::Column& from, const schema::Column& to) {
    const Family was = from.type.family();
    const Family is = to.type.family();
    const bool is_like = !is_other_product() && request_.source.IsSameSeries(target_.version);
    if (is_like) return "";
    if (is_other_product() && was == Family::kText && to.type.name == "uuid") {
      return "CAST({0} AS BINARY) <> CAST(LOWER({0}) AS BINARY) OR {0} NOT LIKE "
             "'________-____-____-____-____________'";
    }
    if (was == Family::kTemporal && is == Family::kTemporal &&
        CutsFractionsOtherwise(from.type, to.type)) {
      if (to.type.name == "date") return "TIME({0}) >= '23:59:59.5'";
      return fmt::format("MICROSECOND({{0}}) % POWER(10, {}) <> 0", 6 - to.type.scale.value_or(0));
    }
    const bool differs = (was == Family::kJson && is != Family::kJson) ||
                         (is_other_product() && (is == Family::kAddress ||
                                                 (was == Family::kAddress && is != Family::kText)));
    if (differs) return "{0} IS NOT NULL";
    if (RecodesOtherwise(from, to)) {
      const auto is_wide = [](const schema::Column& column) {
        return schema::IsAmong(schema::CharsetOf(column.collation),
                               "ucs2 utf16 utf16le utf32 swe7");
      };
      return is_wide(from) || is_wide(to) ? "{0} IS NOT NULL" : "HEX({0}) NOT REGEXP '^([0-7].)*$'";
    }
    return target_.is_tidb ? std::string(RowsThatTiDbMayMisconvert(from.type, to.type)) : "";
  }

  bool CutsFractionsOtherwise(const schema::DataType& from, const schema::DataType& to) const {
    if (to.scale.value_or(0) >= from.scale.value_or(0)) return false;
    const std::uint64_t mode = request_.statement.event.sql_mode;
    const bool source_cuts = request_.source.is_mariadb()
                                 ? (mode & sql_mode::kTimeRoundFractional) == 0
                                 : (mode & sql_mode::kTimeTruncateFractional) != 0;
    return (source_cuts && !target_.can_cut_fractions) || (to.name == "date" && is_other_product());
  }

  // Where the target keeps text in another character set, it has other bytes, and loses other
  // characters.
  bool RecodesOtherwise(const schema::Column& from, const schema::Column& to) {
    const auto is_recoded = [this](const schema::Column& column) {
      const std::string_view charset = schema::CharsetOf(column.collation);
      if (target_.is_tidb && charset == "latin1") return true;
      return schema::CanonicalCollation(
                 schema::CharsetOf(translator_.TranslateCollation(column.collation))) != charset;
    };
    if (schema::CharsetOf(from.collation) == schema::CharsetOf(to.collation)) return false;
    const bool is_strict = (request_.statement.event.sql_mode & sql_mode::kStrict) != 0;
    // Characters that do not fit are then replaced, which TiDB does in its own way.
    const bool may_not_fit = !to.collation.empty() && schema::CharsetOf(to.collation) != "utf8mb4";
    if (target_.is_tidb && !is_strict && may_not_fit && !from.collation.empty()) return true;
    return (is_recoded(from) && to.type.family() == Family::kBytes) ||
           (is_recoded(to) &&
            (from.type.family() == Family::kBytes || (!is_strict && !from.collation.empty())));
  }

  void GuardPartitions() {
    using enum schema::PartitionClause::Verb;
    const std::optional<schema::PartitionClause>& clause = syntax_.partition_change;
    if (!clause ||
        (clause->verb != kDrop && clause->verb != kTruncate && clause->verb != kExchange))
      return;
    const auto is_subpartition = [this](const std::string& name) {
      return schema::FindNamed(before_.partitioning.partitions, name) == nullptr;
    };
    const bool is_lacking = target_.is_tidb && std::ranges::any_of(clause->names, is_subpartition);
    if (clause->names.empty() || (HasSamePartitions() && !is_lacking)) return;
    Add("TRUE", 1,
        target_.product +
            " distributes rows over partitions differently than the source, so the statement would "
            "affect different rows");
  }

  const PlanRequest& request_;
  const schema::Syntax& syntax_;
  const schema::TableChange& change_;
  const schema::Table& before_;
  const DdlTraits& target_;
  Translator translator_;
  std::vector<RowGuard> guards_;
};

}  // namespace

std::vector<RowGuard> GuardsFor(const PlanRequest& request, const schema::TableChange& change,
                                const DdlTraits& target) {
  if (request.statement.kind != StatementKind::kAlterTable || !change.before || !change.after)
    return {};
  return GuardFinder(request, change, target).Run();
}

}  // namespace binrelay
