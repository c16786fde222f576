// A launch's arguments and symbols, from JSON to bytes, buffers and tensor maps.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/compiled/binary.hpp>
#include <rafter/io/compiled/parameters.hpp>

namespace rafter::io::detail {

/// A raw file's bytes, or those of a NumPy array without its header.
inline std::vector<std::uint8_t> read_array(const std::filesystem::path& path) {
  const std::string whole = read_bytes(path);
  std::string_view data = whole;
  if (data.starts_with("\x93NUMPY")) {
    const std::size_t length_bytes = data.size() > 6 && data[6] > 1 ? 4 : 2;
    std::size_t length = 0;
    if (data.size() >= 8 + length_bytes) std::memcpy(&length, &data[8], length_bytes);
    if (data.size() < 8 + length_bytes + length) refuse("is cut short, within its header");
    const std::string_view header = data.substr(8 + length_bytes, length);
    if (contains(header, "'>") || contains(header, "'|O")) refuse("must hold little-endian numbers");
    data.remove_prefix(8 + length_bytes + length);
  } else if (path.extension() == ".npy") {
    refuse("is no NumPy array: it does not start as numpy.save writes it");
  }
  return {data.begin(), data.end()};
}

/// Rounded towards zero, which is all that following a kernel needs.
inline std::uint16_t half_bits(float value) {
  const auto bits = std::bit_cast<std::uint32_t>(value);
  const int exponent = std::clamp(static_cast<int>(bits >> 23 & 0xff) - 112, 0, 31);
  return static_cast<std::uint16_t>(
      (bits >> 16 & 0x8000) |
      (exponent == 0 ? 0 : static_cast<unsigned>(exponent) << 10 | (bits >> 13 & 0x3ff)));
}

/// A value as it lies in memory.
struct laid_out {
  std::vector<std::uint8_t> bytes{};
  std::size_t alignment = 1;
  std::vector<std::pair<std::size_t, following::tensor_map>> tensor_maps{};  ///< that lie in it, by offset

  template <number Number>
  static laid_out of(Number value, std::size_t size = sizeof(Number)) {
    laid_out v{std::vector<std::uint8_t>(size), size};
    std::memcpy(v.bytes.data(), &value, size);
    return v;
  }
};

/// Each file is mapped once, so that equal contents have equal addresses.
inline const mapped_file& mapped_once(const std::filesystem::path& path) {
  static std::mutex guard;
  static std::map<std::string, mapped_file> all;
  const std::scoped_lock lock(guard);
  return all.try_emplace(stamp_of(path), path).first->second;
}

class argument_reader {
 public:
  /// Files are relative to `folder`.
  argument_reader(following::address_space& memory, std::filesystem::path folder)
      : memory_(memory), folder_(std::move(folder)) {}

  /// `type.bytes` is the room that it must fill, or 0 if that is not known.
  laid_out lay_out(const json& j, const parameter_type& type) {
    if (j.is_number() || j.is_boolean() || j.is_null()) return lay_out_number(j, type);
    if (j.is_array()) return lay_out_fields(j);
    if (!j.is_object())
      refuse(R"(must be a number, a buffer such as {"buffer": "a", "bytes": 4096}, or a struct, not )",
             excerpt(dump(j)));
    if (j.size() == 1) {
      if (const std::optional<parameter_type> forced = forced_type(j.begin().key()))
        return within(j.begin().key(), [&] { return lay_out_number(j.front(), *forced); });
    }
    if (j.contains("tensor_map") && (type.bytes == tensor_map_bytes || !j.contains("buffer")))
      return {std::vector<std::uint8_t>(tensor_map_bytes),
              64,
              {{0, within("tensor_map", [&] { return as_tensor_map(j["tensor_map"]); })}}};
    object_reader in(j);
    laid_out value;
    if (j.contains("buffer")) {
      if (type.kind == parameter_kind::real) refuse("is a buffer, but the parameter is a ", type.name);
      value = laid_out::of(pointer_to(in));
    } else if (!in.with("fields", [&](const json& fields) { value = lay_out_fields(fields); }) &&
               !in.with("data", [&](const json& file) { value.bytes = array_in(file); })) {
      in.required("hex", value, [](const json& digits) { return from_hex(as_text(digits)); });
      in.each("pointers", [&](const json& entry) { place_pointer(entry, value); });
      in.each("tensor_maps", [&](const json& entry) { place_tensor_map(entry, value); });
    }
    in.finish();
    return value;
  }

