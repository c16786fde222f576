// Sweeps, random reads and pointer chases. Their accesses are volatile, so the loops are what they seem.
#include <array>
#include <bit>
#include <cstdint>

#include <fmt/format.h>

#include "cpu/microbenchmarks.hpp"

namespace rafter::bench {
namespace {

constexpr std::size_t line = 64;

/// A sweep reads `reads` arrays and writes `writes` others, or updates one in place.
struct pattern {
  const char* name;
  int reads = 0;
  int writes = 0;
  bool in_place = false;
  int nops = 0;    ///< an iteration
  int narrow = 0;  ///< bytes of a scalar access; 0 for the widest vectors
  static constexpr int unroll = 4;
  bool streaming = false;
};

constexpr pattern patterns[] = {
    {.name = "read", .reads = 1},
    {.name = "read 2", .reads = 2},
    {.name = "read 3", .reads = 3},
    {.name = "write", .writes = 1},
    {.name = "write 2", .writes = 2},
    {.name = "update", .reads = 1, .in_place = true},
    {.name = "read 1, write 1", .reads = 1, .writes = 1},
    {.name = "read 3, write 1", .reads = 3, .writes = 1},
    {.name = "read with 30 nops", .reads = 1, .nops = 30},
    {.name = "read with 90 nops", .reads = 1, .nops = 90},
    {.name = "read 1, write 1 with 60 nops", .reads = 1, .writes = 1, .nops = 60},
    {.name = "read words", .reads = 1, .narrow = 8},
    {.name = "stream out", .writes = 1, .streaming = true},
};
constexpr std::size_t plain_read = 0;
constexpr std::size_t plain_write = 3;
constexpr std::size_t padded_read = 8;

/// Uops that take a slot and no pipe. Some cores fuse real nops.
template <int Count>
[[gnu::always_inline]] inline void nops() {
#ifdef __x86_64__
  if constexpr (Count > 0)
    asm volatile(".rept %c0\n xor %%r11d, %%r11d\n .endr" : : "i"(Count) : "r11", "cc");
#else
  if constexpr (Count > 0) asm volatile(".rept %c0\n mov x15, #0\n .endr" : : "i"(Count) : "x15");
#endif
}

template <int Bytes>
struct vector_of {
  using type [[gnu::vector_size(Bytes)]] = std::uint64_t;
};
template <>
struct vector_of<8> {
  using type = std::uint64_t;
};

[[gnu::always_inline]] inline void stream_out(std::byte* to, int bytes) {
  for (int at = 0; at < bytes; at += 16) {
#ifdef __x86_64__
    asm volatile("movntps %%xmm0, (%0)" : : "r"(to + at) : "memory");
#else
    asm volatile("stnp %0, %0, [%0]" : : "r"(to + at) : "memory");
#endif
  }
}

/// The arrays are `apart` bytes from each other, each `bytes` long.
template <std::size_t Index, int Widest>
[[gnu::always_inline]] inline void sweep(std::byte* first, std::size_t bytes, std::size_t apart) {
  constexpr pattern p = patterns[Index];
  using vector = typename vector_of<p.narrow != 0 ? p.narrow : Widest>::type;
  vector value = *reinterpret_cast<vector*>(first);
#pragma GCC unroll 1
  for (std::byte* at = first; at != first + bytes; at += pattern::unroll * sizeof(vector)) {
#pragma GCC unroll 4
    for (int i = 0; i < pattern::unroll; ++i) {
#pragma GCC unroll 4
      for (int array = 0; array < p.reads + p.writes; ++array) {
        std::byte* const address =
            at + static_cast<std::size_t>(array) * apart + static_cast<std::size_t>(i) * sizeof(vector);
        auto* const element = reinterpret_cast<volatile vector*>(address);
        if (array < p.reads) value = *element;
        if (p.streaming) {
          stream_out(address, sizeof(vector));
        } else if (array >= p.reads || p.in_place) {
          *element = value;
        }
      }
    }
    nops<p.nops>();
  }
}

using sweep_function = void (*)(std::byte*, std::size_t, std::size_t);

template <std::size_t Index>
void sweep_128(std::byte* first, std::size_t bytes, std::size_t apart) {
  sweep<Index, 16>(first, bytes, apart);
}

#ifdef __x86_64__
template <std::size_t Index>
[[gnu::target("avx2")]] void sweep_256(std::byte* first, std::size_t bytes, std::size_t apart) {
  sweep<Index, 32>(first, bytes, apart);
}
template <std::size_t Index>
[[gnu::target("avx512f")]] void sweep_512(std::byte* first, std::size_t bytes, std::size_t apart) {
  sweep<Index, 64>(first, bytes, apart);
}
#endif

template <std::size_t... Index>
sweep_function sweep_for(std::size_t index, [[maybe_unused]] int widest,
                         std::index_sequence<Index...> /*all*/) {
#ifdef __x86_64__
  if (widest == 32) return std::array{sweep_256<Index>...}[index];
  if (widest == 64) return std::array{sweep_512<Index>...}[index];
#endif
  return std::array{sweep_128<Index>...}[index];
}

constexpr std::size_t gap_lines = 5;  ///< odd, so that every cache set is used

void strided_read(const std::byte* first, std::size_t rows) {
  for (std::size_t column = 0; column < gap_lines; ++column) {
    const std::byte* const end = first + line * (column + gap_lines * rows);
#pragma GCC unroll 1
    for (const std::byte* at = first + line * column; at != end; at += line * gap_lines) {
      [[maybe_unused]] const std::uint64_t word = *reinterpret_cast<const volatile std::uint64_t*>(at);
    }
  }
}

constexpr int row_nops = 9;  ///< which make a trip 12 uops

/// The same row again and again.
void read_rows(const std::byte* first, std::size_t words, std::size_t rows) {
  for (; rows != 0; --rows) {
#pragma GCC unroll 1
    for (const std::byte* at = first; at != first + 8 * words; at += 8) {
      [[maybe_unused]] const std::uint64_t word = *reinterpret_cast<const volatile std::uint64_t*>(at);
      nops<row_nops>();
    }
  }
}

void column_read(const std::byte* first, std::size_t rows, std::size_t pitch, std::size_t columns) {
  for (const std::byte* top = first; top != first + 8 * columns; top += 8) {
#pragma GCC unroll 1
    for (const std::byte* at = top; at != top + rows * pitch; at += pitch) {
      [[maybe_unused]] const std::uint64_t word = *reinterpret_cast<const volatile std::uint64_t*>(at);
    }
  }
}

constexpr std::uint64_t quarters = 4;

/// The addresses are the high bits of a quadratic sequence: two additions, and nothing to read or wait for.
/// Each serves a load in every quarter of `bytes`, a power of two, so that making them is not what is timed.
template <int Nops>
void random_read(const std::byte* first, std::uint64_t bytes, std::uint64_t& seed, std::uint64_t loads) {
  constexpr std::uint64_t golden = 0x9e3779b97f4a7c15;
  std::uint64_t place = 0;
  std::uint64_t step = seed;
  const std::uint64_t last = step + loads / quarters * golden;
#pragma GCC unroll 1
  for (; step != last; step += golden) {
    place += step;
    const std::uint64_t offset = place >> 32U & (bytes / quarters - line);
#pragma GCC unroll 4
    for (std::uint64_t quarter = 0; quarter < quarters; ++quarter) {
      const std::byte* const start =
          first + quarter * (bytes / quarters + 13 * line);  // off each other's sets
      [[maybe_unused]] const std::uint64_t word =
          *reinterpret_cast<const volatile std::uint64_t*>(start + offset);
      nops<Nops>();
    }
  }
  seed = step;
}

void* chase(void* at, std::size_t links) {
#pragma GCC unroll 1
  for (; links != 0; --links) at = *static_cast<void* volatile*>(at);
  return at;
}

class memory_suite {
 public:
  memory_suite(isa set, const cpu& host, const arena& data, const arena& links, const arena& spread)
      : widest_(vector_bytes(set)), host_(host), data_(data), links_(links), spread_(spread) {}

