#pragma once

#include <memory>

namespace binrelay {

template <auto kFree>
struct FreeWith {
  template <class T>
  void operator()(T* object) const {
    kFree(object);
  }
};

// Owns an object of a C library, which `kFree` releases.
template <class T, auto kFree>
using CHandle = std::unique_ptr<T, FreeWith<kFree>>;

}  // namespace binrelay