  void write(following::word address, const laid_out& value) {
    memory_.write(address, value.bytes);
    for (const auto& [offset, map] : value.tensor_maps) memory_.tensor_maps[address + offset] = map;
  }

  /// An entry of "buffers": what is known of an allocation, and of the variable that it may be.
  void set_contents(const json& j) {
    object_reader in(j);
    std::vector<following::word> homes{pointer_to(in)};
    const std::int64_t size = memory_.buffers[following::buffer_at(homes[0])].bytes;
    in.with("symbol", [&](const json& name) {
      for (const following::variable& v : memory_.variables) {
        if (demangle(v.name) == demangle(as_text(name))) homes.push_back(v.address);
      }
    });
    const auto set_at_homes = [&](auto following::memory_buffer::*list, std::int64_t at, const auto& value) {
      for (const following::word home : homes)
        (memory_.buffers[memory_.index_at(home)].*list)[following::offset_at(home) + at] = value;
    };
    in.each("contents", [&](const json& entry) {
      object_reader fields(entry);
      const following::memory_part part = part_in(fields);
      set_at_homes(&following::memory_buffer::parts, place_in(fields, size, part.bytes), part);
      fields.finish();
    });
    in.each("pointers", [&](const json& entry) {
      object_reader fields(entry);
      const std::int64_t at = place_in(fields, size, sizeof(following::word));
      const following::word target = pointer_to(fields);
      fields.finish();
      set_at_homes(&following::memory_buffer::pointers, at, target);
    });
    in.each("tensor_maps", [&](const json& entry) {
      object_reader fields(entry);
      const auto at = static_cast<following::word>(place_in(fields, size, tensor_map_bytes));
      const following::tensor_map map = tensor_map_in(fields);
      for (const following::word home : homes) memory_.tensor_maps[home + at] = map;
    });
    in.finish();
  }

 private:
  static constexpr std::size_t tensor_map_bytes = 128;
  static constexpr std::int64_t most_before_buffer = 1 << 26;  ///< code that counts from 1 points there
  static constexpr std::int64_t most_buffer_bytes = std::int64_t{1} << 48;

  static std::optional<parameter_type> forced_type(const std::string& key) {
    using enum parameter_kind;
    if (key == "f16" || key == "bf16") return parameter_type{key == "f16" ? half : bfloat, key, 2};
    const std::size_t bits =
        key.empty() ? 0 : parse<std::size_t>(std::string_view(key).substr(1)).value_or(0);
    if (!std::has_single_bit(bits) || bits < (key[0] == 'f' ? 32 : 8) || bits > 64 ||
        !contains("fiu", key.substr(0, 1)))
      return std::nullopt;
    return parameter_type{key[0] == 'f' ? real : integer, key, bits / 8};
  }

  /// Where nothing gives the type, a number with a point is a float.
  static laid_out lay_out_number(const json& j, const parameter_type& type) {
    using enum parameter_kind;
    const double value =
        j.is_null() ? 0 : (j.is_boolean() ? static_cast<double>(j.get<bool>()) : as_number(j));
    const parameter_kind kind =
        type.kind != unknown ? type.kind : (j.is_number_float() ? (type.bytes == 2 ? half : real) : integer);
    const bool needs_eight = j.is_null() || (kind == integer && (value < INT32_MIN || value > UINT32_MAX));
    const std::size_t bytes = type.bytes != 0 ? type.bytes : (needs_eight ? 8 : (j.is_boolean() ? 1 : 4));
    if (kind == pointer && value != 0)
      refuse("is a number, but the parameter is a ", type.name,
             R"(: give a buffer, as NAME:SIZE or {"buffer": "a", "bytes": 4096})");
    if (bytes > 8 || !std::has_single_bit(bytes) || (kind == real && bytes < 4))
      refuse("is a number, but the parameter has ", bytes, " bytes: give its fields");
    if (kind == real && bytes == 8) return laid_out::of(value);
    const auto narrow = static_cast<float>(
        std::clamp<double>(value, std::numeric_limits<float>::lowest(), std::numeric_limits<float>::max()));
    if (kind == real) return laid_out::of(narrow);
    if (kind == half || kind == bfloat)
      return laid_out::of(kind == half ? half_bits(narrow) : std::bit_cast<std::uint32_t>(narrow) >> 16, 2);
    const double range = std::ldexp(1, static_cast<int>(8 * bytes));
    if (value != std::floor(value)) refuse("is ", dump(j), ", but the parameter is a whole number");
    if (!j.is_number_unsigned() ? value < -range / 2 || value >= range : bytes < 8 && value >= range)
      refuse("is ", dump(j), ", which does not fit the parameter's ", bytes, " bytes");
    if (j.is_number_integer()) return laid_out::of(j.get<std::uint64_t>(), bytes);
    return laid_out::of(value < 0 ? static_cast<std::uint64_t>(static_cast<std::int64_t>(value))
                                  : static_cast<std::uint64_t>(value),
                        bytes);
  }

