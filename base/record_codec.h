#pragma once

// Stores plain structs as bytes. Numbers are varints, and texts and collections start with their
// length. A struct's members are those that its `Layout` lists, in order:
//
//   struct Layout {
//     static auto Of(Is<Point> auto& point) { return std::tie(point.x, point.y); }
//   };
//
// For a type that it stores in its own way, the layout has Put() and Get() instead.

#include <map>
#include <optional>
#include <ranges>
#include <string>
#include <tuple>
#include <type_traits>

#include "base/bytes.h"

namespace binrelay {

// `Type`, const or not.
template <class Self, class Type>
concept Is = std::is_same_v<std::remove_const_t<Self>, Type>;

template <class Layout>
class RecordCodec {
 public:
  template <class T>
  static void Put(const T& value, ByteWriter& out) {
    if constexpr (requires(T& own, ByteReader& in) { Layout::Get(in, own); }) {
      Layout::Put(value, out);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      out.Varint(static_cast<std::uint64_t>(value));
    } else if constexpr (std::is_same_v<T, std::string>) {
      out.VarBytes(value);
    } else if constexpr (requires { value.has_value(); }) {
      out.Varint(value.has_value() ? 1 : 0);
      if (value) Put(*value, out);
    } else if constexpr (std::ranges::range<T>) {
      out.Varint(value.size());
      for (const auto& element : value) Put(element, out);
    } else {
      std::apply([&out](const auto&... members) { (Put(members, out), ...); }, MembersOf(value));
    }
  }

  // Malformed input fails the reader.
  template <class T>
  static void Get(ByteReader& in, T& value) {
    if constexpr (requires { Layout::Get(in, value); }) {
      Layout::Get(in, value);
    } else if constexpr (std::is_integral_v<T> || std::is_enum_v<T>) {
      value = static_cast<T>(in.Varint());
    } else if constexpr (std::is_same_v<T, std::string>) {
      value = in.VarBytes();
    } else if constexpr (requires { value.has_value(); }) {
      if (in.Varint() != 0) Get(in, value.emplace());
    } else if constexpr (std::ranges::range<T>) {
      for (std::uint64_t left = in.Varint(); left > 0 && in.ok(); --left) {
        typename ElementOf<T>::type element{};
        Get(in, element);
        value.insert(value.end(), std::move(element));
      }
    } else {
      std::apply([&in](auto&... members) { (Get(in, members), ...); }, MembersOf(value));
    }
  }

 private:
  template <class T>
  struct ElementOf : std::type_identity<typename T::value_type> {};
  template <class Key, class Value>
  struct ElementOf<std::map<Key, Value>> : std::type_identity<std::pair<Key, Value>> {};

  template <class T>
  static auto MembersOf(T& value) {
    if constexpr (requires { value.second; }) {
      return std::tie(value.first, value.second);
    } else {
      return Layout::Of(value);
    }
  }
};

}  // namespace binrelay