  std::vector<microbenchmark> all() {
    const auto half_l1 = static_cast<std::size_t>(host_.l1.value) / 2;
    add_primer(half_l1);
    for (const std::size_t index : {plain_read, plain_write, padded_read}) add_sweep("l1", index, half_l1);
    for (const std::size_t index : {plain_read, padded_read}) add_sweep("l1", index, half_l1 * 3 / 4);
    add_threaded("l1", padded_read, half_l1, true);

    for (const cpu_memory level : every<cpu_memory>()) {
      const bool dram = level == cpu_memory::dram;
      const double size = host_.levels[level].size.value;
      if (!dram && size == 0) continue;
      const std::string set(name_of(level));
      const std::size_t bytes = footprint_in(host_, level);
      if (!dram) add_primer(bytes);
      for (std::size_t index = 0; index < std::size(patterns); ++index) {
        if (dram || !patterns[index].streaming) add_sweep(set, index, bytes);
      }
      add_strided(set, bytes);
      add_random<0>(set, bytes);
      add_random<40>(set, bytes);
      add_chase(set, bytes);
      for (const std::size_t index : {plain_read, plain_write}) add_threaded(set, index, bytes, !dram);
      for (const double share : {0.35, 0.6, 0.8, 1.0, 1.4, 2.0}) {
        const auto edge = static_cast<std::size_t>(share * size);
        if (!dram && edge > bytes && edge <= data_.size() / 2) add_sweep(set + " edge", plain_read, edge);
        // L2 and L3 may stream alike, but their latencies tell them apart.
        if (level == cpu_memory::l2 && edge > bytes) add_chase(set + " edge", edge / 4096 * 4096);
      }
    }
    constexpr std::size_t page = 4096;
    for (const std::size_t rows : {1024U, 2048U, 3072U, 6144U}) add_columns("tlb", rows, 5 * page + line);
    for (const std::size_t rows : {64U, 384U, 768U, 1536U, 12288U}) add_columns("sets", rows, page);
    add_columns("sets", 256, page / 4);
    add_cold_column(page);
    for (const std::size_t trips : {24U, 40U, 56U, 80U, 112U, 160U, 256U}) add_short_rows(trips);
    return std::move(found_);
  }

