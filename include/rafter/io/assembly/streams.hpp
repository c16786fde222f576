// A loop's accesses as streams through buffers, and the items that go with them.
//
// By default the loop goes round its data many times, so that entering and leaving it cost nothing. Where the
// sizes of its nest are known, or follow from a footprint, it makes the nest's own pass.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <fmt/format.h>

#include <rafter/io/assembly/described.hpp>
#include <rafter/isa/core.hpp>

namespace rafter::io::assembly::detail {

/// Where a loop stands in its function.
struct loop_place {
  const sized_nest* sizes = nullptr;
  std::size_t number = 0;
  std::vector<std::size_t> levels{};     ///< it and up to two loops round it; none to go round and round
  std::map<int, std::string> buffers{};  ///< the user's names, by register
};

class stream_builder {
 public:
  stream_builder(const function& f, const loop& l, const cpu& d, const loop_options& options,
                 const loop_place& place)
      : f_(f), loop_(l), d_(d), options_(options), place_(place) {}

  /// The flows follow every loop, with concrete addresses. Where the nest has a stride too, that wins: it
  /// sees through shifts, and further back than the code that leads straight into the loop.
  void prefer_nest_strides(std::vector<member_flow>& flows) const {
    for (std::size_t m = 0; m < flows.size() && place_.sizes != nullptr; ++m) {
      const auto line = place_.sizes->start_and_stride(loop_.body[m].at, place_.number);
      if (!line) continue;
      const bool on_stack = place_.sizes->sweep_of(loop_.body[m].at, place_.number, 1)
                                ->buffer.contains(stack_pointer_of(f_.set()));
      if (on_stack && flows[m].motion != motion::scattered) continue;  // the flows know the frame's alignment
      flows[m].address = line->first;
      flows[m].stride = std::llround(std::copysign(std::ceil(std::abs(line->second)), line->second));
      flows[m].motion = flows[m].stride == 0 ? motion::fixed : motion::steady;
      flows[m].uneven = false;
    }
  }

  memory_access access(std::size_t m, const member_flow& flow, access_kind kind) {
    const instruction& i = f_.code[loop_.body[m].at];
    const auto swept = place_.levels.empty()
                           ? std::nullopt
                           : place_.sizes->sweep_of(loop_.body[m].at, place_.number, place_.levels.size());
    const std::size_t s = swept ? stream_for(i, *swept) : stream_for(i, flow);
    memory_access a = access_of(i, kind);
    a.buffer = streams[s].buffer;
    a.counts[0] = loop_.body[m].weight * i.memory_count;
    if (i.kind == op::gather) {
      a.bytes = bytes_in(i.type);
      a.counts[0] *= i.lanes;
    }
    if (swept) {
      for (const double stride : swept->strides) a.stride.push_back(std::llround(stride));
      a.offset = std::llround(swept->offset);
    } else if (flow.motion == motion::scattered) {
      a.random = flow.chases ? randomness::cycle : randomness::uniform;
      a.batch = flow.chases && options_.footprint.value > 0 ? 1 : 0;
    } else {
      a.stride.push_back(flow.motion == motion::unknown ? static_cast<std::int64_t>(d_.line.value)
                                                        : streams[s].stride);
      a.offset = static_cast<std::int64_t>(flow.address - origins_[s].address);
      if (flow.motion == motion::fixed && is_in_stack_frame(i))
        a.offset -= (a.offset % a.bytes + a.bytes) % a.bytes;
    }
    if (a.counts[0] > 1 && a.random == randomness::none) a.step.push_back(a.bytes);
    return a;
  }

  /// Unrolled code repeats one access at even steps. Those merge, to stay within the limit on accesses.
  void keep(const memory_access& a, dynamic_kernel& k) const {
    for (memory_access& like : k.accesses) {
      const auto traits = [](const memory_access& x) {
        return std::tie(x.buffer, x.kind, x.bytes, x.type, x.fused, x.invariant, x.non_temporal, x.indexed,
                        x.stride);
      };
      const bool continues = a.random != randomness::none || a.stride.bytes[0] == 0 ||
                             (a.offset == like.offset + a.bytes * static_cast<std::int64_t>(like.counts[0]) &&
                              like.counts[0] >= 1 && a.counts[0] >= 1);
      if (traits(like) != traits(a) || !continues || loop_.body.size() < limits::accesses / 2) continue;
      like.counts[0] += a.counts[0];
      like.chain += a.chain;
      if (a.random == randomness::none) like.step = {{a.bytes}, 1};
      return;
    }
    k.accesses.push_back(a);
  }