  /// As C lays a struct out.
  laid_out lay_out_fields(const json& fields) {
    if (!fields.is_array()) refuse("must be a list in brackets, not ", excerpt(dump(fields)));
    laid_out whole;
    const auto align = [&whole](std::size_t to) {
      whole.bytes.resize((whole.bytes.size() + to - 1) / to * to);
    };
    for (std::size_t i = 0; i < fields.size(); ++i) {
      const laid_out field = within("[" + std::to_string(i) + "]", [&] { return lay_out(fields[i], {}); });
      align(field.alignment);
      for (const auto& [offset, map] : field.tensor_maps)
        whole.tensor_maps.emplace_back(whole.bytes.size() + offset, map);
      whole.bytes.insert(whole.bytes.end(), field.bytes.begin(), field.bytes.end());
      whole.alignment = std::max(whole.alignment, field.alignment);
    }
    align(whole.alignment);
    if (whole.bytes.empty()) whole.bytes.push_back(0);
    return whole;
  }

  static laid_out from_hex(std::string_view digits) {
    laid_out value;
    for (; !digits.empty(); digits.remove_prefix(2)) {
      const std::optional<std::uint8_t> byte =
          digits.size() > 1 ? parse<std::uint8_t>(digits.substr(0, 2), 16) : std::nullopt;
      if (!byte) refuse("must be two hexadecimal digits for each byte, not '", excerpt(digits, 8), "'");
      value.bytes.push_back(*byte);
    }
    value.alignment =
        value.bytes.empty() ? 1 : std::min<std::size_t>(8, value.bytes.size() & (0 - value.bytes.size()));
    return value;
  }

  /// Of so many `bytes`, in something of `size`.
  static std::int64_t place_in(object_reader& in, std::int64_t size, std::int64_t bytes) {
    std::int64_t at = 0;
    in.required("at", at, as_whole);
    if (at < 0 || at + bytes > size)
      refuse("at: ", bytes, " bytes from ", at, " do not fit the ", size, " that there are");
    return at;
  }

  static std::uint8_t as_byte(const json& j) {
    if (as_int(j) > 255) refuse("must be a byte, 0 to 255, not ", dump(j));
    return static_cast<std::uint8_t>(as_int(j));
  }

  static std::int64_t as_size(const json& j) { return as_positive(j), as_whole(j); }

  following::memory_part part_in(object_reader& in) const {
    following::memory_part part;
    std::int64_t skip = 0;
    in.required("bytes", part.bytes, as_size);
    in.optional("skip", skip, as_whole);
    const bool has_data = in.with("data", [&](const json& name) {
      const mapped_file& file = *within(as_text(name), [&] { return &mapped_once(folder_ / as_text(name)); });
      if (skip < 0 || skip + part.bytes > static_cast<std::int64_t>(file.size))
        refuse(as_text(name), ": is cut short: it has ", file.size, " bytes");
      part.data = {file.data, file.data.get() + skip};
    });
    part.is_known = in.optional("fill", part.fill, as_byte) || has_data;
    return part;
  }

  void place_pointer(const json& entry, laid_out& value) {
    object_reader in(entry);
    const std::int64_t at = place_in(in, std::ssize(value.bytes), sizeof(following::word));
    const following::word address = pointer_to(in);
    in.finish();
    std::memcpy(value.bytes.data() + at, &address, sizeof address);
  }

  void place_tensor_map(const json& entry, laid_out& value) {
    object_reader in(entry);
    const std::int64_t at = place_in(in, std::ssize(value.bytes), tensor_map_bytes);
    value.tensor_maps.emplace_back(at, tensor_map_in(in));
  }

