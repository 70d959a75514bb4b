#include "protocol/rows/json.h"

#include <array>

#include "protocol/rows/values.h"

namespace binrelay {
namespace {

using Kind = JsonValue::Kind;

enum Tag : std::uint8_t {
  kSmallObject,
  kLargeObject,
  kSmallArray,
  kLargeArray,
  kLiteral,
  kInt16,
  kUint16,
  kInt32,
  kUint32,
  kInt64,
  kUint64,
  kDouble,
  kString,
  kOpaque = 15,
};

class Parser {
 public:
  explicit Parser(std::size_t document_bytes) : budget_(document_bytes) {}

  // `data` starts at the value and may go on after it.
  bool Read(std::uint8_t tag, Bytes data, unsigned depth, JsonValue& value) {
    if (tag <= kLargeArray) return depth < kMaxDepth && ReadContainer(tag, data, depth, value);
    ByteReader in(data);
    if (tag == kLiteral) {
      constexpr auto kLiterals = std::to_array<Bytes>({"null", "true", "false"});
      const std::uint8_t which = in.U8();
      if (which >= kLiterals.size()) return false;
      value.bytes = kLiterals[which];
    } else if (tag <= kUint64) {
      value.kind = (tag - kInt16) % 2 == 0 ? Kind::kSigned : Kind::kUnsigned;
      value.bytes = in.Take(2U << ((tag - kInt16) / 2));
    } else if (tag == kDouble) {
      value.kind = Kind::kDouble;
      value.bytes = in.Take(sizeof(double));
    } else if (tag == kString || tag == kOpaque) {
      value.kind = tag == kString ? Kind::kString : Kind::kOpaque;
      if (tag == kOpaque) value.opaque_type = static_cast<ColumnType>(in.U8());
      value.bytes = in.VarBytes();
      return in.ok() && Spend(value.bytes.size());
    } else {
      return false;
    }
    return in.ok();
  }

 private:
  static constexpr unsigned kMaxDepth = 128;

  // Offsets could point at the same bytes again and again. In a sound document each is used once.
  bool Spend(std::size_t bytes) {
    if (bytes > budget_) return false;
    budget_ -= bytes;
    return true;
  }

  // Count, size, then for an object (offset, length) of each key, then (tag, offset) of each value.
  // A value that fits takes the place of its offset.
  bool ReadContainer(std::uint8_t tag, Bytes data, unsigned depth, JsonValue& value) {
    const std::size_t width = tag % 2 == 0 ? 2 : 4;
    value.kind = tag <= kLargeObject ? Kind::kObject : Kind::kArray;
    ByteReader in(data);
    const std::uint64_t count = in.Fixed(width);
    const std::uint64_t size = in.Fixed(width);
    if (!in.ok() || size > data.size() || !Spend(count * (1 + width))) return false;
    data = data.substr(0, size);
    value.children.resize(count);

    for (std::size_t i = 0; value.kind == Kind::kObject && i < count; ++i) {
      ByteReader key(data);
      key.Skip(in.Fixed(width));
      value.children[i].key = key.Take(in.U16());
      if (!key.ok() || !Spend(value.children[i].key.size())) return false;
    }
    for (JsonValue& child : value.children) {
      const std::uint8_t child_tag = in.U8();
      const Bytes slot = in.Take(width);
      const bool is_inline = child_tag >= kLiteral && child_tag <= (width == 2 ? kUint16 : kUint32);
      if (!in.ok() || (!is_inline && LittleEndian(slot) >= size)) return false;
      const Bytes from = is_inline ? slot : data.substr(LittleEndian(slot));
      if (!Read(child_tag, from, depth + 1, child)) return false;
    }
    return true;
  }

  std::size_t budget_;
};

}  // namespace

Result<JsonValue> ParseJson(Bytes stored) {
  JsonValue value;
  if (stored.empty()) return value;  // What a NOT NULL column holds by default.
  if (Parser(stored.size())
          .Read(static_cast<std::uint8_t>(stored[0]), stored.substr(1), 0, value)) {
    return value;
  }
  return Status::Protocol("malformed JSON value");
}

Result<std::vector<JsonEdit>> ParseJsonEdits(Bytes stored) {
  std::vector<JsonEdit> edits;
  ByteReader in(stored);
  while (!in.empty()) {
    JsonEdit& edit = edits.emplace_back();
    edit.op = static_cast<JsonEdit::Op>(in.U8());
    edit.path = in.LenencBytes();
    if (edit.op > JsonEdit::Op::kRemove) in.Fail();
    if (edit.op == JsonEdit::Op::kRemove) continue;
    TRY_ASSIGN(edit.value, ParseJson(in.LenencBytes()));
  }
  if (!in.ok()) return Status::Protocol("malformed partial JSON update");
  return edits;
}

}  // namespace binrelay
