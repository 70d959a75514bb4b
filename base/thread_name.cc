#include "base/thread_name.h"

#include <pthread.h>

#include <array>

namespace binrelay {

void NameThisThread(std::string_view name) {
  std::array<char, 16> terminated{};
  name.copy(terminated.data(), terminated.size() - 1);
  pthread_setname_np(pthread_self(), terminated.data());
}

}  // namespace binrelay
