// The instructions that access memory, or multiply matrices.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/amdgpu/control.hpp>

namespace rafter::model::following::amdgpu::meaning {

// Cycles until a counter falls, where the model does not decide. They are round figures after the latencies
// that Chips and Cheese measured.
inline constexpr int shared_cycles = 60;
inline constexpr int scalar_cycles = 50;
inline constexpr int vector_cycles = 200;  ///< of a store, or of a load from scratch

/// Where an instruction's lanes go.
struct destination {
  std::optional<memory_space> space{};
  slot address = zero;
  slot enabled = one;
  bool indexed = false;
};

/// A place on the stack is computed unless it is a literal, or s32 or s33, which point to the frame.
inline bool is_computed(const builder& b, const operand& vector, const operand& scalar) {
  return vector.is_vector() || (scalar.is_scalar() && scalar.index != null_register &&
                                scalar.index / 2 != 16 && b.origin_of(scalar).is != scalar_origin::literal);
}

/// The descriptor has the base in 48 bits, then the stride, and in its third word the size: in bytes, or in
/// records if there is an index. Lanes beyond it access nothing. Scratch interleaves its lanes, so there the
/// scalar offset counts the bytes of all.
inline destination through_descriptor(builder& b, std::size_t first, word offset) {
  const operand& index = b.at(first);
  const operand& descriptor = b.at(first + 1);
  const operand& scalar = b.at(first + 2);
  const bool has_index = b.has("idxen");
  const slot own = b.has("offen") ? b.bits(index, has_index ? 1 : 0) : zero;
  if (b.origin_of(descriptor).is == scalar_origin::scratch_descriptor) {
    const slot frame = b.compute([](word a, word, word, word lanes) { return a / lanes; }, b.bits(scalar),
                                 zero, zero, b.code().lanes);
    return {memory_space::local, in_window(b, local_window, own, frame, offset), one,
            is_computed(b, index, scalar)};
  }
  const slot within = sum(b, own, b.literal(offset), zero, low_word);
  const slot base = b.compute(
      [](word low, word high, word skipped, word) { return from_48_bits(low | high << 32) + skipped; },
      b.bits(descriptor), b.bits(descriptor, 1), b.bits(scalar));
  const slot records = has_index ? b.compute([](word n, word stride, word, word) { return n * stride; },
                                             b.bits(index), b.field(b.bits(descriptor, 1), 16, 14))
                                 : zero;
  const slot fits =
      b.compute([](word at, word size, word, word) { return static_cast<word>(at < size); },
                has_index ? b.bits(index) : within, b.bits(descriptor, 2), zero, 0, step_kind::comparison);
  return {memory_space::global, sum(b, base, records, within), fits};
}

/// Of the instructions that have no register for it, and put their lanes side by side.
inline slot lane_offset(builder& b, word bytes = 4) {
  return b.compute([](word lane, word, word, word k) { return lane * k; }, lane_index, zero, zero, bytes);
}

/// The operands from `first` on give the address, and `data` operands stand before a scalar base.
inline destination destination_of(builder& b, std::size_t first, std::size_t data) {
  const word offset = b.number_of("offset");
  if (b.named("buffer")) return through_descriptor(b, first, offset);
  if (b.named("addtid"))
    return {memory_space::global, sum(b, b.pair(b.at(1)), lane_offset(b), b.literal(offset))};
  const operand& vector = b.at(first);
  const operand scalar = first + data + 1 < b.operands.size() ? b.at(first + data + 1) : parse_operand("off");
  if (b.named("scratch"))
    return {memory_space::local, in_window(b, local_window, b.bits(vector), b.bits(scalar), offset), one,
            is_computed(b, vector, scalar)};
  const slot address = flat_address(b, b.bits(vector), b.bits(vector, 1), b.pair(scalar), offset);
  return {b.named("flat") ? std::nullopt : std::optional(memory_space::global), address, one, true};
}

inline access_site& add_access(builder& b, access_kind kind, const destination& to, wait_counter counted,
                               int latency) {
  access_site& site = add_site(b, kind, to.space, to.address, (b.source.bits + 7) / 8);
  site.enabled = to.enabled;
  site.indexed = to.indexed;
  b.out.schedule.sets = counter_for(b, counted);
  b.out.schedule.latency = latency;
  return site;
}

/// Into the first operand, from its word `first` on. A `d16` load keeps the other half.
inline void set_loaded(builder& b, const destination& from, std::size_t first = 0) {
  const operand& to = b.at(0);
  const auto bits = static_cast<word>(b.source.bits);
  for (std::size_t n = 0; n < words_in((b.source.bits + 7) / 8); ++n) {
    slot x = load_word(b, from.address, n);
    if (b.source.kind == 'i' && bits < 32) x = b.field(x, 0, bits, true);
    if (from.enabled != one) x = chosen(b, from.enabled, x, zero);
    if (b.named("d16")) x = b.with_field(b.bits(to), x, b.named("d16_hi") ? 16 : 0, 16);
    b.set(to, x, first + n);
  }
}

inline void store_from(builder& b, const operand& data, slot address) {
  for (std::size_t n = 0; n < std::min<std::size_t>(words_in((b.source.bits + 7) / 8), 4); ++n)
    store_word(b, address, b.named("d16_hi") ? b.field(b.bits(data), 16, 16) : b.bits(data, n), n);
}

/// A load that is coherent beyond its CU, and no mere hint against caching, is one that polls.
inline void load(builder& b) {
  const bool to_shared = b.named("_lds_") || b.has("lds");
  const destination from =
      destination_of(b, to_shared && !(b.named("buffer") && b.operands.size() > 3) ? 0 : 1, 0);
  access_site& site = add_access(b, access_kind::read, from, vector_loads, vector_cycles);
  const bool streams = b.has("slc") || b.has("nt");
  site.polls =
      !streams && (b.has("glc") || b.has("sc1") || b.has("scope:SCOPE_DEV") || b.has("scope:SCOPE_SYS"));
  site.past_l1 = site.polls || b.has("glc");
  site.reloads_spill = b.context.facts.spills;
  if (!to_shared) return b.named("_tr_") ? opaque(b) : set_loaded(b, from);
  const int bytes = site.bytes;
  const slot place = lane_offset(b, bytes > 4 ? 16 : 4);
  add_site(b, access_kind::write, memory_space::shared,
           in_window(b, shared_window, b.bits(scalar_register(m0)), place, b.number_of("offset")), bytes)
      .async = true;
}

/// A `buffer_` instruction has its data first, and the others their address.
inline void store(builder& b) {
  const bool data_first = b.named("buffer");
  const destination to = destination_of(b, data_first ? 1 : 0, 1);
  add_access(b, access_kind::write, to, vector_stores, vector_cycles);
  if (to.space != memory_space::global) store_from(b, b.at(data_first ? 0 : 1), to.address);
}

/// Its registers are taken for the size of a texel, as they are in the formats that compute kernels use.
inline void access_formatted(builder& b) {
  b.source = {'b', 32 * static_cast<int>(std::min<std::size_t>(b.at(0).count, 4))};
  if (b.named("store")) return store(b);
  add_access(b, access_kind::read, destination_of(b, 1, 0), vector_loads, vector_cycles);
  opaque(b);
}

inline void note_update(builder& b, access_site& site) {
  site.swaps = b.named("cmpswap") || b.named("cmpst");
  if (b.source.is_real())
    site.type = b.source.bits == 64 ? element::f64 : (b.source.bits == 32 ? element::f32 : element::f16);
  site.bytes = std::max(site.bytes, 4);
}

inline void set_old_value(builder& b, const access_site& site, slot added) {
  const bool counts = !b.source.is_real() && (b.named("_add") || b.named("_inc"));
  b.set(b.at(0), old_value(b, site, b.named("swap") || b.named("xchg"),
                           counts ? (b.named("_inc") ? one : added) : none));
  if (b.source.bits == 64) b.set(b.at(0), zero, 1);
}

inline void update(builder& b) {
  const bool in_place = b.named("buffer");
  const bool returns = b.has("glc") || b.has("sc0") || io::contains(b.value_of("th"), "RETURN");
  const std::size_t first = in_place || returns ? 1 : 0;
  access_site& site = add_access(b, access_kind::atomic, destination_of(b, first, 1),
                                 returns ? vector_loads : vector_stores, vector_cycles);
  note_update(b, site);
  if (returns) set_old_value(b, site, b.bits(b.at(in_place ? 0 : 2)));
}

/// One place, or for `read2` and `write2` two, whose offsets count elements, or 64 of them.
inline std::vector<destination> shared_places(builder& b, std::size_t address) {
  const auto place = [&](word offset) {
    return destination{memory_space::shared,
                       in_window(b, shared_window, b.bits(b.at(address)), zero, offset)};
  };
  if (b.named("addtid"))
    return {{memory_space::shared, in_window(b, shared_window, b.field(b.bits(scalar_register(m0)), 0, 16),
                                             lane_offset(b), b.number_of("offset"))}};
  if (!io::contains(b.stem, "2")) return {place(b.number_of("offset"))};
  const word unit = static_cast<word>(b.source.bits / 8) * (io::contains(b.stem, "64") ? 64 : 1);
  return {place(unit * b.number_of("offset0")), place(unit * b.number_of("offset1"))};
}

inline void load_shared(builder& b) {
  b.source = b.result;
  std::size_t first = 0;
  for (const destination& from : shared_places(b, 1)) {
    const int bytes = add_access(b, access_kind::read, from, shared_accesses, shared_cycles).bytes;
    b.named("_tr_") ? opaque(b) : set_loaded(b, from, std::exchange(first, words_in(bytes)));
  }
}

inline void store_shared(builder& b) {
  std::size_t data = b.named("addtid") ? 0 : 1;
  for (const destination& to : shared_places(b, 0)) {
    add_access(b, access_kind::write, to, shared_accesses, shared_cycles);
    store_from(b, b.at(data++), to.address);
  }
}

inline void update_shared(builder& b) {
  const bool returns = b.named("_rtn");
  access_site& site = add_access(b, access_kind::atomic, shared_places(b, returns ? 1 : 0)[0],
                                 shared_accesses, shared_cycles);
  note_update(b, site);
  if (returns) set_old_value(b, site, zero);
}

/// Those that only move values between lanes go through LDS too, but not through its banks.
template <void (*Meaning)(builder&)>
void through_shared(builder& b) {
  b.out.schedule.sets = shared_accesses;
  b.out.schedule.latency = shared_cycles;
  Meaning(b);
}

inline destination scalar_destination(builder& b) {
  const bool described = b.named("buffer");
  const auto address = [](word base, word offset, word in_descriptor, word k) {
    return (in_descriptor != 0 ? from_48_bits(base) : base) + offset + k;
  };
  const std::optional<word> immediate = io::number_in(b.at(2).text);
  return {memory_space::global, b.compute(address, b.pair(b.at(1)), immediate ? zero : b.bits(b.at(2)),
                                          described ? one : zero, immediate.value_or(b.number_of("offset")))};
}

/// Arguments and constants come this way, and so may any buffer's contents.
inline void load_scalar(builder& b) {
  const destination from = scalar_destination(b);
  add_access(b, access_kind::read, from, scalar_loads, scalar_cycles).scalar = true;
  set_loaded(b, from);
}

/// A store or an update. No compiler writes them, but people do.
inline void write_scalar(builder& b) {
  const access_kind kind = b.named("atomic") ? access_kind::atomic : access_kind::write;
  access_site& site = add_access(b, kind, scalar_destination(b), scalar_loads, scalar_cycles);
  site.scalar = true;
  if (kind == access_kind::write) return;
  note_update(b, site);
  if (b.has("glc")) set_old_value(b, site, b.bits(b.at(0)));
}

inline void access_image(builder& b) {
  const bool writes = b.named("store");
  b.source = {};
  add_access(b, writes ? access_kind::write : access_kind::read, {memory_space::global, texel_address(b)},
             writes ? vector_stores : vector_loads, vector_cycles);
  if (!writes) opaque(b);
}

inline element product_type(std::string_view written) {
  constexpr std::pair<std::string_view, element> types[] = {
      {"bf16", element::bf16}, {"f16", element::f16}, {"xf32", element::tf32}, {"f32", element::f32},
      {"f64", element::f64},   {"f8", element::f8},   {"fp8", element::f8}};
  for (const auto& [name, type] : types) {
    if (io::contains(written, name)) return type;
  }
  return element::i8;
}

/// MFMA and WMMA. The shape is M x N x K, and an MFMA may do several at once, as its results then show.
inline void multiply_matrices(builder& b) {
  const std::size_t times = b.mnemonic.find('x');
  if (times == std::string_view::npos) refuse("its shape is missing");
  std::string_view rest = b.mnemonic.substr(b.mnemonic.rfind('_', times) + 1);
  std::array<word, 3> shape{};
  for (word& size : shape) {
    const std::string_view digits = rest.substr(0, rest.find_first_not_of("0123456789"));
    size = std::min<word>(io::parse<word>(digits).value_or(0), 128);
    rest.remove_prefix(std::min(rest.size(), digits.size() + (&size != &shape[2] ? 1 : 0)));
  }
  b.out.type = product_type(rest);
  b.out.accumulate = b.result.is_real() ? (b.result.bits == 64 ? element::f64 : element::f32) : element::i32;
  const word results =
      b.named("mfma") ? b.at(0).count * most_lanes / (b.result.bits == 64 ? 2 : 1) : shape[0] * shape[1];
  b.out.products = b.literal(results * shape[2] / (b.mnemonic.starts_with("v_s") ? 2 : 1));
  const slot result = b.unknown(lane_index);
  for (std::size_t n = 0; n < b.at(0).count; ++n) b.set(b.at(0), result, n);
}

}  // namespace rafter::model::following::amdgpu::meaning
#include <rafter/base/restore_macros.inc>
