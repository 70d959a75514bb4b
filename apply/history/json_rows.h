#pragma once

#include <array>
#include <string>
#include <vector>

#include "protocol/rows/rows_event.h"

namespace binrelay {

// As {"base64": ...} if it is not UTF-8.
void AppendJsonString(Bytes text, std::string& out);

// Writes one table's rows as JSON. What all its rows share is worked out once.
class JsonRows {
 public:
  // `table` must outlive it.
  explicit JsonRows(const TableMap& table);

  // A line's start, up to the table's name.
  const std::string& Opening(RowOp op) const { return openings_[static_cast<std::size_t>(op)]; }
  Status AppendImage(const RowImage& image, std::string& out) const;
  void AppendKey(const std::vector<std::size_t>& key, std::string& out) const;

 private:
  // The common types go straight into the line, and come out as ReadField() would have them.
  enum class Shortcut { kNone, kSigned, kUnsigned, kAsciiText, kDecimal, kTemporal };

  struct Column {
    const ColumnInfo* info = nullptr;
    std::string name;
    std::string member;  // ,"name":
    Shortcut shortcut = Shortcut::kNone;
  };

  static Shortcut ShortcutFor(const ColumnInfo& column);
  static bool AppendByShortcut(const Column& column, Bytes bytes, std::string& out);

  std::array<std::string, 3> openings_;
  std::vector<Column> columns_;
};

}  // namespace binrelay
