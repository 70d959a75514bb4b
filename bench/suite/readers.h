#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "bench/suite/history.h"
#include "tests/harness/mysql/endpoint.h"
#include "tests/harness/os/descriptor.h"

namespace binrelay::bench {

// Where a reader starts, and whether it waits at the end.
struct Reading {
  std::optional<std::string> after_gtids;  // Without them, at the start of the oldest file.
  bool waits = false;
};

// Any number of dumps, all read by one thread that does little else, so that the server is what is
// measured. Every packet's number is checked, and the first reader checks every CRC32.
class Readers {
 public:
  // Logs in, and asks for nothing yet.
  Readers(const harness::Endpoint& server, const std::vector<Reading>& readings);
  ~Readers();

  void Request();

  // Reads until every dump has ended or, asked between reads, `enough` says so.
  void Read(const std::function<bool()>& enough = [] { return false; });

  // Called with the number of a reader's transaction, from 0, when its XID arrives.
  std::function<void(std::size_t)> on_commit;

  std::vector<Digest> digests() const;
  // Of the first reader's first transaction. Empty until it has come.
  const std::string& first_gtid() const;

 private:
  class Reader;

  std::vector<std::unique_ptr<Reader>> readers_;
  harness::Descriptor poll_;
};

}  // namespace binrelay::bench
