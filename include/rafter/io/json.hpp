// Strict reading of JSON: every key is known, every value has the right type, every error has a path.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <cmath>
#include <set>
#include <string>
#include <vector>

#include <nlohmann/json.hpp>

#include <rafter/io/text_file.hpp>
#include <rafter/kernel/dynamic.hpp>
#include <rafter/text/names.hpp>
#include <rafter/text/numbers.hpp>

namespace rafter::io {

using json = nlohmann::ordered_json;

inline constexpr int format_version = 1;

namespace detail {

/// A first pass that builds nothing, so that a hostile document is refused before it takes time or memory.
class json_guard : public nlohmann::json_sax<json> {
 public:
  explicit json_guard(std::size_t most_values) : most_values_(most_values) {}

  bool null() override { return counted(); }
  bool boolean(bool /*value*/) override { return counted(); }
  bool number_integer(number_integer_t /*value*/) override { return counted(); }
  bool number_unsigned(number_unsigned_t /*value*/) override { return counted(); }
  bool number_float(number_float_t /*value*/, const string_t& /*text*/) override { return counted(); }
  bool string(string_t& /*value*/) override { return counted(); }
  bool binary(binary_t& /*value*/) override { return counted(); }
  bool start_object(std::size_t /*size*/) override { return enter(); }
  bool start_array(std::size_t /*size*/) override { return enter(); }
  bool end_object() override { return leave(); }
  bool end_array() override { return leave(); }
  bool key(string_t& name) override {
    if (!keys_.back().insert(name).second)
      refuse("the key '", excerpt(name), "' appears twice in one object");
    if (keys_.back().size() > limits::json_keys)
      refuse("an object has more than the limit of ", limits::json_keys, " keys");
    return true;
  }
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/,
                   const json::exception& problem) override {
    std::string_view message = problem.what();
    take_until(message, " ");  // the library's own error code
    refuse("not valid JSON: ", excerpt(message, 300));
  }

 private:
  bool counted() {
    if (++values_ > most_values_) refuse("JSON has more than the limit of ", most_values_, " values");
    return true;
  }
  bool enter() {
    keys_.emplace_back();
    if (keys_.size() > limits::json_depth) refuse("JSON nests deeper than the limit of ", limits::json_depth);
    return counted();
  }
  bool leave() {
    keys_.pop_back();
    return true;
  }

  std::vector<std::set<std::string>> keys_;
  std::size_t values_ = 0;
  std::size_t most_values_;
};

inline json parse_checked(std::string_view text, std::size_t most_values) {
  json_guard guard(most_values);
  json::sax_parse(text, &guard, json::input_format_t::json, true, true);
  return json::parse(text, nullptr, true, true);
}

inline json parse_msgpack(std::string_view packed) {
  json_guard guard(packed.size());
  json::sax_parse(packed, &guard, json::input_format_t::msgpack);
  return json::from_msgpack(packed);
}

/// Null if `j` is no object, or has no such member.
inline const json& member(const json& j, const char* key) {
  static const json absent;
  const auto found = j.find(key);
  return found != j.end() ? *found : absent;
}

}  // namespace detail

/// Comments are allowed, as editors of JSON allow them.
inline json parse_json(std::string_view text) {
  if (text.size() > limits::json_bytes) refuse("JSON is larger than the limit of 16 MiB");
  return detail::parse_checked(text, limits::json_values);
}

inline json read_json(const std::filesystem::path& path) {
  return parse_json(read_text(path, limits::json_bytes));
}

/// Bytes that are not UTF-8 become U+FFFD.
inline std::string dump(const json& j, int indent = -1) {
  return j.dump(indent, ' ', false, json::error_handler_t::replace);
}

/// Twelve digits, so that a file reads cleanly and survives a round trip; whole numbers without ".0".
inline json tidy(double value) {
  char digits[32];
  const char* const end =
      std::to_chars(digits, digits + sizeof digits, value, std::chars_format::general, 12).ptr;
  if (value != std::floor(value)) std::from_chars(digits, end, value);
  if (value == std::floor(value) && std::abs(value) < 0x1p62) return static_cast<std::int64_t>(value);
  return value;
}

inline double as_number(const json& j) {
  if (!j.is_number()) refuse("must be a number, not ", excerpt(dump(j)));
  return j.get<double>();
}

inline double as_positive(const json& j) {
  if (as_number(j) <= 0) refuse("must be above 0, not ", dump(j));
  return j.get<double>();
}

