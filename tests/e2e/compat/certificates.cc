#include "tests/e2e/compat/certificates.h"

#include "tests/harness/os/process.h"

namespace binrelay::harness {
namespace {

// With elliptic keys, which take no time to make.
Authority::Pair Create(const TempDir& dir, const std::string& name, const Arguments& options) {
  Authority::Pair pair{dir / (name + ".pem"), dir / (name + ".key")};
  CheckedOutput(RunCommand({Concat(
      {"openssl", "req", "-x509", "-days", "2", "-noenc", "-newkey", "ec", "-pkeyopt",
       "ec_paramgen_curve:P-256", "-subj", "/CN=" + name, "-out", pair.cert, "-keyout", pair.key},
      options)}));
  return pair;
}

}  // namespace

Authority::Authority(const std::string& name) : own_(Create(dir_, name, {})) {}

Authority::Pair Authority::Issue(const std::string& name, const std::string& hosts) const {
  Arguments options = {"-CA",    own_.cert, "-CAkey",
                       own_.key, "-addext", "basicConstraints=CA:FALSE"};
  if (!hosts.empty()) options = Concat(options, {"-addext", "subjectAltName=" + hosts});
  return Create(dir_, name, options);
}

}  // namespace binrelay::harness
