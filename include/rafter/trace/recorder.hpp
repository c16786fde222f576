// What the threads of a trace did, gathered by source line.
#pragma once

#include <rafter/base/math.hpp>
#include <rafter/kernel/kernel.hpp>

namespace rafter::tracing {

/// A growing list for constant evaluation, where std::vector is several times slower and <vector> not free.
class address_list {
 public:
  constexpr address_list() = default;
  address_list(const address_list&) = delete;
  address_list& operator=(const address_list&) = delete;
  constexpr ~address_list() { release(); }

  /// Owners of arrays of lists call this, because nvcc's constant evaluator skips the elements' destructors.
  constexpr void release() {
    if (at != nullptr) delete[] at;  // nvcc rejects deleting null
    at = nullptr;
  }

  constexpr void push_back(std::int64_t address) {
    if (size == capacity_) grow();
    at[size++] = address;
  }

  std::int64_t* at = nullptr;
  std::int64_t size = 0;

 private:
  constexpr void grow() {
    capacity_ = capacity_ == 0 ? 64 : 4 * capacity_;
    auto* const larger = new std::int64_t[static_cast<std::size_t>(capacity_)];
    for (std::int64_t i = 0; i < size; ++i) larger[i] = at[i];
    release();
    at = larger;
  }

  std::int64_t capacity_ = 0;
};

struct buffer_info {
  std::string_view name{};
  memory_space space = memory_space::global;
  element type = element::i32;
  std::int64_t bytes = 0;  ///< of an element
  double footprint = 0;
};

/// Where a value came from.
struct lineage {
  int depth = 0;    ///< operations on the longest chain that leads to it
  int load = -1;    ///< site of the latest load that it depends on
  int product = 0;  ///< serial number of the multiply that made it, which an add may still fuse
  bool known = true;
};

constexpr lineage merged(const lineage& a, const lineage& b) {
  return {a.depth > b.depth ? a.depth : b.depth, a.load > b.load ? a.load : b.load, 0, a.known && b.known};
}

inline constexpr int widest_wave = 64;
inline constexpr int most_sites = 96;
inline constexpr int most_buffers = 16;

/// One kind of event on one source line.
struct site {
  const char* file = "";
  int line = 0;
  int key = 0;      ///< tells the kinds apart
  int buffer = -1;  ///< -1 for an operation
  access_kind access = access_kind::read;
  op operation = op::other;
  element type = element::i32;
  int next = -1;  ///< in the same bucket

  std::int64_t events = 0;  ///< of the running thread
  address_list addresses;   ///< of the running wave, lane after lane
  int needs = -1;           ///< site whose result forms the address
  bool indirect = false;    ///< the address depends on a loaded value
  bool unknown = false;     ///< and that value is not known
  int last_epoch = -1;
  int epochs = 0;            ///< stretches between barriers in which the running thread came here
  std::uint64_t moment = 0;  ///< a hash of the stores and barriers before each event
  int ticks[2]{};            ///< accesses that a thread had made before its first and its second event here

  [[nodiscard]] constexpr std::int64_t first_address() const {
    return addresses.size > 0 ? addresses.at[0] : 0;
  }
};

class recorder {
 public:
  site sites[most_sites];
  int site_count = 0;
  buffer_info buffers[most_buffers];
  int buffer_count = 0;

  // The running thread.
  int barriers = 0;
  int depth = 0;
  unsigned written = 0;  ///< buffers, a bit each
  bool asked_grid = false;

  constexpr recorder() = default;
  recorder(const recorder&) = delete;
  recorder& operator=(const recorder&) = delete;
  constexpr ~recorder() {
    for (int i = 0; i < site_count; ++i) sites[i].addresses.release();
  }

  constexpr void begin_thread() {
    barriers = depth = tick_ = 0;
    written = 0;
    stores_ = 0;
    for (int i = 0; i < site_count; ++i) {
      sites[i].events = sites[i].epochs = 0;
      sites[i].last_epoch = -1;
    }
  }

  constexpr void forget_addresses() {
    for (int i = 0; i < site_count; ++i) sites[i].addresses.size = 0;
  }

