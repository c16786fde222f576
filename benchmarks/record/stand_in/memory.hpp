// The device's memory. An allocation is only a range of addresses, with a list of what the host has put
// there, so its size costs nothing.
#pragma once

#include <algorithm>
#include <bit>
#include <map>
#include <set>

#include <rafter/base/math.hpp>

#include "record/stand_in/writer.hpp"

namespace rafter::record {

using address = std::uintptr_t;

inline address address_of(const void* p) { return std::bit_cast<address>(p); }

enum class memory_kind {
  device,
  managed,
  pinned,
  registered,  ///< the program's own, and pinned
};

/// How the stand-in fills the 128 bytes of a tensor map.
struct encoded_map {
  static constexpr std::uint64_t usual_mark = 0x70616d726f736e65;
  std::uint64_t mark = usual_mark;
  address base = 0;
  std::int64_t number = 0;
};

struct allocation {
  struct stretch : part {
    bool has_pointers = false;
    bool is_result = false;  ///< the host reads these bytes back, but they only stand for a kernel's
  };

  address base = 0;
  std::int64_t bytes = 0;
  memory_kind kind = memory_kind::device;
  entry_number number = 0;
  std::map<std::int64_t, stretch> known{};  ///< by offset
  std::string initial{};                    ///< of a variable, as its source has it

  // As the latest launch saw it.
  bool has_changed = true;
  entry_number contents = 0;
  std::vector<address> leads_to{};
  std::int64_t seen_at_wait = 0;
  std::size_t spots = 0;

  [[nodiscard]] bool is_on_host() const {
    return kind == memory_kind::pinned || kind == memory_kind::registered;
  }
  /// Whether the program can read and write it itself.
  [[nodiscard]] bool is_mapped() const { return kind != memory_kind::device; }

  /// With offsets from `first`.
  [[nodiscard]] std::vector<stretch> within(std::int64_t first, std::int64_t size) const {
    std::vector<stretch> found;
    auto s = known.upper_bound(first);
    if (s != known.begin()) --s;
    for (; s != known.end() && s->first < first + size; ++s) {
      stretch cut = s->second;
      const std::int64_t low = std::max(first, cut.offset);
      cut.bytes = std::min(first + size, cut.offset + cut.bytes) - low;
      cut.skip += cut.fill < 0 ? low - cut.offset : 0;
      cut.offset = low - first;
      if (cut.bytes > 0) found.push_back(cut);
    }
    return found;
  }

  /// Whatever `stretches` leave out of those bytes becomes unknown.
  void replace(std::int64_t first, std::int64_t size, const std::vector<stretch>& stretches = {}) {
    has_changed = true;
    split_at(first);
    split_at(first + size);
    known.erase(known.lower_bound(first), known.lower_bound(first + size));
    for (stretch s : stretches) {
      s.offset += first;
      known[s.offset] = s;
    }
  }

 private:
  void split_at(std::int64_t offset) {
    const auto after = known.lower_bound(offset);
    if (after == known.begin()) return;
    stretch& before = std::prev(after)->second;
    if (before.offset + before.bytes <= offset) return;
    stretch rest = within(offset, before.offset + before.bytes - offset)[0];
    before.bytes -= rest.bytes;
    rest.offset = offset;
    known[offset] = rest;
  }
};

class device_memory {
 public:
  explicit device_memory(journal_writer& out) : out_(out) {}

