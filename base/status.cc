#include "base/status.h"

#include <fmt/core.h>

#include <system_error>

namespace binrelay {
namespace {

using Code = Status::Code;
using enum Status::Action;

// For errors that have no reason of their own.
constexpr Status::Reason kInvalid{"invalid", Code::kInvalid, kStop};
constexpr Status::Reason kNotFound{"not_found", Code::kNotFound, kStop};
constexpr Status::Reason kProtocol{"protocol", Code::kProtocol, kStop};
constexpr Status::Reason kCorrupt{"corrupt", Code::kCorrupt, kStop};
constexpr Status::Reason kIo{"io", Code::kIo, kRetry};
constexpr Status::Reason kServer{"server", Code::kServer, kStop};
constexpr Status::Reason kDiverged{"diverged", Code::kDiverged, kStop};

}  // namespace

Status::Status(const Reason& reason, std::string message) : Status(reason, std::move(message), 0) {}

Status::Status(const Reason& reason, std::string message, std::uint16_t server_errno)
    : error_(std::make_shared<const Error>(Error{reason, server_errno, std::move(message)})) {}

Status Status::Invalid(std::string message) { return {kInvalid, std::move(message)}; }
Status Status::NotFound(std::string message) { return {kNotFound, std::move(message)}; }
Status Status::Protocol(std::string message) { return {kProtocol, std::move(message)}; }
Status Status::Corrupt(std::string message) { return {kCorrupt, std::move(message)}; }
Status Status::Io(std::string message) { return {kIo, std::move(message)}; }
Status Status::Diverged(std::string message) { return {kDiverged, std::move(message)}; }

Status Status::Server(std::uint16_t number, std::string message) {
  return {kServer, std::move(message), number};
}

Status Status::FromErrno(int error, std::string_view action) {
  return {error == ENOENT || error == ENOTDIR ? kNotFound : kIo,
          fmt::format("{}: {}", action, std::generic_category().message(error))};
}

Status Status::In(std::string_view context) const {
  if (ok()) return {};
  return {error_->reason, fmt::format("{}: {}", context, message()), server_errno()};
}

Status Status::Then(std::string_view advice) const {
  if (ok()) return {};
  return {error_->reason, fmt::format("{}. {}", ToString(), advice), 0};
}

std::string Status::ToString() const {
  if (ok()) return "OK";
  if (server_errno() != 0) return fmt::format("{} (error {})", message(), server_errno());
  return std::string(message());
}

}  // namespace binrelay
