// A description as the C++ that declares it.
#pragma once

#include <fmt/ranges.h>

#include <rafter/io/cpp_text.hpp>
#include <rafter/kernel/kernel.hpp>

namespace rafter::io {
namespace detail {

inline std::string_view cpp_type(element type) {
  constexpr std::string_view spelt[] = {"double",       "float",      "types::tf32",  "types::f16",
                                        "types::bf16",  "types::f8",  "std::int64_t", "std::int32_t",
                                        "std::int16_t", "std::int8_t"};
  return spelt[index_of(type)];
}

inline std::string cpp_refinements(const term& t) {
  std::string out;
  if (t.chain > 0) out += fmt::format(".chain({})", t.chain);
  if (t.lane_use != 1) out += fmt::format(".lane_use({})", t.lane_use);
  if (t.per != once_per::item) out += fmt::format(".per_{}()", name_of(t.per));
  if (t.active > 0) out += fmt::format(".active({})", t.active);
  if (t.fused) out += ".fused()";
  if (t.invariant) out += ".invariant()";
  return t.label.empty() ? out : out + fmt::format(".labelled({})", cpp_string(t.label));
}

/// Distances count whole accesses where they can, and bytes where they cannot.
inline std::string cpp_pattern(const memory_access& a) {
  std::int64_t unit = a.offset % a.bytes == 0 ? a.bytes : 1;
  for (const distances* d : {&a.stride, &a.block_stride, &a.step}) {
    for (int i = 0; i < d->given; ++i) unit = d->bytes[i] % a.bytes == 0 ? unit : 1;
  }
  std::string out = unit == a.bytes ? "" : ".in_bytes()";
  const auto listed = [&](const char* call, const distances& d) {
    std::vector<std::int64_t> scaled(d.bytes, d.bytes + d.given);
    for (std::int64_t& distance : scaled) distance /= unit;
    if (d.given > 0) out += fmt::format(".{}({})", call, fmt::join(scaled, ", "));
  };
  listed("stride", a.stride);
  listed("block_stride", a.block_stride);
  for (int loop = 0; loop < a.step.given; ++loop)
    out += fmt::format(".loop({}, {})", a.counts[loop], a.step.bytes[loop] / unit);
  if (a.step.given == 0 && a.count() != 1) out += fmt::format(".times({})", a.count());
  return a.offset == 0 ? out : out + fmt::format(".offset({})", a.offset / unit);
}

inline std::string cpp_term(const memory_access& a) {
  element type = a.type;
  if (a.bytes % bytes_in(type) != 0) type = a.bytes % 4 == 0 ? element::i32 : element::i8;
  const std::int64_t lanes = a.bytes / bytes_in(type);
  std::string out =
      fmt::format("{}s<{}{}>({}){}", name_of(a.kind), cpp_type(type),
                  lanes > 1 ? fmt::format(", {}", lanes) : "", cpp_string(a.buffer), cpp_pattern(a));
  const auto sized = [&out](const char* call, data_size size) {
    out += size.value > 0 ? fmt::format(".{}({:.0f}_B)", call, size.value) : "";
  };
  const auto counted = [&out](const char* call, double n) {
    out += n > 0 ? fmt::format(".{}({})", call, n) : "";
  };
  sized(a.random == randomness::cycle ? "chase" : (a.random == randomness::uniform ? "random" : "footprint"),
        a.footprint);
  sized("random_within", a.window);
  if (a.random == randomness::cycle && a.batch == 0) out += ".batch(0)";
  counted("batch", a.batch);
  counted("conflicts", a.conflicts);
  counted("sectors", a.sectors);
  if (!a.after.empty()) out += fmt::format(".after({})", cpp_string(a.after));
  if (a.space == memory_space::shared) out += ".shared()";
  if (a.async) out += ".async()";
  if (a.non_temporal) out += ".non_temporal()";
  if (a.cache != cache_state::inherit) out += fmt::format(".{}()", name_of(a.cache));
  return out + cpp_refinements(a);
}

inline std::string cpp_term(const operation& o) {
  std::string out = fmt::format("ops<op::{}, {}{}>({})", name_of(o.kind), cpp_type(o.type),
                                o.lanes > 1 ? fmt::format(", {}", o.lanes) : "", o.count);
  if (o.mispredict > 0) out += fmt::format(".mispredicted({})", o.mispredict);
  if (o.accumulate != element::f32) out += fmt::format(".accumulate(element::{})", name_of(o.accumulate));
  return out + cpp_refinements(o);
}

}  // namespace detail

/// A header that defines `rafter::described::NAME`.
inline std::string kernel_header(const kernel_view& k) {
  const launch& l = k.launch;
  std::string parts = fmt::format("items({}, {}, {})", k.items.x, k.items.y, k.items.z);
  if (k.items.y * k.items.z == 1) parts = fmt::format("items({})", k.items.x);
  if (l.block != launch().block || l.grid != launch().grid ||
      l.registers + l.max_resident + l.shared.value + l.barriers > 0 || l.mode != launch().mode ||
      l.threads > 1) {
    parts += fmt::format(
        ",\n    launch{{.block = {{{}, {}, {}}}, .grid = {{{}, {}, {}}}, .registers = {}, .shared = "
        "{:.0f}_B, .max_resident = {}, .mode = launch_mode::{}, .barriers = {}, .threads = {}}}",
        l.block.x, l.block.y, l.block.z, l.grid.x, l.grid.y, l.grid.z, l.registers, l.shared.value,
        l.max_resident, name_of(l.mode), l.barriers, l.threads);
  }
  if (k.cache == cache_state::cold) parts += ", cache_state::cold";
  for (const memory_access& a : k.accesses) parts += ",\n    " + detail::cpp_term(a);
  for (const operation& o : k.ops) parts += ",\n    " + detail::cpp_term(o);
  return fmt::format(
      "// Generated by rafter, format 1.\n#pragma once\n\n#include <rafter/rafter.hpp>\n\nnamespace "
      "rafter::described {{\n\nusing namespace rafter::literals;\n\n"
      "inline constexpr auto {} = rafter::kernel(\n    {}, {});\n\n}}  // namespace rafter::described\n",
      cpp_identifier(std::string(k.name) + "_kernel", "the"), cpp_string(k.name), parts);
}

}  // namespace rafter::io