  /// 0 if it is too large. A block that was freed is used again, so that a loop's launches stay alike.
  address allocate(std::size_t size, memory_kind kind, std::string_view symbol = {}) {
    constexpr std::size_t largest = std::size_t{1} << 46;
    constexpr address alignment = 1 << 21;
    if (size > largest) return 0;
    const auto bytes = static_cast<std::int64_t>(size);
    if (std::set<address>& freed = freed_[{kind, bytes}]; !freed.empty() && symbol.empty()) {
      in_use_ += kind == memory_kind::device ? bytes : 0;
      return all_.insert(retired_.extract(freed.extract(freed.begin()).value())).position->first;
    }
    address base = next_;
    if (kind == memory_kind::device) {
      next_ += (size / alignment + 2) * alignment + margin;
      in_use_ += bytes;
    } else {
      void* const mapped =
          mmap(nullptr, size + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
      if (mapped == MAP_FAILED) return 0;
      base = address_of(mapped);
    }
    add(base, bytes, kind, symbol);
    return base;
  }

  void add(address base, std::int64_t bytes, memory_kind kind, std::string_view symbol = {}) {
    out_.append(entry_kind::buffer, packed(buffer{bytes, std::string(symbol)}));
    all_[base] = {base, bytes, kind, ++buffers_};
    lowest_ = std::min(lowest_, base);
  }

  /// False if no allocation starts there.
  bool release(address base) {
    auto node = all_.extract(base);
    if (!node) return false;
    allocation& a = node.mapped();
    if (a.kind == memory_kind::registered) return true;
    if (a.is_mapped()) madvise(std::bit_cast<void*>(base), static_cast<std::size_t>(a.bytes), MADV_DONTNEED);
    in_use_ -= a.is_mapped() ? 0 : a.bytes;
    a.replace(0, a.bytes);
    freed_[{a.kind, a.bytes}].insert(base);
    retired_.insert(std::move(node));
    return true;
  }

  [[nodiscard]] std::int64_t in_use() const { return in_use_; }

  /// The address just past an allocation still belongs to it.
  allocation* holding(address at) {
    if (at < lowest_) return nullptr;
    const auto after = all_.upper_bound(at);
    if (after == all_.begin()) return nullptr;
    allocation& a = std::prev(after)->second;
    return at - a.base <= static_cast<address>(a.bytes) ? &a : nullptr;
  }

  place place_of(address at) {
    const allocation* const a = holding(at);
    return a != nullptr ? place{a->number, static_cast<std::int64_t>(at - a->base)} : place{};
  }

  /// False for the device's addresses that lie outside one allocation.
  bool can_access(address at, std::int64_t bytes) {
    const allocation* const a = holding(at);
    if (a == nullptr) return at != 0 && at < first_address;
    return a->kind == memory_kind::registered || static_cast<std::int64_t>(at - a->base) + bytes <= a->bytes;
  }

  void copy(address to, address from, std::int64_t bytes) {
    allocation* const target = holding(to);
    const allocation* const source = holding(from);
    const bool to_device = target != nullptr && !target->is_mapped();
    const bool from_device = source != nullptr && !source->is_mapped();
    const auto size = static_cast<std::size_t>(bytes);
    if (to_device) {
      target->replace(place_of(to).offset, bytes,
                      from_device ? source->within(place_of(from).offset, bytes)
                                  : uploaded({std::bit_cast<const char*>(from), size}));
      return;
    }
    if (target != nullptr) target->has_changed = true;
    if (!from_device)
      return static_cast<void>(std::memmove(std::bit_cast<char*>(to), std::bit_cast<char*>(from), size));
    set_all(std::bit_cast<char*>(to), size, 0);
    if (from - source->base < source->initial.size())
      source->initial.copy(std::bit_cast<char*>(to), size, from - source->base);
    for (const part& s : source->within(place_of(from).offset, bytes)) {
      char* const first = std::bit_cast<char*>(to) + s.offset;
      if (s.fill < 0) out_.read_kept(s.skip, first, s.bytes);
      if (s.fill >= 0) set_all(first, static_cast<std::size_t>(s.bytes), static_cast<char>(s.fill));
    }
  }

  /// `pattern` is one element.
  void fill(address to, std::int64_t bytes, std::string_view pattern) {
    allocation* const target = holding(to);
    const auto size = static_cast<std::size_t>(bytes);
    if (!is_uniform(pattern)) {
      if (!out_.has_room_for(size)) return forget(to, bytes);
      std::string all;
      while (all.size() < size) all += pattern;
      return copy(to, address_of(all.data()), bytes);
    }
    if (target != nullptr) target->replace(place_of(to).offset, bytes, {filled(bytes, pattern[0])});
    if (target != nullptr && !target->is_mapped()) return;
    set_all(std::bit_cast<char*>(to), size, pattern[0]);
  }

  void forget(address at, std::int64_t bytes = INT64_MAX / 2) {
    if (allocation* const a = holding(at)) a->replace(place_of(at).offset, bytes);
  }

  /// Moves the pointers and tensor maps among `bytes` to `found`, and leaves zeros in their place.
  void take_pointers(std::string& bytes, std::int64_t offset, std::vector<pointer>& found,
                     std::vector<address>& targets) {
    for (std::size_t at = 0; at + sizeof(address) <= bytes.size(); at += sizeof(address)) {
      encoded_map map;
      std::memcpy(&map.base, &bytes[at], sizeof(address));
      const bool is_map = map.base == encoded_map::usual_mark && at + sizeof map <= bytes.size();
      if (is_map) std::memcpy(&map, &bytes[at], sizeof map);
      const allocation* const a = meant_by(map.base);
      if (a == nullptr) continue;
      found.push_back({{a->number, static_cast<std::int64_t>(map.base - a->base)},
                       offset + static_cast<std::int64_t>(at),
                       map.number});
      targets.push_back(a->base);
      std::memset(&bytes[at], 0, is_map ? sizeof map : sizeof(address));
    }
  }

  /// Of the allocations at `open`, and of those that their own pointers lead to.
  std::vector<entry_number> contents_from(std::vector<address> open) {
    std::vector<entry_number> found;
    for (std::size_t i = 0; i < open.size() && i < most_listed; ++i) {
      allocation* const a = holding(open[i]);
      if (a == nullptr) continue;
      bring_up_to_date(*a);
      if (a->contents == 0 || std::find(found.begin(), found.end(), a->contents) != found.end()) continue;
      found.push_back(a->contents);
      open.insert(open.end(), a->leads_to.begin(), a->leads_to.end());
    }
    return found;
  }

  /// The host gets what it put there itself, or zeros or NaNs, in place of a kernel's results.
  void read_back(address to, address from, std::int64_t bytes, bool as_nan) {
    as_nan ? fill(to, bytes, "\xff") : copy(to, from, bytes);
    if (bytes <= largest_flag) return;
    results& r = results_[{to, bytes}];
    r.hash = hash_of({std::bit_cast<const char*>(to), static_cast<std::size_t>(bytes)});
    r.stretches =
        as_nan ? std::vector{filled(bytes, '\xff')} : holding(from)->within(place_of(from).offset, bytes);
    for (allocation::stretch& s : r.stretches) s.is_result = true;
  }

  void count_wait() { ++waits_; }

 private:
  /// As they were handed to the host.
  struct results {
    std::size_t hash = 0;
    std::vector<allocation::stretch> stretches{};
  };

  /// No number that a program passes looks like these addresses, and the host cannot use them.
  static constexpr address first_address = 0x7ff5'ea51'0000'0000;  // a NaN, as a double and as a float
  static constexpr address margin = 1 << 26;  ///< before each, into which code that counts from 1 may point
  static constexpr std::size_t most_listed = 512;  ///< parts or pointers of one allocation

  const allocation* meant_by(address at) {
    if (const allocation* const a = holding(at); a != nullptr || at + margin < first_address) return a;
    const auto next = all_.upper_bound(at);
    return next != all_.end() && next->first - at <= margin ? &next->second : nullptr;
  }

  /// Changes with most writes, at a cost that does not grow with the size.
  static std::size_t spot_check(std::string_view bytes) {
    constexpr std::size_t spots = 61;
    constexpr std::size_t spot = 64;
    std::size_t sum = 0;
    for (std::size_t at = 0; at < bytes.size(); at += std::max(spot, bytes.size() / spots))
      sum = 31 * sum + hash_of(bytes.substr(at, spot));
    return sum;
  }

  /// The host may write mapped memory at any time. It is read again when a spot check shows a change,
  /// or when the host's waits have doubled since the last reading.
  void look_at_mapped(allocation& a) {
    const std::string_view bytes(std::bit_cast<const char*>(a.base), static_cast<std::size_t>(a.bytes));
    const std::size_t spots = spot_check(bytes);
    const bool differs = std::exchange(a.spots, spots) != spots || a.has_changed;
    if (!differs && waits_ <= 2 * a.seen_at_wait) return;
    a.seen_at_wait = waits_;
    if (out_.has_room_for(bytes.size())) {
      a.replace(0, a.bytes, kept(bytes));
    } else if (differs) {
      a.replace(0, a.bytes, not_kept(bytes));
    }
  }

  std::vector<allocation::stretch> not_kept(std::string_view bytes) {
    out_.note(step_kind::caution,
              "an upload of " + std::to_string(math::ceil_div(std::ssize(bytes), 1 << 20)) +
                  " MiB found no room, so its contents are unknown; --keep sets the room");
    return {};
  }

  static bool is_uniform(std::string_view bytes) {
    return bytes.substr(1) == bytes.substr(0, bytes.size() - 1);
  }

  static allocation::stretch filled(std::int64_t bytes, char value) {
    return {{.bytes = bytes, .fill = static_cast<unsigned char>(value)}};
  }

  /// Pages that are zero already stay untouched, and so take no memory.
  static void set_all(char* first, std::size_t size, char value) {
    if (value != 0) return static_cast<void>(std::memset(first, value, size));
    constexpr std::size_t page = 4096;
    for (std::size_t at = 0; at < size; at += page) {
      const std::string_view some(first + at, std::min(page, size - at));
      if (some[0] != 0 || !is_uniform(some)) std::memset(first + at, 0, some.size());
    }
  }

  std::vector<allocation::stretch> kept(std::string_view bytes) {
    if (is_uniform(bytes)) return {filled(std::ssize(bytes), bytes[0])};
    allocation::stretch s{{.bytes = std::ssize(bytes), .skip = out_.keep(bytes)}};
    if (s.skip < 0) return not_kept(bytes);
    for (std::size_t at = 0; at + sizeof(address) <= bytes.size() && !s.has_pointers; at += sizeof(address)) {
      address value = 0;
      std::memcpy(&value, &bytes[at], sizeof value);
      s.has_pointers = meant_by(value) != nullptr;
    }
    return {s};
  }

  /// Results that come back as they were handed out are still unknown to the kernels.
  std::vector<allocation::stretch> uploaded(std::string_view bytes) {
    const auto found = results_.find({address_of(bytes.data()), std::ssize(bytes)});
    return found != results_.end() && found->second.hash == hash_of(bytes) ? found->second.stretches
                                                                           : kept(bytes);
  }

  void bring_up_to_date(allocation& a) {
    if (a.is_mapped()) look_at_mapped(a);
    if (!a.has_changed) return;
    a.has_changed = false;
    a.leads_to.clear();
    contents now{a.number};
    for (auto s = a.known.begin(); s != a.known.end() && now.parts.size() < most_listed; ++s) {
      if (s->second.is_result) continue;
      if (s->second.has_pointers && !list_pointers(s->second, now, a.leads_to)) continue;
      if (!now.parts.empty() && continues(now.parts.back(), s->second)) {
        now.parts.back().bytes += s->second.bytes;
      } else {
        now.parts.push_back(static_cast<const part&>(s->second));
      }
    }
    if (now.parts.size() == most_listed)
      out_.note(step_kind::caution,
                "a buffer was uploaded in over 500 separate pieces, and the contents of the later ones are "
                "unknown");
    a.contents = now.parts.empty() ? 0 : out_.enter(entry_kind::contents, packed(now));
  }

  static bool continues(const part& first, const part& next) {
    return first.offset + first.bytes == next.offset && first.fill == next.fill &&
           (first.fill >= 0 || first.skip + first.bytes == next.skip);
  }

  /// False if there are too many, and then the part counts as unknown.
  bool list_pointers(const part& p, contents& now, std::vector<address>& targets) {
    std::string bytes(static_cast<std::size_t>(p.bytes), '\0');
    out_.read_kept(p.skip, bytes.data(), p.bytes);
    const std::size_t before = now.pointers.size();
    take_pointers(bytes, p.offset, now.pointers, targets);
    if (now.pointers.size() <= most_listed) return true;
    now.pointers.resize(before);
    targets.resize(before);
    return false;
  }

  journal_writer& out_;
  std::map<address, allocation> all_;
  std::map<address, allocation> retired_;
  std::map<std::pair<memory_kind, std::int64_t>, std::set<address>> freed_;
  std::map<std::pair<address, std::int64_t>, results> results_;  ///< by the host's address and size
  address next_ = first_address;
  address lowest_ = first_address;
  entry_number buffers_ = 0;
  std::int64_t in_use_ = 0;
  std::int64_t waits_ = 0;
};

}  // namespace rafter::record
