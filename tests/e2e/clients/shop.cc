#include "tests/e2e/clients/shop.h"

#include <fmt/core.h>

#include <algorithm>

namespace binrelay::harness {

RelayedPrimary::RelayedPrimary(Series series)
    : primary(series),
      relay({.source = CreateAccount(primary, "cdc", kCdcRights).Url(),
             .toml = fmt::format("[[account]]\nuser = 'cdc'\npassword = '{0}'\n"
                                 "pass_through = true\n"
                                 "[[account]]\nuser = 'repl'\npassword = '{0}'\n",
                                 kReplicationPassword)}) {}

Shop::Shop(Server& primary, std::string database) : database_(std::move(database)) {
  primary.Execute("CREATE DATABASE " + database_);
  primary.Execute(fmt::format(
      "CREATE TABLE {}.items (id INT AUTO_INCREMENT PRIMARY KEY, title VARCHAR(40), "
      "price DECIMAL(10, 2), made DATETIME(3), size ENUM('S', 'L'), photo BLOB, details JSON, "
      "tag VARCHAR(40))",
      database_));
  Insert(primary, "#old");
}

void Shop::Insert(Server& primary, const std::string& tag) const {
  primary.Execute(
      fmt::format("INSERT INTO {}.items (title, price, made, size, photo, details, tag) VALUES "
                  "('Grüße 🔨', -12.5, '2024-02-29 23:59:59.125', 'L', X'004142', "
                  "JSON_OBJECT('parts', JSON_ARRAY(1, 2)), '{}')",
                  database_, tag));
}

void Shop::Churn(Server& primary, const std::string& name) const {
  const std::string table = database_ + ".items";
  primary.Execute("BEGIN");
  primary.Execute(fmt::format("INSERT INTO {0} (tag) VALUES ('#{1}_a'), ('#{1}_b')", table, name));
  primary.Execute(
      fmt::format("UPDATE {0} SET price = 7, tag = '#{1}_c' WHERE tag = '#{1}_a'", table, name));
  primary.Execute(fmt::format("DELETE FROM {} WHERE tag = '#{}_b'", table, name));
  primary.Execute("COMMIT");
}

void Shop::AddColumn(Server& primary) const {
  primary.Execute("ALTER TABLE " + database_ + ".items ADD stock INT DEFAULT 3 AFTER id");
}

std::vector<std::string> TagsOf(const std::vector<std::string>& lines) {
  std::vector<std::string> tags;
  for (const std::string& line : lines) {
    std::string greatest;
    for (auto at = line.find('#'); at != std::string::npos; at = line.find('#', at + 1)) {
      const std::size_t end = line.find_first_not_of("abcdefghijklmnopqrstuvwxyz_", at + 1);
      greatest = std::max(greatest, line.substr(at, end - at));
    }
    if (!greatest.empty()) tags.push_back(greatest);
  }
  return tags;
}

std::vector<std::string> WithoutRepeatOf(const std::string& tag, std::vector<std::string> lines) {
  const auto is_repeat = [&](const std::string& earlier, const std::string& line) {
    return line == earlier && line.find(tag) != std::string::npos;
  };
  lines.erase(std::unique(lines.begin(), lines.end(), is_repeat), lines.end());
  return lines;
}

}  // namespace binrelay::harness