inline std::int64_t as_whole(const json& j) {
  const double value = as_number(j);
  if (std::abs(value) > limits::extent) refuse("overflows: ", dump(j), " is beyond 2^60");
  if (value != std::floor(value)) refuse("must be a whole number, not ", dump(j));
  return j.is_number_float() ? static_cast<std::int64_t>(value) : j.get<std::int64_t>();
}

inline int as_int(const json& j) {
  if (as_whole(j) < 0 || as_whole(j) > 1 << 30) refuse("must be 0 to 2^30, not ", dump(j));
  return static_cast<int>(as_whole(j));
}

inline int as_positive_int(const json& j) {
  as_positive(j);
  return as_int(j);
}

inline bool as_flag(const json& j) {
  if (!j.is_boolean()) refuse("must be true or false, not ", excerpt(dump(j)));
  return j.get<bool>();
}

inline const std::string& as_text(const json& j) {
  if (!j.is_string()) refuse("must be text in quotes, not ", excerpt(dump(j)));
  return j.get_ref<const std::string&>();
}

inline std::string_view as_name(const json& j) { return intern(as_text(j)); }

template <named_enum Enum>
Enum as_enum(const json& j) {
  return parse_name<Enum>("value", as_text(j));
}

template <class Quantity>
Quantity as_quantity(const json& j) {
  return Quantity(as_number(j));
}

template <class Quantity>
Quantity as_positive_quantity(const json& j) {
  return Quantity(as_positive(j));
}

/// A list of up to `most` entries, or one entry without the brackets.
inline std::vector<json> as_short_list(const json& j, std::size_t most) {
  if (!j.is_array()) return std::vector<json>(1, j);
  if (j.empty() || j.size() > most) refuse("must have 1 to ", most, " entries, not ", j.size());
  return {j.begin(), j.end()};
}

inline const json& as_object(const json& j) {
  if (!j.is_object()) refuse("must be an object in braces, not ", excerpt(dump(j)));
  return j;
}
void as_object(json&&) = delete;

/// An object whose keys are all taken by name; `finish` refuses any that was not asked for.
class object_reader {
 public:
  explicit object_reader(const json& j) : object_(as_object(j)) {}

  /// A key that something else reads.
  void allow(std::string_view key) { take(key); }

  /// Calls `use` with the key's value, if it has one.
  template <class Use>
  bool with(std::string_view key, Use use) {
    const json* const value = take(key);
    if (value != nullptr) within(key, [&] { use(*value); });
    return value != nullptr;
  }

  template <class T, class Convert>
  bool optional(std::string_view key, T& target, Convert convert) {
    return with(key, [&](const json& j) { target = convert(j); });
  }

  template <class T, class Convert>
  void required(std::string_view key, T& target, Convert convert) {
    if (!optional(key, target, convert) && missing_.empty()) missing_ = key;
  }

  /// Calls `use` with each entry of a list.
  template <class Use>
  void each(std::string_view key, Use use) {
    const json* const list = take_list(key);
    for (std::size_t i = 0; list != nullptr && i < list->size(); ++i) {
      within(entry_name(key, i), [&] { use((*list)[i]); });
    }
  }

  void format() {
    with("format", [](const json& j) {
      if (as_whole(j) != format_version)
        refuse("is ", dump(j), ", but this rafter reads format ", format_version);
    });
  }

  /// A misspelt key is reported before the required one that it hides.
  void finish() const {
    for (const auto& entry : object_.items()) {
      if (std::find(known_.begin(), known_.end(), entry.key()) == known_.end())
        refuse_unknown("key", entry.key(), known_);
    }
    if (!missing_.empty()) refuse("the key '", missing_, "' is required");
  }

 private:
  // What does not depend on a caller's lambda is kept out of the templates, of which there are hundreds.
  const json* take(std::string_view key) {
    const auto found = object_.find(known_.emplace_back(key));
    return found == object_.end() || found->is_null() ? nullptr : &*found;
  }
  const json* take_list(std::string_view key) {
    const json* const list = take(key);
    if (list != nullptr && !list->is_array())
      refuse(key, ": must be a list in brackets, not ", excerpt(dump(*list)));
    return list;
  }
  static std::string entry_name(std::string_view key, std::size_t i) {
    return std::string(key) + "[" + std::to_string(i) + "]";
  }

  const json& object_;
  std::vector<std::string> known_;
  std::string missing_;
};

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