 private:
  /// Caches that adapt their replacement need several passes to settle; DRAM needs none.
  [[nodiscard]] int warm_ups(std::size_t bytes) const {
    return bytes >= footprint_in(host_, cpu_memory::dram) ? 0 : 3;
  }

  microbenchmark make_sweep(const std::string& set, std::size_t index, std::size_t footprint,
                            int threads) const {
    const pattern& p = patterns[index];
    const int width = p.narrow != 0 ? p.narrow : widest_;
    const auto arrays = static_cast<std::size_t>(p.reads) + static_cast<std::size_t>(p.writes);
    const auto team = static_cast<std::size_t>(threads);
    const std::size_t bytes = footprint / arrays / team / 256 * 256;
    const std::size_t apart = (bytes + 4095) / 4096 * 4096 + 13 * line;  // off each other's offset in a page

    dynamic_kernel k{intern(p.name),
                     bytes * team / static_cast<std::size_t>(std::int64_t{pattern::unroll} * width),
                     {.threads = threads}};
    for (int array = 0; array < p.reads + p.writes; ++array) {
      memory_access a = reads<char>(intern(fmt::format("array {}", array)))
                            .stride(pattern::unroll * width)
                            .loop(pattern::unroll, width)
                            .lowered;
      a.bytes = width;
      if (array < p.reads) k.accesses.push_back(a);
      a.kind = access_kind::write;
      a.non_temporal = p.streaming;
      if (array >= p.reads || p.in_place) k.accesses.push_back(a);
    }
    append(k, ops<op::other>(p.nops));
    append(k, loop_overhead());

    const sweep_function run = sweep_for(index, widest_, std::make_index_sequence<std::size(patterns)>());
    std::byte* const first = (threads > 1 ? spread_ : data_).data();
    return {set, k, {[=] { run(first, bytes, apart); }, warm_ups(footprint)}, [=](int thread) {
              run(first + static_cast<std::size_t>(thread) * bytes, bytes, apart);
            }};
  }

  void add_sweep(const std::string& set, std::size_t index, std::size_t footprint) {
    found_.push_back(make_sweep(set, index, footprint, 1));
  }

  /// Lines just fetched from DRAM or shared with another core read slowly until they have been written.
  /// So each level starts with a sweep that is timed like the rest, and then dropped.
  void add_primer(std::size_t footprint) { add_sweep("", plain_write, footprint + footprint / 8); }

  void add_threaded(const std::string& set, std::size_t index, std::size_t footprint, bool each) {
    const auto threads = static_cast<int>(host_.cores);
    if (threads == 1) return;
    const std::size_t beyond_caches = footprint_in(host_, cpu_memory::dram, threads);
    const std::size_t total =
        each ? std::min(footprint * static_cast<std::size_t>(threads), beyond_caches) : beyond_caches;
    found_.push_back(make_sweep(set + " threads", index, total, threads));
    if (each) found_.back().prime_thread = make_sweep("", plain_write, total, threads).on_thread;
  }

