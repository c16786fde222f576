// What a kernel finds when it starts: its registers, its dispatch packet and its hidden arguments, as LLVM's
// "User Guide for AMDGPU Backend" lays them out.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/isa/amdgpu/builder.hpp>
#include <rafter/program/waves/wave.hpp>

namespace rafter::model::following::amdgpu {

// The first bank of constants holds the dispatch packet, the queue and the arguments.
inline constexpr std::size_t packet_block = 4;  ///< three halves
inline constexpr std::size_t packet_grid = 12;  ///< three words, in threads
inline constexpr std::size_t packet_shared = 28;
inline constexpr std::size_t queue_offset = 64;
inline constexpr std::size_t queue_apertures = queue_offset + 0x40;
inline constexpr std::size_t arguments_offset = 256;

/// The fields of a kernel's descriptor.
struct start_settings {
  const kernel_descriptor& d;

  [[nodiscard]] bool has_user_registers(unsigned nth) const { return (d.properties >> nth & 1) != 0; }
  [[nodiscard]] std::size_t lanes() const { return (d.properties >> 10 & 1) != 0 ? 32 : 64; }
  [[nodiscard]] int register_granules() const { return static_cast<int>(d.resources1 & 63) + 1; }
  [[nodiscard]] bool spans_two_units() const { return (d.resources1 >> 29 & 1) != 0; }
  [[nodiscard]] bool has_scratch() const { return (d.resources2 & 1) != 0; }
  [[nodiscard]] std::size_t user_registers() const { return d.resources2 >> 1 & 31; }
  [[nodiscard]] bool has_block_id(std::size_t axis) const { return (d.resources2 >> (7 + axis) & 1) != 0; }
  [[nodiscard]] bool has_block_info() const { return (d.resources2 >> 10 & 1) != 0; }
  [[nodiscard]] std::size_t thread_axes() const { return (d.resources2 >> 11 & 3) + 1; }
  [[nodiscard]] std::size_t preloaded_words() const { return d.preload & 127; }
  [[nodiscard]] std::size_t first_preloaded_word() const { return d.preload >> 7; }
};

/// Builds the steps that set those of the first registers which the code uses.
class prologue_writer {
 public:
  explicit prologue_writer(decoding_context& c)
      : context_(c), settings_{c.facts.descriptor}, b_(c.code.prologue, c) {}

  void write() {
    give_user_registers();
    give_block_ids();
    give_thread_ids();
    b_.finish();
  }

 private:
  void give(std::size_t index, slot value, register_file file = register_file::scalar) {
    if (context_.uses(file, index)) b_.set_slot(context_.register_slot(file, index), value);
  }

  /// The descriptor of scratch, three pointers, the dispatch's number, and more about scratch.
  void give_user_registers() {
    constexpr std::pair<std::size_t, word> kinds[] = {{4, 0},
                                                      {2, base_of(first_bank)},
                                                      {2, base_of(first_bank) + queue_offset},
                                                      {2, base_of(first_bank) + arguments_offset},
                                                      {2, 0},
                                                      {2, 0},
                                                      {1, 0}};
    std::size_t next = 0;
    for (unsigned nth = 0; nth < std::size(kinds); ++nth) {
      for (std::size_t n = 0; n < kinds[nth].first && settings_.has_user_registers(nth); ++n)
        give(next++, b_.literal(n < 2 ? kinds[nth].second >> 32 * n & low_word : 0));
    }
    for (std::size_t n = 0; n < std::min<std::size_t>(settings_.preloaded_words(), 32); ++n)
      give(next++, context_.constant_slot(
                       {context_.code.parameter_address + 4 * (settings_.first_preloaded_word() + n), 4}));
  }

  slot packed(slot x, slot y, slot z, word bits) {
    return b_.compute([](word p, word q, word r, word k) { return p | q << k | r << 2 * k; }, x, y, z, bits);
  }

  void give_block_ids() {
    const auto id = [this](std::size_t axis) { return settings_.has_block_id(axis) ? block_x + axis : zero; };
    std::size_t next = settings_.user_registers();
    for (std::size_t axis = 0; axis < 3; ++axis) {
      if (settings_.has_block_id(axis)) give(next++, id(axis));
    }
    if (settings_.has_block_info()) give(next++, b_.unknown());
    if (settings_.has_scratch() && !context_.generation.hardware_scratch) give(next, zero);
    if (context_.generation.version < 12) return;
    give(first_ttmp + 9, block_x);
    give(first_ttmp + 7, packed(id(1), id(2), zero, 16));
    give(first_ttmp + 8, b_.compute([](word wave, word, word, word) { return wave << 25; }, wave_index));
  }

  void give_thread_ids() {
    const auto id = [this](std::size_t axis) {
      return axis < settings_.thread_axes() ? thread_x + axis : zero;
    };
    if (context_.generation.packs_thread_ids)
      return give(0, packed(id(0), id(1), id(2), 10), register_file::vector);
    for (std::size_t axis = 0; axis < std::min<std::size_t>(settings_.thread_axes(), 3); ++axis)
      give(axis, id(axis), register_file::vector);
  }

  decoding_context& context_;
  start_settings settings_;
  step_builder b_;
};

/// Code object 4 reads its launch from the packet, and later ones from hidden arguments.
inline void write_dispatch(const kernel_facts& k, launch_setup& launch) {
  memory_buffer& bank = launch.memory.buffers[first_bank];
  const auto put = [&](std::string_view kind, auto value) {
    if (const auto found = k.hidden.find(kind); found != k.hidden.end())
      bank.write(arguments_offset + found->second, value);
  };
  for (std::size_t n = 0; n < 3; ++n) {
    const std::string axis(1, "xyz"[n]);
    const auto block = static_cast<std::uint16_t>(launch.block[static_cast<int>(n)]);
    const auto grid = static_cast<std::uint32_t>(launch.grid[static_cast<int>(n)]);
    if (static_cast<double>(launch.grid[static_cast<int>(n)]) * block > UINT32_MAX)
      refuse("a grid cannot launch with 2^32 threads or more along ", axis);
    bank.write(packet_block + 2 * n, block);
    bank.write(packet_grid + 4 * n, grid * block);
    put("hidden_block_count_" + axis, grid);
    put("hidden_group_size_" + axis, block);
    put("hidden_remainder_" + axis, std::uint16_t{0});
    put("hidden_global_offset_" + axis, word{0});
  }
  const auto dynamic = static_cast<std::uint32_t>(launch.dynamic_shared);
  const auto shared_base = static_cast<std::uint32_t>(base_of(shared_window) >> 32);
  const auto local_base = static_cast<std::uint32_t>(base_of(local_window) >> 32);
  bank.write(packet_block + 6, std::uint16_t{0});
  bank.write(packet_shared, k.descriptor.shared_bytes + dynamic);
  bank.write(queue_apertures, shared_base);
  bank.write(queue_apertures + 4, local_base);
  put("hidden_grid_dims", std::uint16_t{3});
  put("hidden_dynamic_lds_size", dynamic);
  put("hidden_shared_base", shared_base);
  put("hidden_private_base", local_base);
}

}  // namespace rafter::model::following::amdgpu
#include <rafter/base/restore_macros.inc>