  /// Streams and tables share the footprint.
  void set_items(dynamic_kernel& k) const {
    constexpr double least_trips = 1 << 20;
    double advance = 0;
    double tables = 0;
    for (const loop_stream& s : streams) {
      advance += s.advance(d_.line.value);
      tables += s.motion == motion::scattered ? 1 : 0;
      if (s.motion == motion::scattered) k.origin.guessed.add(describing::assumption::unknown_addresses);
      if (s.motion == motion::unknown) k.origin.guessed.add(describing::assumption::assumed_sizes);
    }
    const double total = options_.footprint.value > 0 ? options_.footprint.value : d_.l1.value / 3;
    const double share = total / std::max(1.0, tables + (advance > 0 ? 1 : 0));
    const double lap = advance > 0 ? std::max(1.0, std::floor(share / advance)) : 1;
    k.items =
        static_cast<std::int64_t>(std::max(lap * std::ceil(least_trips / lap), tables > 0 ? share / 16 : 0));
    if (!place_.levels.empty()) k.items = {trips_at(0), trips_at(1), trips_at(2)};
    for (memory_access& a : k.accesses) {
      const double swept = place_.levels.empty() ? lap * std::abs(static_cast<double>(a.stride.bytes[0])) : 0;
      const double bytes = a.random != randomness::none ? share : swept;
      if (bytes > 0) a.footprint = data_size(std::ceil(bytes / 64) * 64);
    }
  }

  std::vector<loop_stream> streams;

 private:
  struct origin {
    std::uint64_t address = 0;
    std::uint64_t table = 0;
    std::optional<std::set<int>> buffer{};
  };

  /// Compilers align what they spill.
  [[nodiscard]] bool is_in_stack_frame(const instruction& i) const {
    const int frame_pointer = f_.set() == instruction_set::aarch64 ? 29 : 5;
    return i.memory->base == stack_pointer_of(f_.set()) || i.memory->base == frame_pointer;
  }

  [[nodiscard]] std::int64_t trips_at(std::size_t level) const {
    return level < place_.levels.size() ? std::llround(place_.sizes->trips(place_.levels[level]).value_or(1))
                                        : 1;
  }

  std::size_t add_stream(const instruction& i, motion moves, std::int64_t stride, origin from) {
    const char* const role =
        moves == motion::fixed ? "fixed" : (moves == motion::scattered ? "table" : (i.stores ? "out" : "in"));
    const auto named = from.buffer && from.buffer->size() == 1 ? place_.buffers.find(*from.buffer->begin())
                                                               : place_.buffers.end();
    streams.push_back({intern(named != place_.buffers.end() ? named->second
                                                            : fmt::format("{} {}", role, streams.size() + 1)),
                       moves, stride});
    origins_.push_back(std::move(from));
    return streams.size() - 1;
  }

  std::size_t stream_for(const instruction& i, const sweep& swept) {
    const std::int64_t stride = std::llround(swept.strides[0]);
    for (std::size_t s = 0; s < streams.size(); ++s) {
      if (origins_[s].buffer == swept.buffer) return s;
    }
    return add_stream(i, stride == 0 ? motion::fixed : motion::steady, stride, {.buffer = swept.buffer});
  }

  /// Accesses that move alike and lie near each other are in one buffer.
  std::size_t stream_for(const instruction& i, const member_flow& flow) {
    constexpr std::uint64_t near = 1U << 28U;
    // Indexed look-ups from one base are in one table, wherever they land.
    const bool indexed = flow.motion == motion::scattered && i.memory->index != no_register;
    const std::uint64_t table = indexed ? flow.base : 0;
    for (std::size_t s = 0; s < streams.size(); ++s) {
      const std::int64_t slack = flow.uneven ? std::abs(flow.stride) / 2 : 0;  // its mean is an estimate
      if (streams[s].motion == flow.motion && std::abs(streams[s].stride - flow.stride) <= slack &&
          (flow.address - origins_[s].address + near < 2 * near || (indexed && origins_[s].table == table)))
        return s;
    }
    return add_stream(i, flow.motion, flow.stride, {flow.address & ~std::uint64_t{63}, table});
  }

  const function& f_;
  const loop& loop_;
  const cpu& d_;
  const loop_options& options_;
  const loop_place& place_;
  std::vector<origin> origins_;
};

}  // namespace rafter::io::assembly::detail
#include <rafter/base/restore_macros.inc>
