#pragma once

#include <cassert>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/invariant.h"

namespace binrelay {

// The outcome of an operation. Every error in the project is returned as one of these.
class [[nodiscard]] Status {
 public:
  enum class Code {
    kOk,
    kInvalid,   // The user's input or configuration is wrong.
    kNotFound,  // What was asked for does not exist.
    kProtocol,  // A peer sent malformed or unexpected bytes.
    kCorrupt,   // Stored bytes are damaged.
    kIo,        // A disk or a socket failed; trying again may work.
    kServer,    // A MySQL error, received or to be sent; see server_errno().
    kDiverged,  // The source does not continue the stored history; a person must decide.
  };

  // What to do about an error, apart from why it happened.
  enum class Action {
    kRetry,  // Something failed that may work the next time.
    kWait,   // Nothing failed: what is needed has yet to happen.
    kStop,   // Only a person can put it right.
  };

  // A cause that code or a user's script must tell from others. Each layer declares its own as
  // `inline constexpr`. The names are listed in docs/errors.md, and never change.
  struct Reason {
    std::string_view name;
    Code code;
    Action action;
  };

  Status() = default;
  Status(const Reason& reason, std::string message);
  static Status Ok() { return {}; }
  static Status Invalid(std::string message);
  static Status NotFound(std::string message);
  static Status Protocol(std::string message);
  static Status Corrupt(std::string message);
  static Status Io(std::string message);
  static Status Diverged(std::string message);
  static Status Server(std::uint16_t number, std::string message);
  static Status FromErrno(int error, std::string_view action);

  bool ok() const { return error_ == nullptr; }
  Code code() const { return ok() ? Code::kOk : error_->reason.code; }
  Action action() const { return ok() ? Action::kStop : error_->reason.action; }
  // The name of its reason. Empty for OK.
  std::string_view reason() const { return ok() ? std::string_view() : error_->reason.name; }
  bool Is(const Reason& reason) const { return this->reason() == reason.name; }
  std::uint16_t server_errno() const { return ok() ? 0 : error_->server_errno; }
  std::string_view message() const { return ok() ? std::string_view() : error_->message; }

  // The same error, with `context` in front of its message. OK stays OK.
  Status In(std::string_view context) const;
  // The same error, with a sentence after its message.
  Status Then(std::string_view advice) const;
  // The message, followed by MySQL's error number where there is one.
  std::string ToString() const;

 private:
  struct Error {
    Reason reason;
    std::uint16_t server_errno;
    std::string message;
  };
  Status(const Reason& reason, std::string message, std::uint16_t server_errno);

  std::shared_ptr<const Error> error_;
};

constexpr Status::Reason StopReason(std::string_view name) {
  return {name, Status::Code::kDiverged, Status::Action::kStop};
}
constexpr Status::Reason WaitReason(std::string_view name) {
  return {name, Status::Code::kIo, Status::Action::kWait};
}
constexpr Status::Reason RetryReason(std::string_view name) {
  return {name, Status::Code::kIo, Status::Action::kRetry};
}

// A value, or the error that prevented it.
template <class T>
class [[nodiscard]] Result {
 public:
  Result(Status error) : status_(std::move(error)) { BINRELAY_ASSERT(!status_.ok()); }
  template <class U = T>
    requires std::is_convertible_v<U&&, T>
  Result(U&& value) : value_(std::in_place, std::forward<U>(value)) {}

  bool ok() const { return value_.has_value(); }
  const Status& status() const { return status_; }

  T& operator*() & { return *value_; }
  const T& operator*() const& { return *value_; }
  T&& operator*() && { return *std::move(value_); }
  T* operator->() { return &*value_; }
  const T* operator->() const { return &*value_; }

 private:
  Status status_;
  std::optional<T> value_;
};

inline Status StatusOf(Status status) { return status; }
template <class T>
Status StatusOf(const Result<T>& result) {
  return result.status();
}

}  // namespace binrelay

// NOLINTBEGIN(bugprone-macro-parentheses): the arguments are keywords and declarations.
#define BINRELAY_JOIN_(a, b) a##b
#define BINRELAY_JOIN(a, b) BINRELAY_JOIN_(a, b)
#define BINRELAY_TRY(leave, expression)                 \
  do {                                                  \
    const auto tried = (expression);                    \
    if (!tried.ok()) leave ::binrelay::StatusOf(tried); \
  } while (false)
#define BINRELAY_ASSIGN(leave, result, target, expression)     \
  auto result = (expression);                                  \
  if (!result.ok()) leave ::binrelay::Status(result.status()); \
  target = *std::move(result)
// NOLINTEND(bugprone-macro-parentheses)

// Returns the error of a failed Status or Result to the caller.
#define TRY(expression) BINRELAY_TRY(return, expression)
// Assigns a Result's value to `target`, which may be a declaration, or returns its error.
#define TRY_ASSIGN(target, expression) \
  BINRELAY_ASSIGN(return, BINRELAY_JOIN(result_, __COUNTER__), target, expression)
// The same two, inside a coroutine.
#define CO_TRY(expression) BINRELAY_TRY(co_return, expression)
#define CO_TRY_ASSIGN(target, expression) \
  BINRELAY_ASSIGN(co_return, BINRELAY_JOIN(result_, __COUNTER__), target, expression)
