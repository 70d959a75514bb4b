#include "relaystore/format/transform.h"

#include "base/checksum.h"
#include "base/invariant.h"
#include "protocol/binlog/event.h"

namespace binrelay {
namespace {

// The bits of the byte that follows each event's type in kShapeStream.
constexpr unsigned kVerbatim = 1;  // The whole event is in kTextStream.
constexpr unsigned kNewTimestamp = 2;
constexpr unsigned kNewServerId = 4;
constexpr unsigned kNewFlags = 8;  // Compared with the last event of the same type.
constexpr unsigned kZeroLogPos = 16;
constexpr unsigned kFillsSlot = 32;  // With the slot's number in kLengthStream.
constexpr unsigned kFromSlot = 64;   // With the slot's number in kShapeStream.

constexpr std::size_t kSlots = 256;
constexpr std::size_t kLargestSlotBody = 512;

// An integer that is lifted out of a body, leaving zeros.
struct Field {
  std::size_t at;
  std::size_t width;
  bool is_counter;  // Coded as the difference from its last value.
  Stream stream;
  std::size_t history;  // Where that value is kept.
};

constexpr std::array kGtidFields = {
    Field{17, 8, true, kCounterStream, 0},  // Number.
    Field{26, 8, true, kCounterStream, 1},  // last_committed.
    Field{34, 8, true, kCounterStream, 2},  // sequence_number.
    Field{42, 7, true, kNoiseStream, 3},    // Commit time.
    Field{49, 3, false, kNoiseStream, 4},   // Transaction length.
};
constexpr std::array kXidFields = {Field{0, 8, true, kNoiseStream, 5}};
constexpr std::array kMariaDbGtidFields = {Field{0, 8, true, kCounterStream, 0}};

// The fields that a body of this type and size has.
std::span<const Field> FieldsOf(EventType type, std::size_t body_bytes) {
  std::span<const Field> fields;
  if (type == EventType::kGtid || type == EventType::kAnonymousGtid) fields = kGtidFields;
  if (type == EventType::kXid) fields = kXidFields;
  if (type == EventType::kMariaDbGtid) fields = kMariaDbGtidFields;
  while (!fields.empty() && fields.back().at + fields.back().width > body_bytes) {
    fields = fields.first(fields.size() - 1);
  }
  return fields;
}

bool HoldsRows(EventType type) {
  return IsRowsEvent(type) || type == EventType::kTransactionPayload;
}

// What both directions remember of earlier events in the frame.
struct History {
  FilePos offset;
  std::uint32_t timestamp = 0;
  std::uint32_t server_id = 0;
  std::array<std::uint16_t, 256> flags{};
  std::array<std::uint64_t, 6> counters{};

  std::uint16_t& FlagsOf(EventType type) { return flags[static_cast<std::size_t>(type)]; }
  std::uint32_t LogPosAfter(std::size_t size) const {
    return static_cast<std::uint32_t>((offset + size).value);
  }
};

class Splitter {
 public:
  Splitter(FilePos start, Streams& streams) : history_{.offset = start}, streams_(streams) {}

  void Add(const Event& event) {
    Out(kShapeStream).U8(static_cast<std::uint8_t>(event.type()));
    const std::size_t mode_at = streams_[kShapeStream].size();
    Out(kShapeStream).U8(kVerbatim);
    const bool predictable =
        (event.log_pos() == history_.LogPosAfter(event.size()) || event.log_pos() == 0) &&
        event.ChecksumMatches();
    if (predictable) {
      const unsigned header_mode = AddHeader(event);
      streams_[kShapeStream][mode_at] = static_cast<char>(header_mode | AddBody(event));
    } else {
      AddSized(kTextStream, event.bytes());
    }
    history_.offset += event.size();
  }

 private:
  struct Slot {
    std::size_t at = 0;  // In kTextStream.
    std::size_t size = 0;
  };

  ByteWriter Out(Stream stream) { return ByteWriter(streams_[stream]); }

  void AddSized(Stream stream, Bytes bytes) {
    Out(kLengthStream).Varint(bytes.size());
    Out(stream).Raw(bytes);
  }

  unsigned AddHeader(const Event& event) {
    unsigned mode = event.log_pos() == 0 ? kZeroLogPos : 0;
    if (event.timestamp() != history_.timestamp) {
      mode |= kNewTimestamp;
      Out(kCounterStream).Varint(ZigZag(std::uint64_t{event.timestamp()} - history_.timestamp));
      history_.timestamp = event.timestamp();
    }
    if (event.server_id() != history_.server_id) {
      mode |= kNewServerId;
      Out(kShapeStream).U32(history_.server_id = event.server_id());
    }
    if (std::uint16_t& flags = history_.FlagsOf(event.type()); event.flags() != flags) {
      mode |= kNewFlags;
      Out(kShapeStream).U16(flags = event.flags());
    }
    return mode;
  }

  unsigned AddBody(const Event& event) {
    if (HoldsRows(event.type())) {
      AddSized(kRowStream, event.body());
      return 0;
    }
    const Bytes body = LiftFields(event);
    if (body.size() > kLargestSlotBody) {
      AddSized(kTextStream, body);
      return 0;
    }
    const std::size_t number = Xxh3(body) % kSlots;
    Slot& slot = slots_[number];
    const std::string& text = streams_[kTextStream];
    if (Bytes(text.data() + slot.at, slot.size) == body) {
      Out(kShapeStream).U8(number);
      return kFromSlot;
    }
    slot = {text.size(), body.size()};
    AddSized(kTextStream, body);
    Out(kLengthStream).U8(number);
    return kFillsSlot;
  }

