#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "apply/server/target_table.h"

namespace binrelay {

// How to read one side's column, so that a value comes out as it does on the other sides, whatever
// their servers and types, and no two values come out alike.
class ComparedColumn {
 public:
  // `peers` is the column on every side, this one included.
  ComparedColumn(TargetColumn column, const std::vector<const TargetColumn*>& peers);

  const TargetColumn& definition() const { return column_; }
  // SQL whose result is for Canonical().
  const std::string& value() const { return value_; }
  // SQL for a short text without commas, never NULL, that no other value gives.
  const std::string& digest() const { return digest_; }
  // Whether equal values have the same digest() on every side. If not, only Canonical() can tell.
  bool has_common_digest() const { return has_common_digest_; }

  std::string Canonical(std::string read) const;

  // These take a canonical value.
  // Nothing if SQL has no literal for it that every side would read.
  std::optional<std::string> Literal(const std::string& value) const;
  // A condition that finds at least the rows with it, by an index where that misses none.
  std::string Match(const std::string& value) const;
  // One that finds no others, whatever the collation.
  std::string MatchExactly(const std::string& value) const;

 private:
  void ReadAsNumber(const std::vector<const TargetColumn*>& peers);
  void ReadAsTime(const std::vector<const TargetColumn*>& peers);
  void ReadAsBytes(const std::vector<const TargetColumn*>& peers);

  TargetColumn column_;
  std::string value_;
  std::string digest_;
  bool has_common_digest_ = true;
  bool is_number_ = false;
  std::string (*canonical_)(std::string_view) = nullptr;
};

// A canonical value for a person, cut if it is long.
std::string ShownValue(const Cell& value);

}  // namespace binrelay
