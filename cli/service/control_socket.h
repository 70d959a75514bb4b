#pragma once

// The commands' way to a running relay's Control: a Unix socket, for the relay's own user and root.

#include <functional>
#include <memory>
#include <string>
#include <thread>

#include "cli/service/control.h"

namespace binrelay {

// Answers on a thread of its own until it is destroyed. Its maker must hold the data folder's lock,
// and `control` must outlive it.
class ControlSocket {
 public:
  using Handler = std::function<Result<std::string>(const std::string& request)>;

  static Result<std::unique_ptr<ControlSocket>> ForRelay(const std::string& data_dir,
                                                         Control& control);
  // Each applier has one in its source's folder, since a decision can take long.
  static Result<std::unique_ptr<ControlSocket>> ForApplier(const std::string& folder,
                                                           const std::string& source,
                                                           Control& control);
  ControlSocket(int listener, Handler handler);
  ControlSocket(const ControlSocket&) = delete;
  ControlSocket& operator=(const ControlSocket&) = delete;
  ~ControlSocket();

 private:
  int listener_;
  std::thread thread_;
};

// These two fail with Code::kNotFound if no relay that this user may control runs on that folder,
// or with that source.
Result<std::string> SendReload(const std::string& data_dir);
Result<std::string> SendAcceptance(const std::string& data_dir, const std::string& source,
                                   const StartPoint& start);

Result<std::string> SendDecision(const std::string& folder, const Decision& decision);

}  // namespace binrelay
