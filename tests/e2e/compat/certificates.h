#pragma once

#include <string>

#include "tests/harness/os/files.h"

namespace binrelay::harness {

// A throwaway certificate authority, with the certificates that it has signed. The members are
// paths of PEM files.
class Authority {
 public:
  struct Pair {
    std::string cert;
    std::string key;
  };

  explicit Authority(const std::string& name);

  const std::string& cert() const { return own_.cert; }
  // `hosts` is a subjectAltName, such as "DNS:localhost,IP:127.0.0.1".
  Pair Issue(const std::string& name, const std::string& hosts = "") const;

 private:
  TempDir dir_;
  Pair own_;
};

}  // namespace binrelay::harness