  constexpr int access(int buffer, access_kind kind, std::int64_t address, const lineage& index,
                       const char* file, int line) {
    const int found = site_for(256 + 4 * buffer + static_cast<int>(kind), file, line);
    site& s = sites[found];
    s.buffer = buffer;
    s.access = kind;
    if (s.events < 2) s.ticks[s.events] = tick_;
    tick_ += tick_ < INT32_MAX ? 1 : 0;
    ++s.events;
    s.addresses.push_back(address);
    if (s.last_epoch != barriers) ++s.epochs;
    s.last_epoch = barriers;
    s.moment += stores_ + 1024 * static_cast<std::uint64_t>(barriers);
    if (index.load >= 0 || !index.known) note_indirect(s, index);
    if (kind != access_kind::read) {
      written |= 1U << buffer;
      ++stores_;
    }
    return found;
  }

  /// `buffer[i]` is recorded as a load when it is evaluated. If it turns out to be assigned to, it was none.
  constexpr void withdraw(int load, std::int64_t event) {
    site& s = sites[load];
    const std::int64_t first = s.addresses.size - s.events;
    for (std::int64_t i = first + event + 1; i < s.addresses.size; ++i)
      s.addresses.at[i - 1] = s.addresses.at[i];
    --s.addresses.size;
    --s.events;
  }

  /// An op::fma here is an add, which becomes a multiply-add if a product feeds it.
  constexpr lineage operate(op kind, element type, const lineage& a, const lineage& b, const char* file,
                            int line) {
    lineage result = merged(a, b);
    ++result.depth;
    const bool fused = (a.product | b.product) != 0 && fuse(kind, a, b, result);
    if (kind == op::fma && !fused) kind = op::add;
    const int found = count(kind, type, 1, file, line);
    if (kind == op::mul) {
      result.product = ++products_;
      pending_[products_ % remembered] = {products_, found, fate::open};
    }
    if (result.depth > depth) depth = result.depth;
    return result;
  }

  /// A dependent run of them.
  constexpr lineage multiply_adds(int links, element type, lineage from, const char* file, int line) {
    count(op::fma, type, links, file, line);
    from.depth += links;
    if (from.depth > depth) depth = from.depth;
    return from;
  }

  /// A product that is used for anything but an add must be computed after all.
  constexpr void keep(const lineage& value) {
    product& p = pending_[value.product % remembered];
    if (value.product == 0 || p.serial != value.product) return;
    if (p.state == fate::fused) ++sites[p.site].events;
    p.state = fate::kept;
  }

 private:
  enum class fate { open, fused, kept };
  struct product {
    int serial = 0;
    int site = 0;
    fate state = fate::open;
  };
  static constexpr int remembered = 64;
  static constexpr int bucket_count = 128;

  constexpr int count(op kind, element type, int events, const char* file, int line) {
    const int found = site_for(static_cast<int>(kind) * 16 + static_cast<int>(type), file, line);
    sites[found].operation = kind;
    sites[found].type = type;
    sites[found].events += events;
    return found;
  }

  constexpr bool fuse(op kind, const lineage& a, const lineage& b, lineage& result) {
    const lineage& fused = b.product != 0 ? b : a;
    const lineage& other = b.product != 0 ? a : b;
    product& p = pending_[fused.product % remembered];
    if (other.product != 0) keep(other);
    if (kind != op::fma || p.serial != fused.product) {
      keep(fused);
      return false;
    }
    if (p.state == fate::open) {
      --sites[p.site].events;
      p.state = fate::fused;
    }
    result.depth = fused.depth > other.depth ? fused.depth : other.depth + 1;
    return true;
  }

  constexpr void note_indirect(site& s, const lineage& index) {
    const buffer_info& b = buffers[s.buffer];
    if (!index.known && b.footprint == 0) {
      refuse("an index loaded from memory needs the buffer's size: give buffer<T>(\"", b.name, "\", size)");
    }
    keep(index);
    s.indirect = true;
    s.unknown = s.unknown || !index.known;
    if (index.load > s.needs) s.needs = index.load;
  }

  constexpr int site_for(int key, const char* file, int line) {
    int& bucket = buckets_[(line * 7 + key) % bucket_count];
    for (int i = bucket - 1; i >= 0; i = sites[i].next) {
      if (sites[i].line == line && sites[i].key == key) return i;
    }
    if (site_count == most_sites)
      refuse("a traced body has at most 96 kinds of event by line; split it, or declare it");
    site& s = sites[site_count];
    s.file = file;
    s.line = line;
    s.key = key;
    s.next = bucket - 1;
    bucket = ++site_count;
    return site_count - 1;
  }

  int buckets_[bucket_count]{};
  product pending_[remembered];
  int products_ = 0;
  int tick_ = 0;
  std::uint64_t stores_ = 0;
};

}  // namespace rafter::tracing
