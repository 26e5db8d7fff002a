// What both worlds need inside the sandbox. The structs in `wire` are the records of wit/, as the
// component model lays them out in memory.
#pragma once

#include <cxxabi.h>

#include <algorithm>
#include <cstdint>
#include <cstring>
#include <exception>
#include <iterator>
#include <typeinfo>

#include "parameters.hpp"

#define MATCHWRIGHT_IMPORT(interface, call) \
  [[clang::import_module("matchwright:function/" interface "@1.1.0"), clang::import_name(call)]]

#define MATCHWRIGHT_EXPORT(interface, call) \
  [[clang::export_name("matchwright:function/" interface "@1.1.0#" call)]]

// The exports that both worlds have.
#define MATCHWRIGHT_PARAMETERS(interface, Module)                                        \
  MATCHWRIGHT_EXPORT(interface, "parameter-schema") const void* matchwright_schema() {   \
    return matchwright::wire::describe<Module>();                                        \
  }                                                                                      \
  MATCHWRIGHT_EXPORT(interface, "check-parameters")                                      \
  const void* matchwright_check(const char* json, std::size_t size) {                    \
    return matchwright::wire::answer<Module>({json, size},                               \
                                             [](auto&) { return matchwright::Rows{}; }); \
  }

namespace matchwright {

using Row = std::uint32_t;
using Rows = std::vector<Row>;

namespace wire {

using Handle = std::int32_t;

// A list of ours, which the host reads.
template <class T>
struct View {
  const T* items = nullptr;
  std::size_t count = 0;
  View() = default;
  View(const auto& all) : items(std::data(all)), count(std::size(all)) {}
};

// A list that the host wrote.
template <class T>
struct List {
  T* items = nullptr;
  std::size_t count = 0;
  List() = default;
  List(List&& other) noexcept : items(other.items), count(other.count) { other.count = 0; }
  ~List() {
    for (T& item : *this) item.~T();
    if (count > 0) std::free(items);
  }
  T* begin() const { return items; }
  T* end() const { return items + count; }
  const T& operator[](std::size_t place) const { return items[place]; }
};

template <class T>
struct Option {
  bool is_some = false;
  T value{};
  Option() = default;
  Option(const std::optional<T>& it) : is_some(it.has_value()), value(it.value_or(T{})) {}
};

struct Strings {
  List<char> utf8;
  List<Row> offsets;
};

struct NumberColumn {
  List<double> values;
  List<bool> present;
};

struct TextColumn {
  Strings dictionary;
  List<Row> codes;
  List<bool> present;
};

struct RowLists {
  List<Row> offsets, rows;
};

MATCHWRIGHT_IMPORT("diagnostics", "abort") void abort(const char*, std::size_t);

// The answer that a call writes to its last argument.
template <class T>
T ask(auto call, auto... arguments) {
  T answer;
  call(arguments..., &answer);
  return answer;
}

inline std::string text(const List<char>& it) { return {it.begin(), it.end()}; }
inline Rows rows(const List<Row>& it) { return {it.begin(), it.end()}; }

// `make(0)`, `make(1)` and so on.
auto tabulate(std::size_t count, auto make) {
  std::vector<decltype(make(0))> all;
  all.reserve(count);
  for (Row row = 0; row < count; row++) all.push_back(make(row));
  return all;
}

// For each row, a container of its items, which `make` gives by their number.
template <class Container>
std::vector<Container> split(const List<Row>& offsets, auto make) {
  return tabulate(offsets.count - 1, [&](Row row) {
    Container items;
    for (Row item = offsets[row]; item < offsets[row + 1]; item++) {
      items.insert(items.end(), make(item));
    }
    return items;
  });
}

inline std::vector<std::string> all(const Strings& it) {
  return tabulate(it.offsets.count - 1, [&](Row row) {
    return std::string(it.utf8.items + it.offsets[row], it.utf8.items + it.offsets[row + 1]);
  });
}

inline std::vector<std::optional<std::string>> all(const TextColumn& it) {
  const auto words = all(it.dictionary);
  return tabulate(it.codes.count, [&](Row row) {
    return it.present[row] ? std::optional(words[it.codes[row]]) : std::nullopt;
  });
}

inline std::vector<double> waits(const List<std::int64_t>& create_times, std::int64_t now) {
  return tabulate(create_times.count,
                  [&](Row row) { return std::max(double(now - create_times[row]) / 1e6, 0.0); });
}

template <class Module>
const void* describe() {
  Module module;
  Parameters parameters;
  module.describe(parameters);
  static const std::string schema = parameters.schema();
  static const View<char> view = schema;
  return &view;
}

// Reads the module's parameters and does its work. Gives a result<list<u32>, string>, which is also
// a result<_, string>.
template <class Module>
const void* answer(std::string_view json, auto work) {
  Module module;
  Parameters parameters;
  module.describe(parameters);
  static std::string problem = parameters.read(json);
  if constexpr (requires { module.validate(); }) {
    if (problem.empty()) problem = module.validate();
  }
  static const Rows rows = problem.empty() ? work(module) : Rows{};
  std::fflush(stdout);
  static const struct {
    bool failed;
    const void* items;
    std::size_t count;
  } accepted{false, rows.data(), rows.size()}, refused{true, problem.data(), problem.size()};
  return problem.empty() ? &accepted : &refused;
}

}  // namespace wire

// Ends the run with this message.
[[noreturn]] inline void fail(std::string_view message) {
  std::fflush(stdout);
  wire::abort(message.data(), message.size());
  __builtin_trap();
}

}  // namespace matchwright

// The host calls this to make room for an answer, never to resize.
extern "C" [[gnu::weak, clang::export_name("cabi_realloc")]] void* matchwright_allocate(
    void*, std::size_t, std::size_t align, std::size_t size) {
  return size > 0 ? std::malloc(size) : reinterpret_cast<void*>(align);
}

// The sandbox cannot unwind the stack, so a throw ends the run, even inside a `try`.
namespace __cxxabiv1 {

extern "C" [[gnu::weak]] void* __cxa_allocate_exception(std::size_t size) noexcept {
  return std::malloc(size);
}

extern "C" [[gnu::weak]] void __cxa_throw(void* thrown, std::type_info* its_type,
                                          void* (*)(void*)) {
  std::string message = "an exception was thrown, and none can be caught in the sandbox";
  const std::type_info* type = its_type;
  // The Itanium ABI's type_info of a class with one base.
  struct Derived : std::type_info {
    const std::type_info* base;
  };
  while (std::strstr(typeid(*type).name(), "__si_class_type_info")) {
    type = static_cast<const Derived*>(type)->base;
  }
  if (*type == typeid(std::exception)) {
    message += std::string(": ") + static_cast<std::exception*>(thrown)->what();
  } else if (*type == typeid(const char*)) {
    message += std::string(": ") + *static_cast<const char**>(thrown);
  } else if (*type == typeid(std::string)) {
    message += ": " + *static_cast<std::string*>(thrown);
  }
  matchwright::fail(message);
}

}  // namespace __cxxabiv1

// Debian's clang has its 128-bit division call these, but its C library lacks them.
extern "C" {
[[gnu::weak]] std::uintptr_t __stack_chk_guard = 0x00a5ff0d;
[[gnu::weak]] void __stack_chk_fail() { matchwright::fail("a buffer on the stack overflowed"); }
}
