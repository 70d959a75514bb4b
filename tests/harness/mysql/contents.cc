#include "tests/harness/mysql/contents.h"

#include <fmt/core.h>

#include <cstdint>

#include "tests/harness/mysql/client.h"

namespace binrelay::harness {
namespace {

std::string Quote(std::string_view name) {
  std::string quoted = "`";
  for (const char c : name) quoted.append(c == '`' ? 2 : 1, c);
  return quoted + "`";
}

// Maps each table to a select list. Unlike `*` it has the invisible columns, and every bit of a
// FLOAT.
std::map<std::string, std::string> SelectLists(Client& client, const DatabaseFilter& wanted) {
  std::map<std::string, std::string> lists;
  client.ForEachRow(
      "SELECT table_schema, table_name, column_name, data_type FROM information_schema.columns "
      "WHERE table_schema NOT IN ('mysql', 'sys', 'information_schema', 'performance_schema') "
      "ORDER BY ordinal_position",
      [&](const Client::Cells& cells) {
        if (!wanted(std::string(cells[0].value()))) return;
        std::string& list = lists[Quote(cells[0].value()) + "." + Quote(cells[1].value())];
        if (!list.empty()) list += ", ";
        list += Quote(cells[2].value());
        if (cells[3] == "float") list += " + 0e0";
      });
  return lists;
}

std::string DigestRows(Client& client, const std::string& select) {
  std::uint64_t count = 0;
  std::uint64_t sum = 0;  // A sum ignores order, and unlike XOR does not cancel pairs.
  client.ForEachRow(select, [&](const Client::Cells& cells) {
    std::string row;
    for (const auto& cell : cells) row += cell ? fmt::format("{}:{}", cell->size(), *cell) : "-";
    ++count;
    sum += std::hash<std::string>()(row);
  });
  return fmt::format("{} rows with digest {:016x}", count, sum);
}

}  // namespace

Contents ReadContents(const Endpoint& server) {
  return ReadContents(server, [](const std::string&) { return true; });
}

Contents ReadContents(const Endpoint& server, const DatabaseFilter& wanted) {
  Client client(server);
  std::map<std::string, std::string> contents = SelectLists(client, wanted);
  client.Execute("SET time_zone = '+00:00', character_set_results = NULL");
  for (auto& [table, entry] : contents) {
    entry += ": " + DigestRows(client, fmt::format("SELECT {} FROM {}", entry, table));
  }
  return contents;
}

}  // namespace binrelay::harness