  [[nodiscard]] std::vector<std::uint8_t> array_in(const json& file) const {
    return within(as_text(file), [&] { return read_array(folder_ / as_text(file)); });
  }

  /// One name is one allocation, so its size and contents need be given only once.
  following::word pointer_to(object_reader& in) {
    using namespace model::following;
    memory_buffer given;
    std::int64_t offset = 0;
    std::optional<tensor_map> map;
    in.required("buffer", given.name, as_name);
    in.optional("bytes", given.bytes, as_size);
    in.optional("offset", offset, as_whole);
    in.optional("fill", given.fill, as_byte);
    in.with("data", [&](const json& file) { given.data = array_in(file); });
    in.with("tensor_map", [&](const json& j) { map = as_tensor_map(j); });
    if (given.name.empty()) return 0;  // `finish` says what is missing

    const auto [named, is_new] = named_.try_emplace(given.name);
    if (is_new)
      named->second =
          memory_.add({given.name, memory_space::global,
                       given.bytes != 0 ? given.bytes : static_cast<std::int64_t>(given.data.size())});
    memory_buffer& b = memory_.buffers[buffer_at(named->second)];
    if (b.bytes == 0) refuse("the buffer ", b.name, " needs its size, as bytes");
    if (given.bytes != 0 && given.bytes != b.bytes)
      refuse("the buffer ", b.name, " has ", b.bytes, " bytes elsewhere, and ", given.bytes, " here");
    if (b.bytes > most_buffer_bytes) refuse("bytes: must be under 2^48");
    if (offset < -most_before_buffer || offset > b.bytes)
      refuse("offset: must lie within the buffer's ", b.bytes, " bytes, or at most 64 MiB before them");
    if (given.data.size() > static_cast<std::size_t>(b.bytes))
      refuse("data: has ", given.data.size(), " bytes, and the buffer only ", b.bytes,
             "; is its type as narrow as the kernel's?");
    if (given.fill) b.fill = given.fill;
    if (!given.data.empty()) b.data = std::move(given.data);
    if (map) memory_.tensor_maps[named->second + static_cast<word>(offset)] = *map;
    return named->second + static_cast<word>(offset);
  }

  following::tensor_map as_tensor_map(const json& j) {
    object_reader in(j);
    return tensor_map_in(in);
  }

  following::tensor_map tensor_map_in(object_reader& in) {
    constexpr std::int64_t largest_box = 256;
    const auto as_sizes = [](const json& j) {
      std::vector<std::int64_t> sizes;
      for (const json& entry : as_short_list(j, 5)) sizes.push_back(as_whole(entry));
      if (std::any_of(sizes.begin(), sizes.end(), [](std::int64_t n) { return n < 0; }))
        refuse("must not be negative");
      return sizes;
    };
    following::tensor_map map{pointer_to(in)};
    std::int64_t element = 1;
    in.required("type", element, [](const json& j) {
      const std::optional<parameter_type> type = forced_type(as_text(j));
      return type ? static_cast<std::int64_t>(type->bytes) : bytes_in(as_enum<rafter::element>(j));
    });
    in.required("dims", map.dims, as_sizes);
    in.required("box", map.box, as_sizes);
    in.optional("strides", map.strides, as_sizes);
    in.with("swizzle", as_int);
    in.finish();
    if (map.box.size() != map.dims.size()) refuse("box and dims must have as many entries");
    if (map.strides.size() < map.dims.size()) map.strides.insert(map.strides.begin(), element);
    double boxed = 1;
    for (std::size_t d = 0; d < map.dims.size(); ++d) {
      const double span =
          static_cast<double>(map.strides[d]) * static_cast<double>(std::max(map.dims[d], largest_box));
      if (span > 0x1p56) refuse("dims and strides overflow");
      if (map.box[d] < 1 || map.box[d] > largest_box) refuse("box: each entry must be 1 to 256");
      if (map.strides.size() == d + 1 && d + 1 < map.dims.size())
        map.strides.push_back(map.strides[d] * map.dims[d]);
      boxed *= static_cast<double>(map.box[d]);
    }
    if (boxed * static_cast<double>(element) > 0x1p18) refuse("box: is larger than any shared memory");
    return map;
  }

  following::address_space& memory_;
  std::filesystem::path folder_;
  std::map<std::string_view, following::word> named_;
};

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
