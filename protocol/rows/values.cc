#include "protocol/rows/values.h"

#include <algorithm>
#include <array>
#include <chrono>

namespace binrelay {
namespace {

constexpr unsigned kGroupDigits = 9, kGroupBytes = 4;
constexpr std::array<unsigned, kGroupDigits + 1> kBytesForDigits = {0, 1, 1, 2, 2, 3, 3, 4, 4, 4};
constexpr unsigned kFractionBits = 24;

// The last `width` digits, which are at most a group.
void AppendDigits(std::uint64_t value, std::size_t width, std::string& out) {
  std::array<char, kGroupDigits> digits{};
  for (std::size_t i = width; i-- > 0; value /= 10) digits[i] = static_cast<char>('0' + value % 10);
  for (std::size_t i = 0; i < width; ++i) out += digits[i];
}

void AppendDate(std::uint64_t year, std::uint64_t month, std::uint64_t day, std::string& out) {
  AppendDigits(year, 4, out);
  AppendDigits(month, 2, out += '-');
  AppendDigits(day, 2, out += '-');
}

void AppendClock(std::uint64_t hour, std::uint64_t minute, std::uint64_t second, std::string& out) {
  AppendDigits(hour, hour < 100 ? 2 : 3, out);
  AppendDigits(minute, 2, out += ':');
  AppendDigits(second, 2, out += ':');
}

void AppendFraction(std::uint64_t microseconds, unsigned scale, std::string& out) {
  if (scale == 0) return;
  AppendDigits(microseconds, 6, out += '.');
  out.resize(out.size() - (6 - scale));
}

std::uint64_t Magnitude(std::int64_t value) {
  return value < 0 ? 0 - static_cast<std::uint64_t>(value) : static_cast<std::uint64_t>(value);
}

void AppendTime(std::int64_t packed, unsigned scale, std::string& out) {
  if (packed < 0) out += '-';
  const std::uint64_t clock = Magnitude(packed) >> kFractionBits;
  AppendClock(clock >> 12 & 0x3ff, clock >> 6 & 0x3f, clock & 0x3f, out);
  AppendFraction(Magnitude(packed) & 0xffffff, scale, out);
}

void AppendDatetime(std::int64_t packed, unsigned scale, std::string& out) {
  AppendPackedDate(packed, out);
  constexpr std::uint64_t kTimeMask = (std::uint64_t{1} << (17 + kFractionBits)) - 1;
  AppendTime(static_cast<std::int64_t>(Magnitude(packed) & kTimeMask), scale, out += ' ');
}

// Each byte of a stored fraction holds two digits.
std::uint64_t Microseconds(std::uint64_t fraction, std::size_t bytes) {
  return fraction * (bytes == 1 ? 10'000 : bytes == 2 ? 100 : 1);
}

// A stored TIME or DATETIME is one big-endian number, offset by half its range so that it sorts.
std::int64_t ToPacked(Bytes bytes, std::size_t whole_bytes) {
  const std::size_t fraction_bytes = bytes.size() - whole_bytes;
  const std::uint64_t half = std::uint64_t{1} << (8 * bytes.size() - 1);
  const auto value = static_cast<std::int64_t>(BigEndian(bytes) - half);
  const std::uint64_t whole = Magnitude(value) >> (8 * fraction_bytes);
  const std::uint64_t fraction = Magnitude(value) - (whole << (8 * fraction_bytes));
  const std::uint64_t packed = whole << kFractionBits | Microseconds(fraction, fraction_bytes);
  return static_cast<std::int64_t>(value < 0 ? 0 - packed : packed);
}

void AppendTimestamp(std::uint64_t seconds, std::uint64_t microseconds, unsigned scale,
                     std::string& out) {
  constexpr std::uint64_t kDay = 86400;
  const std::chrono::year_month_day date{std::chrono::sys_days(std::chrono::days(seconds / kDay))};
  if (seconds == 0 && microseconds == 0) {
    AppendDate(0, 0, 0, out);
  } else {
    AppendDate(static_cast<unsigned>(static_cast<int>(date.year())),
               static_cast<unsigned>(date.month()), static_cast<unsigned>(date.day()), out);
  }
  AppendClock(seconds % kDay / 3600, seconds / 60 % 60, seconds % 60, out += ' ');
  AppendFraction(microseconds, scale, out);
}

// The old types are decimal numbers: HHMMSS and YYYYMMDDHHMMSS.
void AppendOldTime(std::int64_t digits, std::string& out) {
  if (digits < 0) out += '-';
  AppendClock(Magnitude(digits) / 10'000, Magnitude(digits) / 100 % 100, Magnitude(digits) % 100,
              out);
}

void AppendOldDatetime(std::uint64_t digits, std::string& out) {
  const std::uint64_t date = digits / 1'000'000;
  AppendDate(date / 10'000, date / 100 % 100, date % 100, out);
  AppendOldTime(static_cast<std::int64_t>(digits % 1'000'000), out += ' ');
}

}  // namespace

// Copying a varying number of bytes into the result would stall the load that follows.
std::uint64_t LittleEndian(Bytes bytes) {
  if (bytes.size() == sizeof(std::uint32_t)) return Load<std::uint32_t>(bytes.data());
  if (bytes.size() == sizeof(std::uint64_t)) return Load<std::uint64_t>(bytes.data());
  std::uint64_t value = 0;
  for (std::size_t i = bytes.size(); i-- > 0;)
    value = value << 8 | static_cast<unsigned char>(bytes[i]);
  return value;
}

std::int64_t SignedLittleEndian(Bytes bytes) {
  const std::size_t unused_bits = 64 - 8 * bytes.size();
  return static_cast<std::int64_t>(LittleEndian(bytes) << unused_bits) >> unused_bits;
}

std::uint64_t BigEndian(Bytes bytes) {
  std::uint64_t value = 0;
  for (const char byte : bytes) value = value << 8 | static_cast<unsigned char>(byte);
  return value;
}

double FloatingValue(Bytes bytes) {
  return bytes.size() == sizeof(float) ? Load<float>(bytes.data()) : Load<double>(bytes.data());
}

unsigned YearValue(Bytes bytes) {
  const auto since_1900 = static_cast<unsigned>(LittleEndian(bytes));
  return since_1900 == 0 ? 0 : 1900 + since_1900;
}

std::optional<std::uint32_t> DecimalBytes(unsigned precision, unsigned scale) {
  constexpr unsigned kLongest = 81;  // Columns have up to 65 digits, but results may have more.
  if (precision == 0 || precision > kLongest || scale > precision) return std::nullopt;
  const auto bytes = [](unsigned digits) {
    return digits / kGroupDigits * kGroupBytes + kBytesForDigits[digits % kGroupDigits];
  };
  return bytes(precision - scale) + bytes(scale);
}

// Groups of nine digits, counted outwards from the point, big-endian. The top bit is flipped, and
// in a negative number all of them.
void AppendDecimal(Bytes bytes, unsigned precision, unsigned scale, std::string& out) {
  std::string groups(bytes);
  groups[0] = static_cast<char>(groups[0] ^ 0x80);
  if ((groups[0] & 0x80) != 0) {
    out += '-';
    for (char& byte : groups) byte = static_cast<char>(~byte);
  }
  ByteReader in(groups);
  const auto append_group = [&](unsigned digits) {
    AppendDigits(BigEndian(in.Take(kBytesForDigits[digits])), digits, out);
  };

  const std::size_t start = out.size();
  out += '0';
  append_group((precision - scale) % kGroupDigits);
  for (unsigned left = (precision - scale) / kGroupDigits; left > 0; --left) {
    append_group(kGroupDigits);
  }
  out.erase(start, std::min(out.find_first_not_of('0', start), out.size() - 1) - start);
  if (scale > 0) out += '.';
  for (unsigned left = scale; left > 0; left -= std::min(left, kGroupDigits)) {
    append_group(std::min(left, kGroupDigits));
  }
}

bool IsTemporal(ColumnType type) {
  using enum ColumnType;
  return type == kDate || type == kTime || type == kDatetime || type == kTimestamp ||
         type == kOldTime || type == kOldDatetime || type == kOldTimestamp;
}

void AppendTemporal(Bytes bytes, const ColumnInfo& column, std::string& out) {
  switch (column.type) {
    case ColumnType::kTime:
      return AppendTime(ToPacked(bytes, 3), column.scale, out);
    case ColumnType::kDatetime:
      return AppendDatetime(ToPacked(bytes, 5), column.scale, out);
    case ColumnType::kTimestamp:
      return AppendTimestamp(BigEndian(bytes.substr(0, 4)),
                             Microseconds(BigEndian(bytes.substr(4)), bytes.size() - 4),
                             column.scale, out);
    case ColumnType::kOldTime:
      return AppendOldTime(SignedLittleEndian(bytes), out);
    case ColumnType::kOldDatetime:
      return AppendOldDatetime(LittleEndian(bytes), out);
    case ColumnType::kOldTimestamp:
      return AppendTimestamp(LittleEndian(bytes), 0, 0, out);
    default:
      const std::uint64_t date = LittleEndian(bytes);
      return AppendDate(date >> 9, date >> 5 & 0xf, date & 0x1f, out);
  }
}

void AppendPackedDate(std::int64_t packed, std::string& out) {
  const std::uint64_t date = Magnitude(packed) >> (17 + kFractionBits);
  AppendDate((date >> 5) / 13, (date >> 5) % 13, date & 0x1f, out);
}

void AppendPackedDatetime(std::int64_t packed, std::string& out) { AppendDatetime(packed, 6, out); }

void AppendPackedTime(std::int64_t packed, std::string& out) { AppendTime(packed, 6, out); }

}  // namespace binrelay
