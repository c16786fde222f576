// The memory that a launch sees: its buffers, what is known of their contents, and its tensor maps.
//
// Every buffer, bank of constants and window has a range of addresses to itself, so an address names its
// buffer.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <bitset>
#include <cstring>
#include <memory>

#include <rafter/program/waves/code.hpp>

namespace rafter::model::following {

enum fixed_buffer : std::size_t {
  unknown_buffer,  ///< where pointers lead that were themselves loaded
  shared_window,
  local_window,
  code_window,
  first_bank,
  first_named_buffer = first_bank + 32,
};

inline constexpr int offset_bits = 52;
inline constexpr std::size_t most_buffers = 2048;
inline constexpr word stack_top = 0xfffc00;  ///< in the local window

/// AMD's buffer descriptors keep 48 bits of an address, so the first 256 buffers have their number there too.
/// Beyond those, a descriptor leads to `unknown_buffer`.
inline constexpr int short_offset_bits = 40;

constexpr word base_of(std::size_t buffer) {
  return word{buffer} << offset_bits |
         (buffer >= first_named_buffer && buffer < 256 ? word{buffer} << short_offset_bits : 0);
}
constexpr word from_48_bits(word address) {
  address &= (word{1} << 48) - 1;
  return address | (address + (word{1} << (short_offset_bits - 1))) >> short_offset_bits << offset_bits;
}
/// An address just before a buffer still belongs to it.
constexpr std::size_t buffer_at(word address) { return (address + base_of(1) / 2) >> offset_bits; }
constexpr std::int64_t offset_at(word address) {
  return static_cast<std::int64_t>(address - base_of(buffer_at(address)));
}

inline constexpr word stand_in_limit = 1 << 16;

/// Stands in for a value that is not known: small enough to serve as an index, and the same for the same
/// `seed`.
constexpr word stand_in(word seed) {
  seed = (seed ^ seed >> 31) * 0x9e3779b97f4a7c15;
  return 1 + ((seed ^ seed >> 29) * 0xbf58476d1ce4e5b9 >> 32) % (stand_in_limit - 1);
}

/// Bytes that lie in a file, which is too large to be copied for each launch, or that all have one value.
struct memory_part {
  std::int64_t bytes = 0;
  std::shared_ptr<const char> data{};
  std::uint8_t fill = 0;
  bool is_known = true;

  friend bool operator==(const memory_part&, const memory_part&) = default;
};

struct memory_buffer {
  std::string_view name;
  memory_space space = memory_space::global;
  std::int64_t bytes = 0;  ///< 0 if it is not known
  std::optional<std::uint8_t> fill{};
  std::vector<std::uint8_t> data{};             ///< its first bytes
  std::vector<bool> gaps{};                     ///< those of them that are not known after all; empty if none
  std::map<std::int64_t, memory_part> parts{};  ///< by offset
  std::map<std::int64_t, word> pointers{};      ///< a read tries these, then `parts`, `data` and `fill`

  [[nodiscard]] bool has_contents() const {
    return fill || !data.empty() || !parts.empty() || !pointers.empty();
  }

  friend bool operator==(const memory_buffer&, const memory_buffer&) = default;

  /// Up to 8 bytes.
  [[nodiscard]] std::optional<word> read(std::int64_t offset, std::size_t size) const {
    const auto at = static_cast<std::size_t>(offset);
    word value = 0;
    if (const auto p = pointers.lower_bound(offset + static_cast<std::int64_t>(size) - 8);
        p != pointers.end() && p->first <= offset) {
      std::memcpy(&value, reinterpret_cast<const char*>(&p->second) + (offset - p->first), size);
      return value;
    }
    if (const auto after = parts.upper_bound(offset); after != parts.begin()) {
      const auto& [first, part] = *std::prev(after);
      if (offset + static_cast<std::int64_t>(size) <= first + part.bytes) {
        if (!part.is_known) return std::nullopt;
        part.data ? std::memcpy(&value, part.data.get() + (offset - first), size)
                  : std::memset(&value, part.fill, size);
        return value;
      }
    }
    if (offset >= 0 && at + size <= data.size()) {
      if (!gaps.empty() && gaps[at]) return std::nullopt;
      std::memcpy(&value, &data[at], size);
      return value;
    }
    if (!fill || offset < 0 || offset >= bytes) return std::nullopt;
    std::memset(&value, *fill, size);
    if (at < data.size()) std::memcpy(&value, &data[at], data.size() - at);
    return value;
  }

