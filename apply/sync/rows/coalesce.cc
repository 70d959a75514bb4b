#include "apply/sync/rows/coalesce.h"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <unordered_map>

#include "apply/dialect/target.h"
#include "apply/sync/rows/table_writer.h"

namespace binrelay {
namespace {

using Form = Write::Form;

// Large enough that a statement's own cost vanishes. Even after folding, far below any packet
// limit.
constexpr std::size_t kStatementRows = 500;
constexpr std::size_t kStatementBytes = std::size_t{256} << 10;

SqlStatement SetMode(RowMode mode) {
  return {fmt::format("SET SESSION foreign_key_checks = {:d}, sql_mode = '{}'",
                      mode.checks_foreign_keys, mode.is_strict ? kStrictMode : kLenientMode)};
}

// A write joins the latest statement of its kind, unless it must follow a write in a later one.
// Within a statement, rows take effect in order.
class Coalescer {
 public:
  explicit Coalescer(std::size_t writes) { keys_.reserve(writes * 2); }

  void Add(Write& write) {
    ++count_;
    if (!Fold(write)) Place(write);
  }

  std::vector<SqlStatement> Finish() {
    std::vector<SqlStatement> statements;
    RowMode mode;
    for (Group& group : groups_) {
      std::erase_if(group.writes, [](const Write* write) { return write->table == nullptr; });
      if (group.writes.empty()) continue;
      const Write& first = *group.writes.front();
      if (std::exchange(mode, first.mode) != first.mode) statements.push_back(SetMode(mode));
      first.table->AppendStatements(group.writes, statements);
    }
    if (mode != RowMode()) statements.push_back(SetMode({}));
    return statements;
  }

 private:
  struct Group {
    std::vector<Write*> writes;
    std::size_t bytes = 0;
  };
  struct KeyUse {
    std::size_t last_group = 0;
    std::size_t last_exclusive_group = 0;
    // The last write to have the key to itself, and its number.
    Write* owner = nullptr;
    std::size_t owned_at = 0;
  };
  using GroupKind = std::tuple<const TableWriter*, Form, RowMode, const std::string*>;

  void Place(Write& write) {
    std::size_t earliest = 0;
    for (const Claim& claim : write.claims.all) {
      const KeyUse& use = keys_[claim.key];
      earliest = std::max(earliest, claim.is_exclusive ? use.last_group : use.last_exclusive_group);
    }
    const std::size_t index = ChooseGroup(write, earliest);
    groups_[index].writes.push_back(&write);
    groups_[index].bytes += write.size();
    for (const Claim& claim : write.claims.all) {
      KeyUse& use = keys_[claim.key];
      use.last_group = std::max(use.last_group, index);
      if (claim.is_exclusive) use = {index, index, &write, count_};
    }
  }

  std::size_t ChooseGroup(const Write& write, std::size_t earliest) {
    if (write.form != Form::kAlone) {
      const auto [open, is_new] =
          open_.try_emplace({write.table, write.form, write.mode, write.columns});
      // Each further statement for scanned writes is a further scan, so their table divides them.
      const auto has_room = [&](const Group& group) {
        return write.scanned != nullptr || (group.writes.size() < kStatementRows &&
                                            group.bytes + write.size() <= kStatementBytes);
      };
      if (!is_new && open->second >= earliest && has_room(groups_[open->second]))
        return open->second;
      open->second = groups_.size();
    }
    groups_.emplace_back();
    return groups_.size() - 1;
  }

  // The last write of the very same row, if nothing since then could have to do with that row.
  Write* Predecessor(const Write& write) {
    if (!write.claims.row || write.form == Form::kAlone) return nullptr;
    const KeyUse last = keys_[*write.claims.row];
    const auto is_undisturbed = [&](const Claim& claim) {
      return keys_[claim.key].owned_at <= last.owned_at;
    };
    const bool is_same_row = last.owner != nullptr && last.owner->table == write.table &&
                             last.owner->mode == write.mode && last.owner->key == write.key;
    return is_same_row && std::ranges::all_of(write.claims.all, is_undisturbed) ? last.owner
                                                                                : nullptr;
  }

  // Returns whether nothing of `write` is left to place. What remains of the two still shows
  // whether the row was there: so an update that changes nothing, or an insert and a delete, stay
  // apart.
  bool Fold(Write& write) {
    Write* const earlier = Predecessor(write);
    if (earlier == nullptr) return false;
    const bool leaves_row = earlier->form == Form::kInsert || earlier->form == Form::kUpdate;
    const bool restores_row = write.after_digest == earlier->before_digest;
    if (write.form == Form::kUpdate && leaves_row && earlier->after_digest != 0 && !restores_row) {
      earlier->text = std::move(write.text);
      earlier->match = std::move(write.match);
      earlier->changed |= write.changed;
      return true;
    }
    if (!write.table->folds_freely()) return false;

    if (write.form == Form::kDelete && earlier->form == Form::kUpdate) {
      write.before_digest = earlier->before_digest;
      earlier->table = nullptr;
    } else if (write.form == Form::kInsert && earlier->form == Form::kDelete && !restores_row &&
               write.after_digest != 0 && earlier->before_digest != 0) {
      write.form = Form::kUpdate;
      write.changed = kAllColumns;
      write.before_digest = earlier->before_digest;
      earlier->table = nullptr;
    }
    return false;
  }

  std::size_t count_ = 0;
  std::vector<Group> groups_;
  std::map<GroupKind, std::size_t> open_;
  std::unordered_map<std::uint64_t, KeyUse> keys_;
};

}  // namespace

std::vector<SqlStatement> CoalesceWrites(std::span<Write* const> writes) {
  Coalescer coalescer(writes.size());
  for (Write* write : writes) coalescer.Add(*write);
  return coalescer.Finish();
}

}  // namespace binrelay
