// Values as JSON: bool, numbers, std::string, and std::vector or std::map of those.
#pragma once

#include <charconv>
#include <cmath>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <limits>
#include <map>
#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

namespace matchwright {

template <class T>
concept Text = std::is_convertible_v<T, std::string_view>;

template <class T>
concept Object = requires { typename T::mapped_type; };

template <class T>
std::string to_json(const T& value);

// Any such value.
struct Json {
  std::string text = "null";
  Json() = default;
  template <class T>
  Json(const T& value) : text(to_json(value)) {}
};

template <class T>
std::string to_json(const T& value) {
  char buffer[32];
  if constexpr (std::is_same_v<T, Json>) {
    return value.text;
  } else if constexpr (std::is_same_v<T, bool>) {
    return value ? "true" : "false";
  } else if constexpr (std::is_integral_v<T>) {
    return std::to_string(value);
  } else if constexpr (std::is_floating_point_v<T>) {
    // With as few digits as give the same number back.
    for (int digits = std::numeric_limits<T>::digits10; std::isfinite(value); digits++) {
      std::snprintf(buffer, sizeof buffer, "%.*g", digits, double(value));
      if (digits >= 17 || T(std::strtod(buffer, nullptr)) == value) return buffer;
    }
    return "null";
  } else if constexpr (Text<T>) {
    std::string json = "\"";
    for (unsigned char byte : std::string_view(value)) {
      if (byte >= ' ' && byte != '"' && byte != '\\') {
        json += char(byte);
      } else {
        json.append(buffer, std::snprintf(buffer, sizeof buffer, "\\u%04x", byte));
      }
    }
    return json + '"';
  } else {
    std::string json;
    for (const auto& item : value) {
      if (!json.empty()) json += ',';
      if constexpr (Object<T>) {
        json += to_json(item.first) + ':' + to_json(item.second);
      } else {
        json += to_json<typename T::value_type>(item);
      }
    }
    return Object<T> ? '{' + json + '}' : '[' + json + ']';
  }
}

template <class T>
std::string json_type() {
  if (std::is_same_v<T, bool>) return "boolean";
  if (std::is_arithmetic_v<T>) return std::is_integral_v<T> ? "integer" : "number";
  return Text<T> ? "string" : Object<T> ? "object" : "array";
}

// Reads JSON that the host wrote into typed values, and stops at the first that does not fit.
class JsonReader {
 public:
  explicit JsonReader(std::string_view json) : json_(json) {}

  // It begins with the value's path.
  std::string problem;

  void refuse(const std::string& path, const std::string& why) {
    if (problem.empty()) problem = path + ": " + why;
  }

  template <class T>
  void read(const std::string& path, T& value) {
    bool fits = true;
    if constexpr (std::is_same_v<T, bool>) {
      value = take("true");
      fits = value || take("false");
    } else if constexpr (std::is_arithmetic_v<T>) {
      fits = number(path, value);
    } else if constexpr (Text<T>) {
      fits = text(value);
    } else if constexpr (Object<T>) {
      value.clear();
      fits = fields([&](const std::string& key) { read(path + '.' + key, value[key]); });
    } else {
      value.clear();
      fits = items("[", "]", [&] {
        typename T::value_type item{};
        read(path + '[' + std::to_string(value.size()) + ']', item);
        value.push_back(item);
      });
    }
    if (!fits) refuse(path, "must be of type " + json_type<T>());
  }

  bool fields(auto read_value) {
    return items("{", "}", [&] {
      std::string key;
      if (text(key) && take(":")) read_value(key);
    });
  }

 private:
  bool take(std::string_view word) {
    while (at_ < json_.size() && static_cast<unsigned char>(json_[at_]) <= ' ') at_++;
    if (json_.compare(at_, word.size(), word) != 0) return false;
    at_ += word.size();
    return true;
  }

  bool items(const char* open, const char* close, auto read_item) {
    if (!take(open)) return false;
    if (take(close)) return true;
    do read_item();
    while (problem.empty() && take(","));
    return take(close);
  }

  template <class T>
  bool number(const std::string& path, T& value) {
    const char* start = json_.c_str() + at_;
    char* end = nullptr;
    const double given = std::strtod(start, &end);
    at_ += end - start;
    if (end == start || (std::is_integral_v<T> && given != std::trunc(given))) return false;
    using Range = std::numeric_limits<T>;
    if constexpr (std::is_integral_v<T>) {
      // A double has too few digits for an id or a seed of 64 bits.
      const auto [stop, error] = std::from_chars(start + std::strspn(start, " \t\r\n"), end, value);
      if (stop == end && error == std::errc{}) return true;
      if (error == std::errc::result_out_of_range) {
        refuse(path, std::string(start, end - start) + " is out of range");
      }
    }
    if (given >= double(Range::lowest()) && given < double(Range::max()) + 1) {
      value = T(given);
    } else {
      refuse(path, to_json(given) + " is out of range");
    }
    return true;
  }

  // The host escapes nothing but quotes, backslashes and control characters.
  bool text(std::string& value) {
    constexpr std::string_view letters = "bfnrt", controls = "\b\f\n\r\t";
    if (!take("\"")) return false;
    for (value.clear(); at_ < json_.size();) {
      char byte = json_[at_++];
      if (byte == '"') return true;
      if (byte == '\\' && at_ < json_.size()) {
        byte = json_[at_++];
        if (byte == 'u') {
          const std::string digits = json_.substr(at_, 4);
          byte = char(std::strtol(digits.c_str(), nullptr, 16));
          at_ += digits.size();
        } else if (const auto place = letters.find(byte); place != letters.npos) {
          byte = controls[place];
        }
      }
      value += byte;
    }
    return false;
  }

  std::string json_;
  std::size_t at_ = 0;
};

}  // namespace matchwright
