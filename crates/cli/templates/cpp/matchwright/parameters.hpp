// A module's parameters: their JSON Schema, and the reading of given values.
#pragma once

#include <functional>
#include <optional>

#include "json.hpp"

namespace matchwright {

struct Bounds {
  std::optional<double> minimum = {}, maximum = {};
};

// What a module's `describe` is given. A module may also have `std::string validate() const`, to
// check its parameters against each other and give the problem, if there is one.
class Parameters {
 public:
  // Makes a member a parameter, with its value as the default. json.hpp lists the types.
  template <class T>
  void add(const std::string& name, T& member, std::string_view description, Bounds bounds = {}) {
    auto schema = schema_of<T>();
    schema["description"] = description;
    schema["default"] = member;
    if (bounds.minimum) schema["minimum"] = *bounds.minimum;
    if (bounds.maximum) schema["maximum"] = *bounds.maximum;
    schemas_[name] = schema;
    readers_[name] = [=, &member](JsonReader& reader) {
      reader.read(name, member);
      if constexpr (std::is_arithmetic_v<T>) {
        const auto refuse = [&](const char* side, double bound) {
          reader.refuse(name, side + to_json(bound) + ", not " + to_json(member));
        };
        // As a float, 0.1 is more than it is as a double.
        using Number = std::conditional_t<std::is_floating_point_v<T>, T, double>;
        const auto [least, most] = bounds;
        if (least && Number(member) < Number(*least)) refuse("must be at least ", *least);
        if (most && Number(member) > Number(*most)) refuse("must be at most ", *most);
      }
    };
  }

  std::string schema() const {
    return to_json(
        Schema{{"type", "object"}, {"properties", schemas_}, {"additionalProperties", false}});
  }

  // Sets the members from a JSON object. Gives the problem, if there is one.
  std::string read(std::string_view json) const {
    JsonReader reader(json);
    const bool is_object = reader.fields([&](const std::string& name) {
      if (const auto known = readers_.find(name); known != readers_.end()) {
        return known->second(reader);
      }
      std::string valid;
      for (const auto& it : readers_) valid += (valid.empty() ? "" : ", ") + it.first;
      reader.refuse(name, "unknown parameter. Valid here: " + valid);
    });
    if (!is_object) reader.refuse("parameters", "must be a JSON object");
    return reader.problem;
  }

 private:
  using Schema = std::map<std::string, Json>;

  template <class T>
  static Schema schema_of() {
    Schema schema{{"type", json_type<T>()}};
    if constexpr (Object<T>) {
      schema["additionalProperties"] = schema_of<typename T::mapped_type>();
    } else if constexpr (!std::is_arithmetic_v<T> && !Text<T>) {
      schema["items"] = schema_of<typename T::value_type>();
    }
    return schema;
  }

  Schema schemas_;
  std::map<std::string, std::function<void(JsonReader&)>> readers_;
};

}  // namespace matchwright
