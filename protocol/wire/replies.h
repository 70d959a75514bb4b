#pragma once

// A server's replies: OK, ERR, EOF and text result sets. The relay never negotiates
// CLIENT_DEPRECATE_EOF, on either side, so every list of columns or rows ends in EOF.

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "base/bytes.h"
#include "base/status.h"

namespace binrelay {

namespace server_status {
inline constexpr std::uint16_t kInTransaction = 0x01;
inline constexpr std::uint16_t kAutocommit = 0x02;
inline constexpr std::uint16_t kMoreResults = 0x08;
inline constexpr std::uint16_t kCursorExists = 0x40;
inline constexpr std::uint16_t kNoBackslashEscapes = 0x200;
}  // namespace server_status

inline bool IsOkPacket(Bytes payload) { return payload.starts_with('\0'); }
inline bool IsErrPacket(Bytes payload) { return payload.starts_with('\xff'); }
inline bool IsEofPacket(Bytes payload) { return payload.starts_with('\xfe') && payload.size() < 9; }

std::string OkPacket(std::uint16_t status = server_status::kAutocommit);
std::string EofPacket(std::uint16_t status = server_status::kAutocommit);
// An error that is not a MySQL error goes out as 1105.
std::string ErrPacket(const Status& error);
// For an error sent in place of the greeting, which carries no SQL state.
std::string EarlyErrPacket(const Status& error);

Status ParseErrPacket(Bytes payload);
// The status flags of an OK or EOF packet.
Result<std::uint16_t> ParseStatusFlags(Bytes payload);

using Cell = std::optional<std::string>;  // Nothing is NULL.
using Row = std::vector<Cell>;

struct Column {
  std::string name;
  bool is_integer = false;
};

struct ResultSet {
  std::vector<Column> columns;  // Empty for a statement that returns no rows.
  std::vector<Row> rows;
  std::uint64_t affected_rows = 0;

  // The text in the named column; empty if it is NULL or there is no such row or column.
  std::string Text(std::size_t row, std::string_view column) const;
};

std::string EncodeRow(const Row& row);
// The payloads of a whole reply, in order.
std::vector<std::string> EncodeResultSet(const ResultSet& result, std::uint16_t status);

Result<Column> ParseColumn(Bytes payload);
Result<Row> ParseRow(Bytes payload, std::size_t columns);

}  // namespace binrelay
