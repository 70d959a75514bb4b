#pragma once

#include <array>
#include <deque>
#include <string>
#include <vector>

#include "protocol/rows/bitmap.h"
#include "protocol/rows/table_map.h"

namespace binrelay {

enum class RowOp { kInsert, kUpdate, kDelete };

inline constexpr auto kRowOpNames = std::to_array<std::string_view>({"insert", "update", "delete"});
inline std::string_view NameOf(RowOp op) { return kRowOpNames[static_cast<std::size_t>(op)]; }

// Nothing for an event that holds no rows.
std::optional<RowOp> RowOpOf(EventType type);

// One column of one row.
struct Field {
  enum class State : std::uint8_t {
    kAbsent,  // A minimal or noblob image leaves it out.
    kNull,
    kValue,
    kJsonEdits,  // What was done to the document: see ParseJsonEdits().
  };

  State state = State::kAbsent;
  Bytes bytes;  // As the server stores the value, without its length. See values.h.

  friend bool operator==(const Field&, const Field&) = default;
};

// One field for each of the table's columns.
using RowImage = std::vector<Field>;

// Takes row events apart, one row at a time.
class RowsReader {
 public:
  // The event's bytes and `table` must outlive the calls to Next().
  Status Open(const Event& event, const TableMap& table);
  // False at the end. The images are valid until the next call.
  Result<bool> Next();

  RowOp op() const { return op_; }
  // Empty for an insert, and for a delete.
  const RowImage& before() const { return before_; }
  const RowImage& after() const { return after_; }
  // Whether the source checked foreign keys, and so ran cascades that it did not log.
  bool checks_foreign_keys() const;

 private:
  struct Presence {
    Bitmap columns;
    std::size_t count = 0;
  };

  Presence ReadPresence();
  Bitmap ReadEditedDocuments();
  Status ReadImage(const Presence& present, Bitmap edited, RowImage& image);

  const TableMap* table_ = nullptr;
  RowOp op_ = RowOp::kInsert;
  std::uint16_t flags_ = 0;
  bool is_partial_ = false;
  bool is_first_ = false;
  Presence first_;
  Presence second_;
  ByteReader in_{Bytes()};
  std::string inflated_rows_;
  std::deque<std::string> inflated_values_;
  RowImage before_;
  RowImage after_;
};

}  // namespace binrelay
