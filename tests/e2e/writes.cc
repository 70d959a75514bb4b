#include "tests/e2e/writes.h"

#include <fmt/core.h>

#include <random>

namespace binrelay::harness {
namespace {

std::string RandomHex(std::uint64_t seed, std::size_t bytes) {
  std::mt19937_64 random(seed);
  std::string hex;
  while (hex.size() < 2 * bytes) hex += fmt::format("{:016x}", random());
  hex.resize(2 * bytes);
  return hex;
}

}  // namespace

std::string CreateTable(Server& primary, const std::string& name) {
  primary.Execute("CREATE DATABASE IF NOT EXISTS test");
  primary.Execute("CREATE TABLE test." + name + " (body LONGBLOB)");
  return "test." + name;
}

std::vector<BinlogStatus> InsertRows(Server& primary, const std::string& table, std::size_t count,
                                     std::size_t row_bytes) {
  std::vector<BinlogStatus> places = {primary.Status()};
  for (std::size_t i = 0; i < count; ++i) {
    primary.Execute(fmt::format("INSERT INTO {} VALUES (X'{}')", table,
                                RandomHex(places.back().position, row_bytes)));
    places.push_back(primary.Status());
  }
  return places;
}

}  // namespace binrelay::harness