  Bytes LiftFields(const Event& event) {
    const std::span<const Field> fields = FieldsOf(event.type(), event.body().size());
    if (fields.empty()) return event.body();
    rest_.assign(event.body());
    for (const Field& field : fields) {
      const std::uint64_t value = ByteReader(event.body().substr(field.at)).Fixed(field.width);
      const std::uint64_t last = std::exchange(history_.counters[field.history], value);
      Out(field.stream).Varint(field.is_counter ? ZigZag(value - last) : value);
      std::memset(&rest_[field.at], 0, field.width);
    }
    return rest_;
  }

  History history_;
  Streams& streams_;
  std::array<Slot, kSlots> slots_;
  std::string rest_;
};

class Joiner {
 public:
  Joiner(const Streams& streams, EventContext context, std::span<char> events)
      : history_{.offset = context.start},
        checksum_bytes_(context.checksummed ? kChecksumBytes : 0),
        in_{ByteReader(streams[0]), ByteReader(streams[1]), ByteReader(streams[2]),
            ByteReader(streams[3]), ByteReader(streams[4]), ByteReader(streams[5])},
        room_(events) {
    slots_.fill("");
  }

  bool Run() {
    while (!in_[kShapeStream].empty()) {
      const std::size_t size = JoinEvent();
      if (size == 0) return false;
      room_ = room_.subspan(size);
      history_.offset += size;
    }
    bool exact = room_.empty();
    for (const ByteReader& in : in_) exact = exact && in.finished();
    return exact;
  }

 private:
  Bytes TakeSized(Stream stream) { return in_[stream].Take(in_[kLengthStream].Varint()); }

  // Returns the event's size, or 0 if it does not fit.
  std::size_t JoinEvent() {
    const auto type = static_cast<EventType>(in_[kShapeStream].U8());
    const unsigned mode = in_[kShapeStream].U8();
    char* const event = room_.data();
    if ((mode & kVerbatim) != 0) {
      const Bytes whole = TakeSized(kTextStream);
      return whole.size() <= room_.size() ? whole.copy(event, whole.size()) : 0;
    }
    ReadHeader(type, mode);
    const Bytes body = TakeBody(type, mode);
    const std::size_t covered = kEventHeaderBytes + body.size();
    const std::size_t size = covered + checksum_bytes_;
    if (size > room_.size()) return 0;
    WriteHeader(type, mode, size);
    body.copy(event + kEventHeaderBytes, body.size());
    RestoreFields(FieldsOf(type, body.size()), event + kEventHeaderBytes);
    if (checksum_bytes_ > 0) Overwrite(event + covered, Crc32({event, covered}));
    return size;
  }

  void ReadHeader(EventType type, unsigned mode) {
    if ((mode & kNewTimestamp) != 0) {
      history_.timestamp += static_cast<std::uint32_t>(UnZigZag(in_[kCounterStream].Varint()));
    }
    if ((mode & kNewServerId) != 0) history_.server_id = in_[kShapeStream].U32();
    if ((mode & kNewFlags) != 0) history_.FlagsOf(type) = in_[kShapeStream].U16();
  }

  void WriteHeader(EventType type, unsigned mode, std::size_t size) {
    char* const event = room_.data();
    const std::uint32_t log_pos = (mode & kZeroLogPos) != 0 ? 0 : history_.LogPosAfter(size);
    Overwrite(event + event_field::kTimestamp, history_.timestamp);
    Overwrite(event + event_field::kType, type);
    Overwrite(event + event_field::kServerId, history_.server_id);
    Overwrite(event + event_field::kSize, static_cast<std::uint32_t>(size));
    Overwrite(event + event_field::kLogPos, log_pos);
    Overwrite(event + event_field::kFlags, history_.FlagsOf(type));
  }

  Bytes TakeBody(EventType type, unsigned mode) {
    if ((mode & kFromSlot) != 0) return slots_[in_[kShapeStream].U8()];
    const Bytes body = TakeSized(HoldsRows(type) ? kRowStream : kTextStream);
    if ((mode & kFillsSlot) != 0) slots_[in_[kLengthStream].U8()] = body;
    return body;
  }

  void RestoreFields(std::span<const Field> fields, char* body) {
    for (const Field& field : fields) {
      const std::uint64_t coded = in_[field.stream].Varint();
      std::uint64_t& value = history_.counters[field.history];
      value = field.is_counter ? value + UnZigZag(coded) : coded;
      std::memcpy(body + field.at, &value, field.width);
    }
  }

  History history_;
  std::size_t checksum_bytes_;
  std::array<ByteReader, kStreamCount> in_;
  std::span<char> room_;
  std::array<Bytes, kSlots> slots_;
};

}  // namespace

void SplitEvents(Bytes events, EventContext context, Streams& streams) {
  for (std::string& stream : streams) stream.clear();
  Splitter splitter(context.start, streams);
  while (const auto event = TakeEvent(events, context.checksummed)) splitter.Add(*event);
  BINRELAY_ASSERT(events.empty());
}

Status JoinEvents(const Streams& streams, EventContext context, std::span<char> events) {
  if (Joiner(streams, context, events).Run()) return Status::Ok();
  return Status::Corrupt("the frame's decompressed parts do not add up to its events");
}

}  // namespace binrelay
