#include "protocol/wire/replies.h"

#include <algorithm>

#include "base/text.h"
#include "protocol/wire/server_errors.h"

namespace binrelay {
namespace {

constexpr char kNullCell = '\xfb';
// Clients copy the message into a buffer of 512 bytes.
constexpr std::size_t kMaxErrorMessageBytes = 511;

std::string_view SqlState(std::uint16_t number) {
  switch (number) {
    case er::kTooManyConnections:
      return "08004";
    case er::kBadHandshake:
    case er::kUnknownCommand:
    case er::kShuttingDown:
    case er::kPacketTooLarge:
    case er::kPacketsOutOfOrder:
      return "08S01";
    case er::kAccessDenied:
      return "28000";
    case er::kSyntax:
    case er::kEmptyQuery:
    case er::kLimitReached:
    case er::kPrivilegeNeeded:
    case er::kNotSupported:
      return "42000";
    default:
      return "HY000";
  }
}

std::string EncodeError(const Status& error, bool with_state) {
  const std::uint16_t number = error.server_errno() != 0 ? error.server_errno() : er::kUnknown;
  std::string payload;
  ByteWriter out(payload);
  out.U8(0xff).U16(number);
  if (with_state) out.Raw("#").Raw(SqlState(number));
  out.Raw(error.message().substr(0, kMaxErrorMessageBytes));
  return payload;
}

std::string EncodeColumn(const Column& column, std::size_t width) {
  constexpr std::uint8_t kLongLong = 8, kVarString = 253;
  constexpr std::uint16_t kBinaryCharset = 63, kUtf8mb4 = 45;
  constexpr std::uint16_t kBinaryFlag = 0x80;
  std::string payload;
  ByteWriter out(payload);
  out.LenencBytes("def").Zeros(3).LenencBytes(column.name).Zeros(1).Lenenc(12);
  if (column.is_integer) {
    out.U16(kBinaryCharset).U32(21).U8(kLongLong).U16(kBinaryFlag);
  } else {
    out.U16(kUtf8mb4).U32(width * 4).U8(kVarString).U16(0);
  }
  out.Zeros(3);
  return payload;
}

}  // namespace

std::string OkPacket(std::uint16_t status) {
  std::string payload;
  ByteWriter(payload).Zeros(3).U16(status).U16(0);
  return payload;
}

std::string EofPacket(std::uint16_t status) {
  std::string payload;
  ByteWriter(payload).U8(0xfe).U16(0).U16(status);
  return payload;
}

std::string ErrPacket(const Status& error) { return EncodeError(error, true); }

std::string EarlyErrPacket(const Status& error) { return EncodeError(error, false); }

Status ParseErrPacket(Bytes payload) {
  ByteReader in(payload);
  in.Skip(1);
  const std::uint16_t number = in.U16();
  if (!in.ok()) return Status::Protocol("malformed error packet");
  Bytes message = in.Rest();
  if (message.starts_with('#') && message.size() >= 6) message.remove_prefix(6);
  return Status::Server(number, std::string(message));
}

Result<std::uint16_t> ParseStatusFlags(Bytes payload) {
  ByteReader in(payload);
  in.Skip(1);
  if (IsEofPacket(payload)) {
    in.Skip(2);  // Warnings.
  } else {
    in.Lenenc();  // Affected rows.
    in.Lenenc();  // Last insert id.
  }
  const std::uint16_t status = in.U16();
  if (!in.ok()) return Status::Protocol("malformed OK or EOF packet");
  return status;
}

std::string ResultSet::Text(std::size_t row, std::string_view column) const {
  for (std::size_t i = 0; row < rows.size() && i < columns.size(); ++i) {
    if (EqualsIgnoreCase(columns[i].name, column)) return rows[row][i].value_or("");
  }
  return "";
}

std::string EncodeRow(const Row& row) {
  std::string payload;
  for (const Cell& cell : row) {
    if (cell) {
      ByteWriter(payload).LenencBytes(*cell);
    } else {
      payload += kNullCell;
    }
  }
  return payload;
}

std::vector<std::string> EncodeResultSet(const ResultSet& result, std::uint16_t status) {
  if (result.columns.empty()) return {OkPacket(status)};
  std::vector<std::string> payloads(1);
  ByteWriter(payloads[0]).Lenenc(result.columns.size());
  for (std::size_t i = 0; i < result.columns.size(); ++i) {
    std::size_t width = 1;
    for (const Row& row : result.rows) width = std::max(width, row[i] ? row[i]->size() : 0);
    payloads.push_back(EncodeColumn(result.columns[i], width));
  }
  payloads.push_back(EofPacket(status));
  for (const Row& row : result.rows) payloads.push_back(EncodeRow(row));
  payloads.push_back(EofPacket(status));
  return payloads;
}

Result<Column> ParseColumn(Bytes payload) {
  ByteReader in(payload);
  for (int field = 0; field < 4; ++field) in.LenencBytes();  // Catalog, schema, two table names.
  const Bytes name = in.LenencBytes();
  if (!in.ok()) return Status::Protocol("malformed column definition");
  return Column{std::string(name)};
}

Result<Row> ParseRow(Bytes payload, std::size_t columns) {
  ByteReader in(payload);
  Row row;
  while (row.size() < columns && !in.empty()) {
    if (payload[payload.size() - in.remaining()] == kNullCell) {
      in.Skip(1);
      row.emplace_back();
    } else {
      row.emplace_back(in.LenencBytes());
    }
  }
  if (!in.finished() || row.size() != columns) return Status::Protocol("malformed result row");
  return row;
}

}  // namespace binrelay
