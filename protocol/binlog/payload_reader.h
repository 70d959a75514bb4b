#pragma once

#include <memory>
#include <optional>
#include <string>

#include "base/status.h"
#include "protocol/binlog/event.h"

struct ZSTD_DCtx_s;

namespace binrelay {

// Reads the events inside Transaction_payload events, one at a time, so that memory does not grow
// with the size of the transaction.
class PayloadReader {
 public:
  // The event's bytes must outlive the calls to Next().
  Status Open(const Event& payload);
  // The next event, valid until the next call, or nothing at the end.
  Result<std::optional<Event>> Next();

 private:
  // Extends `event_` to `size` bytes. False if the payload ends first.
  Result<bool> FillTo(std::size_t size);
  Result<std::size_t> ReadSome(char* to, std::size_t room);

  std::unique_ptr<ZSTD_DCtx_s, std::size_t (*)(ZSTD_DCtx_s*)> zstd_{nullptr, nullptr};
  bool compressed_ = false;
  Bytes input_;
  std::string event_;
};

}  // namespace binrelay