  void add_strided(const std::string& set, std::size_t footprint) {
    const std::size_t rows = footprint / line / gap_lines;
    const auto k = kernel("strided read", items(rows, gap_lines),
                          reads<std::uint64_t>("array").stride(8 * gap_lines, 8), loop_overhead());
    found_.push_back({set,
                      to_dynamic(k),
                      {[first = data_.data(), rows] { strided_read(first, rows); }, warm_ups(footprint)}});
  }

  void add_columns(const std::string& set, std::size_t rows, std::size_t pitch) {
    const auto k = kernel("columns", items(rows, line / 8),
                          reads<std::uint64_t>("array").stride(pitch / 8, 1), loop_overhead());
    found_.push_back(
        {set,
         to_dynamic(k),
         {[first = data_.data(), rows, pitch] { column_read(first, rows, pitch, line / 8); }, 3}});
  }

  /// Each call takes the next column, which no cache has.
  void add_cold_column(std::size_t pitch) {
    const std::size_t rows = footprint_in(host_, cpu_memory::dram) / pitch;
    const auto k = kernel("cold column", items(rows), reads<std::uint64_t>("array").stride(pitch / 8),
                          loop_overhead(), cache_state::cold);
    auto run = [first = data_.data(), rows, pitch, column = std::size_t{0}]() mutable {
      constexpr std::size_t apart = 7 * line;  // beyond what prefetchers fetch beside a line
      column_read(first + column++ * apart % pitch, rows, pitch, 1);
    };
    found_.push_back({"sets", to_dynamic(k), {run, 0}});
  }

  void add_short_rows(std::size_t trips) {
    constexpr std::size_t rows = 400;
    const auto k = kernel("short rows", items(trips, rows), reads<std::uint64_t>("array").stride(1, 0),
                          ops<op::other>(row_nops), loop_overhead());
    found_.push_back(
        {"exits", to_dynamic(k), {[first = data_.data(), trips] { read_rows(first, trips, rows); }}});
  }

  /// Two laps in a cache; in DRAM, a stretch of one.
  [[nodiscard]] std::size_t loads_for(std::size_t footprint) const {
    return warm_ups(footprint) > 0 ? 2 * footprint / line : 100'000;
  }

  template <int Nops>
  void add_random(const std::string& set, std::size_t about) {
    const std::size_t footprint = std::bit_floor(about);
    const std::size_t loads = loads_for(about);
    const auto k = kernel(Nops == 0 ? "random read" : "random read with nops", items(loads / quarters),
                          reads<std::uint64_t>("array").random(size_of<char>(footprint)).times(quarters),
                          ops<op::add, std::int64_t>(2), ops<op::shift, std::int64_t>(),
                          ops<op::other>(quarters * Nops + 1), loop_overhead());
    auto run = [first = data_.data(), footprint, loads, counter = std::uint64_t{0}]() mutable {
      random_read<Nops>(first, footprint, counter, loads);
    };
    found_.push_back({set, to_dynamic(k), {run, warm_ups(about)}});
  }

  void add_chase(const std::string& set, std::size_t footprint) {
    const std::size_t loads = loads_for(footprint) / 2;
    void* const start = link_cycle(links_.data() + linked_, footprint / line);
    linked_ += footprint;
    const auto k = kernel("chase", items(loads),
                          reads<std::uint64_t>("links").chase(size_of<char>(footprint)), loop_overhead(0));
    found_.push_back(
        {set,
         to_dynamic(k),
         {[at = start, loads]() mutable { at = chase(at, loads); }, std::min(2, warm_ups(footprint))}});
  }

  int widest_;
  const cpu& host_;
  const arena& data_;
  const arena& links_;
  const arena& spread_;
  std::size_t linked_ = 0;
  std::vector<microbenchmark> found_;
};

}  // namespace

std::size_t memory_benchmark_bytes(const cpu& host) {
  std::size_t bytes =
      (std::size_t{1} << 20U) + 8 * static_cast<std::size_t>(host.levels[cpu_memory::l2].size.value);
  for (const cpu_memory level : every<cpu_memory>()) bytes += footprint_in(host, level);
  return bytes;
}

std::vector<microbenchmark> memory_benchmarks(isa set, const cpu& host, const arena& data, const arena& links,
                                              const arena& spread) {
  return memory_suite(set, host, data, links, spread).all();
}

}  // namespace rafter::bench
