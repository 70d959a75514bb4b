// Turning a row's change into a Write. table_writer_statements.cc makes statements of those.

#include "apply/sync/rows/table_writer.h"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>

#include "apply/dialect/values/json_literal.h"
#include "apply/dialect/values/literals.h"
#include "apply/schema/sql_text.h"
#include "base/text.h"
#include "protocol/rows/values.h"

namespace binrelay {
namespace {

using Form = Write::Form;
using State = Field::State;
using Generated = TargetColumn::Generated;

// A merged update sends the whole row. Past this size, sending only what changed is cheaper.
constexpr std::size_t kLargestCoalescedUpdate = 2048;

const BoundColumn* KeyColumn(const UniqueKey::Part& part, const TargetTable& table,
                             const std::vector<BoundColumn>& columns) {
  if (!part.column) return nullptr;
  const TargetColumn& wanted = table.columns[*part.column];
  const auto found = std::ranges::find(columns, &wanted, &BoundColumn::target);
  const bool is_fit = found != columns.end() && !wanted.nullable &&
                      wanted.generated != Generated::kVirtual && IsComparable(*found);
  return is_fit ? &*found : nullptr;
}

const UniqueKey* FindIdentity(const TargetTable& table, const std::vector<BoundColumn>& columns) {
  const auto found = std::ranges::find_if(table.unique_keys, [&](const UniqueKey& key) {
    return std::ranges::all_of(key.parts,
                               [&](const auto& part) { return KeyColumn(part, table, columns); });
  });
  return found == table.unique_keys.end() ? nullptr : &*found;
}

// A shard's rows may lack a column that another shard has added. They get what that ALTER would
// give them, which for a column without a default only lenient mode does.
bool NeedsImplicitDefault(const TargetTable& table, const std::vector<BoundColumn>& columns) {
  return std::ranges::any_of(table.columns, [&columns](const TargetColumn& column) {
    return !column.nullable && !column.has_default && !column.counts_up &&
           std::ranges::count(columns, &column, &BoundColumn::target) == 0;
  });
}

// Zero equals minus zero, and only an angle tells them apart. It is a preference and no condition,
// since a target need not keep the sign.
void PreferSignOfZero(const BoundColumn& column, const Field& field, std::string& order) {
  const ColumnType type = column.source->type;
  if (type != ColumnType::kFloat && type != ColumnType::kDouble) return;
  if (field.state != State::kValue || FloatingValue(field.bytes) != 0) return;
  order += fmt::format("{} ATAN2({},-1){}", order.empty() ? " ORDER BY" : ",", column.quoted_name,
                       std::signbit(FloatingValue(field.bytes)) ? "" : " DESC");
}

// A preference too, since a row that came from a dump has lost some of those types.
Status PreferJsonTypes(const BoundColumn& column, const Field& field, std::string& order) {
  if (!column.traits.blurs_json_types || column.source->type != ColumnType::kJson ||
      column.target->type != "json" || field.state != State::kValue) {
    return Status::Ok();
  }
  TRY_ASSIGN(const std::string same, SameJsonTypes(column.quoted_name, field.bytes, column.traits));
  if (!same.empty()) order += fmt::format("{} {} DESC", order.empty() ? " ORDER BY" : ",", same);
  return Status::Ok();
}

bool IsGarbledByValues(const BoundColumn& column) {
  constexpr unsigned kWidestSafeBits = 56;
  return column.traits.swaps_wide_bits && column.target->type == "bit" &&
         column.target->scale > kWidestSafeBits;
}

std::size_t BytesIn(const RowImage& image) {
  std::size_t bytes = 0;
  for (const Field& field : image) bytes += field.bytes.size();
  return bytes;
}

}  // namespace

Result<std::unique_ptr<TableWriter>> TableWriter::Make(std::shared_ptr<const TableMap> source,
                                                       std::shared_ptr<const TargetTable> target,
                                                       const TableRelations& relations,
                                                       ValueTraits traits, ZoneNeeds zone) {
  TRY_ASSIGN(std::vector<BoundColumn> columns, BindColumns(*source, *target, traits));
  return std::make_unique<TableWriter>(std::move(source), std::move(target), std::move(columns),
                                       relations, std::move(zone));
}

TableWriter::TableWriter(std::shared_ptr<const TableMap> source,
                         std::shared_ptr<const TargetTable> target,
                         std::vector<BoundColumn> columns, const TableRelations& relations,
                         ZoneNeeds zone)
    : source_(std::move(source)),
      target_(std::move(target)),
      quoted_name_(QuoteName(target_->name)),
      generated_(*target_, std::move(zone.source_zone)),
      cascades_to_zoned_index_(zone.cascades_to_index),
      columns_(std::move(columns)),
      identity_(FindIdentity(*target_, columns_)),
      keys_(*target_, columns_, identity_, relations),
      is_always_lenient_(std::ranges::any_of(target_->columns, &TargetColumn::MayWarn) ||
                         NeedsImplicitDefault(*target_, columns_)),
      may_cut_(std::ranges::any_of(columns_, &BoundColumn::IsNarrower)) {
  for (std::size_t i = 0; identity_ != nullptr && i < identity_->parts.size(); ++i) {
    key_columns_.push_back(KeyColumn(identity_->parts[i], *target_, columns_));
  }
  std::vector<std::string> names;
  for (BoundColumn& column : columns_) {
    column.is_in_any_zone = (generated_.depend_on_zone() || cascades_to_zoned_index_) &&
                            column.target->type == "timestamp";
    if (!column.is_writable()) continue;
    if (IsGarbledByValues(column)) unmergeable_ |= MaskOf(writable_.size());
    writable_.push_back(&column);
    names.push_back(column.quoted_name);
  }
  all_columns_ = Join(names, ",");
  coalesces_updates_ = identity_ != nullptr && columns_.size() == target_->columns.size() &&
                       std::ranges::all_of(key_columns_, &BoundColumn::is_writable);
  for (const BoundColumn* key : key_columns_) {
    lists_keys_ = key_columns_.size() > 1 && key->traits.prefers_row_lists;
    // The guard in UpdateClause() would read it.
    if (IsGarbledByValues(*key) && target_->unique_keys.size() > 1) coalesces_updates_ = false;
  }
}

Result<Write> TableWriter::Prepare(const RowChange& change, bool alone) {
  Write write{.table = this,
              .mode = {change.checks_foreign_keys, may_cut_ || !NeedsLeniency(change.after)},
              .claims = keys_.Of(change.op, change.before, change.after)};
  const bool needs_usual_zone = cascades_to_zoned_index_ && write.claims.may_cascade;
  const bool computes =
      change.op == RowOp::kDelete ? generated_.are_indexed_by_zone() : !generated_.empty();
  if (!computes && !needs_usual_zone) {
    TRY(PrepareRow(change, alone, write));
    return write;
  }

  doubts_usual_zone_ = doubts_usual_zone_ || alone;
  TRY_ASSIGN(GeneratedColumns::Change literals, LiteralsOf(change));
  literals.needs_usual_zone = needs_usual_zone;
  TRY(generated_.CheckCanCompute(literals));
  if (needs_usual_zone || NeedsOwnZone(change, literals)) {
    write.own_zone =
        std::make_shared<const GeneratedColumns::Bracket>(generated_.InZoneThatFits(literals));
    write.own_zone_bytes = write.own_zone->before.front().sql.size();
  } else if (change.op != RowOp::kDelete) {
    write.match = generated_.MatchOf(literals.after);
  }
  TRY(PrepareRow(change, alone || write.own_zone != nullptr, write));
  return write;
}

// Otherwise the row is written in the usual zone, together with others, and checked afterwards.
bool TableWriter::NeedsOwnZone(const RowChange& change,
                               const GeneratedColumns::Change& literals) const {
  if (!generated_.depend_on_zone()) return false;
  if (doubts_usual_zone_ || !generated_.has_fixed_zone()) return true;
  return change.op != RowOp::kDelete &&
         (!literals.where.empty() || generated_.MatchOf(literals.after).empty());
}

// What an update's image leaves out stays as it is. A virtual column is computed for the image of
// an insert, and need not be for any other.
Result<GeneratedColumns::Change> TableWriter::LiteralsOf(const RowChange& change) const {
  const std::vector<TargetColumn>& columns = target_->columns;
  RowLiterals before(columns.size()), after(columns.size());
  const bool is_insert = change.op == RowOp::kInsert;
  bool reads_row = false;
  for (std::size_t i = 0; i < columns.size(); ++i) {
    if (!generated_.Reads(i) || (!is_insert && columns[i].generated == Generated::kVirtual))
      continue;
    const auto column = std::ranges::find(columns_, &columns[i], &BoundColumn::target);
    const auto is_logged = [&](const RowImage& image) {
      return column != columns_.end() && !image.empty() &&
             image[column->field].state != State::kAbsent;
    };
    if (is_logged(change.before)) {
      TRY(AppendLiteral(*column, change.before[column->field], before[i]));
    } else if (!is_insert && (column != columns_.end() || columns[i].generated == Generated::kNo)) {
      before[i] = QuoteName(columns[i].name);
      reads_row = true;
    }
    if (is_logged(change.after)) {
      TRY(AppendLiteral(*column, change.after[column->field], after[i]));
      reads_row = reads_row || change.after[column->field].state == State::kJsonEdits;
    } else {
      after[i] = before[i];
    }
  }
  GeneratedColumns::Change literals;
  if (!is_insert) literals.before = std::move(before);
  if (change.op != RowOp::kDelete) literals.after = std::move(after);
  if (Write scratch; reads_row) {
    TRY_ASSIGN(literals.where, WhereClause(change.before, scratch));
  }
  return literals;
}

Status TableWriter::PrepareRow(const RowChange& change, bool alone, Write& write) {
  alone = alone || write.claims.may_cascade || target_->is_sequence;
  if (cascades_ && change.checks_foreign_keys) TRY(PrepareCascades(change, write));
  if (change.op == RowOp::kDelete) {
    TRY(PrepareDelete(change.before, alone, write));
  } else if (change.op == RowOp::kUpdate) {
    TRY(PrepareUpdate(change.before, change.after, alone, write));
  } else {
    TRY(PrepareInsert(change.after, write));
  }
  if (alone && write.form == Form::kInsert) {
    write.text = Combine(std::array{&write}).sql;
    write.form = Form::kAlone;
  }
  const bool may_share_scan = scan_ && !alone && change.op != RowOp::kInsert;
  return may_share_scan ? scan_->Prepare(change, write) : Status::Ok();
}

Status TableWriter::PrepareCascades(const RowChange& change, Write& write) const {
  if (change.op == RowOp::kUpdate && cascades_->replaces_updates())
    write.mode.checks_foreign_keys = false;
  if (!write.claims.may_cascade) return Status::Ok();
  std::vector<QuietCascades::NewValue> values;
  for (const BoundColumn& column : columns_) {
    if (change.op != RowOp::kUpdate) break;
    const Field& before = change.before[column.field];
    const Field& after = change.after[column.field];
    std::string name = ToLower(column.target->name);
    if (after.state == State::kAbsent || after == before || !cascades_->IsReferenced(name))
      continue;
    QuietCascades::NewValue& value = values.emplace_back();
    value.column = std::move(name);
    TRY(AppendLiteral(column, after, value.literal));
    if (before.state != State::kAbsent) continue;
    TRY(AppendExactMatch(column, after, value.if_differs = "("));
    value.if_differs += ") IS NOT TRUE";
  }
  TRY_ASSIGN(const std::string where, WhereClause(change.before, write));
  TRY_ASSIGN(write.preludes, change.op == RowOp::kDelete ? cascades_->BeforeDelete(where)
                                                         : cascades_->BeforeUpdate(where, values));
  if (write.preludes.empty() || !write.mode.checks_foreign_keys) return Status::Ok();
  // A child gets its new key before the parent has it.
  write.preludes.insert(write.preludes.begin(), "SET SESSION foreign_key_checks = 0");
  write.preludes.emplace_back("SET SESSION foreign_key_checks = 1");
  return Status::Ok();
}

Status TableWriter::PrepareInsert(const RowImage& after, Write& write) {
  write.form = Form::kInsert;
  write.columns = &ColumnList(after);
  write.after_digest = DigestOf(after);
  // The source may have filled in a column that has no default.
  if (write.columns != &all_columns_ && !may_cut_) write.mode.is_strict = false;
  if (HasKey(after)) {
    TRY_ASSIGN(write.key, KeyOf(after));
  }
  return AppendValues(after, write);
}

Status TableWriter::PrepareUpdate(const RowImage& before, const RowImage& after, bool alone,
                                  Write& write) {
  const auto is_kept = [&](const BoundColumn* key) {
    return before[key->field] == after[key->field];
  };
  // The guard against other unique keys, in UpdateClause(), needs strict mode.
  const bool is_guarded = write.mode.is_strict || target_->unique_keys.size() == 1;
  if (alone || !coalesces_updates_ || !is_guarded || !IsWhole(before) || !IsWhole(after) ||
      !std::ranges::all_of(key_columns_, is_kept) || BytesIn(after) > kLargestCoalescedUpdate) {
    return PrepareLoneUpdate(before, after, write);
  }
  for (std::size_t i = 0; i < writable_.size(); ++i) {
    if (before[writable_[i]->field] != after[writable_[i]->field]) write.changed |= MaskOf(i);
  }
  if (write.changed == 0 || (write.changed & unmergeable_) != 0 ||
      DocumentThatMayNotChange(before, after) != nullptr) {
    return PrepareLoneUpdate(before, after, write);
  }

  write.form = Form::kUpdate;
  write.columns = &all_columns_;
  write.before_digest = DigestOf(before);
  write.after_digest = DigestOf(after);
  TRY_ASSIGN(write.key, KeyOf(before));
  return AppendValues(after, write);
}

Status TableWriter::PrepareLoneUpdate(const RowImage& before, const RowImage& after,
                                      Write& write) const {
  std::optional<BoundColumn> wrapped;
  if (const BoundColumn* document = DocumentThatMayNotChange(before, after)) {
    TRY_ASSIGN(wrapped, WrapDocument(*document, before, write));
  }
  std::string& sql = write.text = "UPDATE " + quoted_name_ + " SET ";
  const std::size_t empty_size = sql.size();
  for (const BoundColumn* column : writable_) {
    const Field& field = after[column->field];
    const bool is_kept = field.state == State::kAbsent || field == before[column->field];
    // A column that is set to itself does not update itself, and a statement must set something.
    const bool is_needed =
        column->target->updates_itself || (column == writable_.back() && sql.size() == empty_size);
    if (is_kept && !is_needed) continue;
    sql.append(sql.size() == empty_size ? "" : ",").append(column->quoted_name).append("=");
    if (is_kept) sql += column->quoted_name;
    const bool is_wrapped = wrapped && wrapped->field == column->field;
    if (!is_kept) TRY(AppendLiteral(is_wrapped ? *wrapped : *column, field, sql));
  }
  TRY_ASSIGN(const std::string where, WhereClause(before, write, wrapped ? &*wrapped : nullptr));
  sql += generated_.Recomputation() + where;
  return Status::Ok();
}

// A target may skip an update in which it sees no change. Returns a JSON column that could be lost
// so, or null if there is none or another column is sure to have the row written.
const BoundColumn* TableWriter::DocumentThatMayNotChange(const RowImage& before,
                                                         const RowImage& after) const {
  const BoundColumn* document = nullptr;
  for (const BoundColumn* column : writable_) {
    if (!column->traits.blurs_json_types) break;
    const Field& from = before[column->field];
    const Field& to = after[column->field];
    if (to.state == State::kAbsent || to == from) continue;
    const bool are_known = from.state != State::kAbsent && to.state != State::kJsonEdits;
    if (are_known && !LookAlike(*column, from, to)) return nullptr;
    if (column->target->type == "json" && to.state != State::kNull) document = column;
  }
  return document;
}

// Has the document put into another first, from which any new value differs. Returns the column
// under an expression that gives the document back.
Result<BoundColumn> TableWriter::WrapDocument(const BoundColumn& column, const RowImage& before,
                                              Write& write) const {
  std::string sql = fmt::format("UPDATE {0} SET {1}=JSON_OBJECT('binrelay_wrapped',{1})",
                                quoted_name_, column.quoted_name);
  for (const BoundColumn* other : writable_) {
    if (other->target->updates_itself) sql += fmt::format(",{0}={0}", other->quoted_name);
  }
  TRY_ASSIGN(const std::string where, WhereClause(before, write));
  write.preludes.push_back(sql + where);
  BoundColumn wrapped = column;
  wrapped.quoted_name = fmt::format("JSON_EXTRACT({},'$.binrelay_wrapped')", column.quoted_name);
  return wrapped;
}

Status TableWriter::PrepareDelete(const RowImage& before, bool alone, Write& write) const {
  if (alone || !HasKey(before)) {
    TRY_ASSIGN(const std::string where, WhereClause(before, write));
    write.text = "DELETE FROM " + quoted_name_ + where;
    return Status::Ok();
  }
  write.form = Form::kDelete;
  write.before_digest = DigestOf(before);
  TRY_ASSIGN(write.key, KeyOf(before));
  if (!lists_keys_) return Status::Ok();
  for (const BoundColumn* column : key_columns_) {
    TRY(AppendLiteral(*column, before[column->field],
                      write.text += write.text.empty() ? '(' : ','));
  }
  write.text += ')';
  return Status::Ok();
}

Status TableWriter::AppendValues(const RowImage& image, Write& write) const {
  std::string& out = write.text;
  out.reserve(BytesIn(image) + 8 * image.size());
  out += '(';
  for (const BoundColumn* column : writable_) {
    if (image[column->field].state == State::kAbsent) continue;
    if (out.size() > 1) out += ',';
    TRY(AppendLiteral(*column, image[column->field], out));
  }
  out += ')';
  return Status::Ok();
}

// The literal alone if the key has one column, and otherwise a condition.
Result<std::string> TableWriter::KeyOf(const RowImage& image) const {
  std::string key;
  for (const BoundColumn* column : key_columns_) {
    if (key_columns_.size() > 1)
      key.append(key.empty() ? "" : " AND ").append(column->quoted_name) += '=';
    TRY(AppendLiteral(*column, image[column->field], key));
  }
  return key;
}

// Without a key, one of the rows that are the same in every byte is as good as another.
Result<std::string> TableWriter::WhereClause(const RowImage& image, Write& write,
                                             const BoundColumn* stand_in) const {
  if (HasKey(image)) {
    TRY_ASSIGN(write.key, KeyOf(image));
    return " WHERE " + ConditionOf(write);
  }
  std::string where;
  std::string order;
  for (const BoundColumn& own : columns_) {
    const BoundColumn& column =
        stand_in != nullptr && stand_in->field == own.field ? *stand_in : own;
    const Field& field = image[column.field];
    if (field.state == State::kAbsent || column.target->generated == Generated::kVirtual) continue;
    // MariaDB computes such a value anew for the image, in the zone of the session that deletes.
    if (generated_.depend_on_zone() && !column.is_writable()) {
      TRY(AppendExactMatch(column, field, order += order.empty() ? " ORDER BY (" : ", ("));
      order += ") IS TRUE DESC";
      continue;
    }
    TRY(AppendExactMatch(column, field, where += where.empty() ? " WHERE " : " AND "));
    PreferSignOfZero(column, field, order);
    TRY(PreferJsonTypes(column, field, order));
  }
  // In a table that stores nothing, all rows are the same.
  const bool stores_nothing = std::ranges::all_of(columns_, [](const BoundColumn& column) {
    return column.target->generated == Generated::kVirtual;
  });
  if (where.empty() && !stores_nothing) {
    return Status::Diverged(
        "the binlog's row image has none of the columns that could identify the row on the target. "
        "Set binlog_row_image = FULL on the source");
  }
  return where + order + " LIMIT 1";
}

const std::string& TableWriter::ColumnList(const RowImage& image) {
  if (IsWhole(image)) return all_columns_;
  std::vector<std::string> names;
  for (const BoundColumn* column : writable_) {
    if (image[column->field].state != State::kAbsent) names.push_back(column->quoted_name);
  }
  return *partial_columns_.insert(Join(names, ",")).first;
}

bool TableWriter::HasKey(const RowImage& image) const {
  return identity_ != nullptr && std::ranges::all_of(key_columns_, [&](const BoundColumn* column) {
           return image[column->field].state == State::kValue;
         });
}

bool TableWriter::IsWhole(const RowImage& image) const {
  return std::ranges::all_of(writable_, [&](const BoundColumn* column) {
    return image[column->field].state == State::kValue ||
           image[column->field].state == State::kNull;
  });
}

std::uint64_t TableWriter::DigestOf(const RowImage& image) const {
  if (!coalesces_updates_ || !IsWhole(image)) return 0;
  std::uint64_t digest = 0;
  for (const BoundColumn* column : writable_) {
    digest = std::rotl(digest, 7) + DigestOfLook(*column, image[column->field]);
  }
  return digest;
}

// An ENUM's invalid value is one that strict mode lets nobody write.
bool TableWriter::NeedsLeniency(const RowImage& image) const {
  return is_always_lenient_ ||
         (!image.empty() && std::ranges::any_of(writable_, [&](const BoundColumn* column) {
           const Field& field = image[column->field];
           return column->source->type == ColumnType::kEnum && field.state == State::kValue &&
                  LittleEndian(field.bytes) == 0;
         }));
}

}  // namespace binrelay