  void write(std::size_t offset, const void* from, std::size_t size) {
    if (size == 0) return;
    if (offset > data.size() || !gaps.empty()) {
      gaps.resize(data.size(), false);
      gaps.resize(std::max(data.size(), offset + size), true);
      std::fill_n(gaps.begin() + static_cast<std::ptrdiff_t>(offset), size, false);
    }
    data.resize(std::max(data.size(), offset + size));
    std::memcpy(&data[offset], from, size);
  }
  template <number Number>
  void write(std::size_t offset, Number value) {
    write(offset, &value, sizeof value);
  }
};

/// Each list is innermost first.
struct tensor_map {
  word base = 0;
  std::vector<std::int64_t> dims{};
  std::vector<std::int64_t> box{};
  std::vector<std::int64_t> strides{};  ///< bytes; the first is an element's size

  friend bool operator==(const tensor_map&, const tensor_map&) = default;
};

/// A `__constant__` or `__device__` variable.
struct variable {
  std::string name;  ///< mangled
  word address = 0;
  std::size_t bytes = 0;
};

struct address_space {
  std::vector<memory_buffer> buffers;
  std::map<word, tensor_map> tensor_maps;  ///< by their own addresses
  std::vector<variable> variables;

  address_space() : buffers(first_named_buffer, {"constants", memory_space::constant}) {
    buffers[unknown_buffer] = buffers[code_window] = {"(unknown)"};
    buffers[shared_window] = {"shared", memory_space::shared};
    buffers[local_window] = {"local", memory_space::local};
  }

  /// Returns its address.
  word add(memory_buffer b) {
    if (buffers.size() == most_buffers)
      refuse("a launch has at most ", most_buffers, " buffers and variables");
    buffers.push_back(std::move(b));
    return base_of(buffers.size() - 1);
  }

  [[nodiscard]] std::size_t index_at(word address) const {
    return buffer_at(address) < buffers.size() ? buffer_at(address) : std::size_t{unknown_buffer};
  }
  void write(word address, const std::vector<std::uint8_t>& bytes) {
    buffers[index_at(address)].write(static_cast<std::size_t>(offset_at(address)), bytes.data(),
                                     bytes.size());
  }

  /// Up to 8 bytes. It remembers having been asked.
  [[nodiscard]] std::optional<word> read(word address, std::size_t bytes) const {
    const std::size_t index = index_at(address);
    const memory_buffer& b = buffers[index];
    const auto offset = static_cast<std::size_t>(offset_at(address));
    asked_buffers_.set(index);
    if (index == first_bank && offset < b.data.size()) {
      asked_parameters_.resize(b.data.size() + sizeof(word));
      std::fill_n(&asked_parameters_[offset], bytes, 1);
    }
    return b.read(offset_at(address), bytes);
  }

  /// Whether `other` has the same buffers, and the same answers to all that this one has been asked.
  [[nodiscard]] bool answers_like(const address_space& other) const {
    if (buffers.size() != other.buffers.size() || tensor_maps != other.tensor_maps) return false;
    for (std::size_t i = 0; i < buffers.size(); ++i) {
      const memory_buffer& own = buffers[i];
      const memory_buffer& theirs = other.buffers[i];
      if (own.name != theirs.name || own.bytes != theirs.bytes) return false;
      if (i != first_bank && asked_buffers_[i] && own != theirs) return false;
    }
    for (std::int64_t at = 0; at < std::ssize(asked_parameters_); ++at) {
      if (asked_parameters_[static_cast<std::size_t>(at)] != 0 &&
          buffers[first_bank].read(at, 1) != other.buffers[first_bank].read(at, 1))
        return false;
    }
    return true;
  }

 private:
  mutable std::bitset<most_buffers> asked_buffers_;
  mutable std::vector<std::uint8_t> asked_parameters_;  ///< 1 for each such byte of the first bank
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
