#include "base/status.h"

#include <fmt/core.h>

#include <system_error>

namespace binrelay {

Status::Status(Code code, std::string message, std::uint16_t server_errno)
    : error_(std::make_shared<const Error>(Error{code, server_errno, std::move(message)})) {}

Status Status::Invalid(std::string message) { return {Code::kInvalid, std::move(message)}; }
Status Status::NotFound(std::string message) { return {Code::kNotFound, std::move(message)}; }
Status Status::Protocol(std::string message) { return {Code::kProtocol, std::move(message)}; }
Status Status::Corrupt(std::string message) { return {Code::kCorrupt, std::move(message)}; }
Status Status::Io(std::string message) { return {Code::kIo, std::move(message)}; }
Status Status::Diverged(std::string message) { return {Code::kDiverged, std::move(message)}; }

Status Status::Server(std::uint16_t number, std::string message) {
  return {Code::kServer, std::move(message), number};
}

Status Status::FromErrno(int error, std::string_view action) {
  return {error == ENOENT || error == ENOTDIR ? Code::kNotFound : Code::kIo,
          fmt::format("{}: {}", action, std::generic_category().message(error))};
}

Status Status::In(std::string_view context) const {
  if (ok()) return {};
  return {code(), fmt::format("{}: {}", context, message()), server_errno()};
}

std::string Status::ToString() const {
  if (ok()) return "OK";
  if (code() == Code::kServer) return fmt::format("{} (error {})", message(), server_errno());
  return std::string(message());
}

}  // namespace binrelay
