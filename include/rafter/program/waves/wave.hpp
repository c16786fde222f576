// One wave's registers, and the steps of an instruction carried out on them.
//
// What is not known is replaced by a stand-in and marked as guessed. Computing goes on with it, so an address
// that is a loaded row plus the lane's column still shows as contiguous.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <unordered_set>

#include <rafter/program/waves/memory.hpp>
#include <rafter/program/waves/slice.hpp>

namespace rafter::model::following {

struct lane_values {
  lane_words of{};
  lane_mask guessed = 0;
  word doubtful_bits = ~word{0};  ///< of the guessed lanes; the other bits are known
  bool uniform = true;            ///< all lanes hold the same
  word origins = 0;
  word loaded_at = 0;  ///< the wave's `work` at the latest load that it depends on

  void doubt(lane_mask lanes) {
    guessed |= lanes;
    doubtful_bits = ~word{0};
  }

  [[nodiscard]] lane_mask where_true(lane_mask among) const {
    if (uniform) return of[0] != 0 ? among : 0;
    lane_mask lanes = 0;
    for (std::size_t lane = 0, end = std::bit_width(among); lane < end; ++lane)
      lanes |= static_cast<lane_mask>(of[lane] != 0) << lane;
    return lanes & among;
  }
};

/// A launch's blocks, and the memory that they start with.
struct launch_setup {
  extents grid = 1;
  extents block = 1;
  extents cluster = 1;
  std::int64_t dynamic_shared = 0;
  address_space memory{};
  double units = 1;  ///< of the device, over which the blocks spread

  [[nodiscard]] std::size_t threads() const { return static_cast<std::size_t>(block.total()); }
  [[nodiscard]] std::size_t waves(std::size_t lanes) const { return (threads() + lanes - 1) / lanes; }
};

/// The place of a block in the grid. An axis starts at 0, where one of `extents` starts at 1.
using block_place = std::array<std::int64_t, 3>;

struct wave_registers {
  std::vector<lane_values> slots;  ///< the code's, then the words of the stack from its start
  std::vector<word> stored_at;     ///< `work` at the last store to each of those words
  std::size_t width = least_lanes;
  lane_mask threads = 0;  ///< the lanes that the block has threads for
  lane_mask alive = 0;    ///< with masks, every lane until the wave ends
  std::size_t index = 0;  ///< in its block
  word work = 0;          ///< steps taken, which serve as its clock

  [[nodiscard]] lane_mask enabled() const {
    return slots[enabled_low].of[0] | slots[enabled_high].of[0] << 32;
  }

  /// Those that a mask which depends on unknown data may or may not have enabled.
  [[nodiscard]] lane_mask perhaps_enabled() const {
    const auto doubt = [this](slot s) {
      return slots[s].guessed != 0 ? slots[s].doubtful_bits & low_word : 0;
    };
    return (doubt(enabled_low) | doubt(enabled_high) << 32) & threads;
  }

  void enable(lane_mask lanes) {
    for (const slot s : {enabled_low, enabled_high}) {
      slots[s] = {};
      slots[s].of.fill(s == enabled_low ? lanes & low_word : lanes >> 32);
    }
  }
};

/// The lanes for which a condition holds.
struct lane_test {
  lane_mask holds = 0;
  lane_mask guessed = 0;
};

class step_machine {
 public:
  bool trying = false;  ///< a trip is being tried out of turn, and must leave memory as it is
  bool blind = false;   ///< and shared memory does not hold what that trip would find there
  bool arguments_assumed =
      false;                  ///< the arguments are assumed, so no number that comes of them is really huge
  bool anywhere = false;      ///< the wave stands for every wave, so its place counts as guessed
  bool stored_known = false;  ///< set whenever a known value goes to shared memory
  bool took_ticket = false;
  std::uint64_t ticket_waves = 0;  ///< those of a block that take tickets, a bit each

  step_machine(const sliced_kernel& kernel, const launch_setup& launch)
      : kernel_(kernel), launch_(launch), width_(kernel.code.lanes), every_lane_(first_lanes(width_)) {
    for (const constant& c : kernel.code.constants) {
      const bool is_used = kernel.uses_constant[constants_.size()];
      lane_values& v = constants_.emplace_back();
      const std::optional<word> value =
          c.bytes == 0 || !is_used ? c.value : read(c.value, static_cast<std::size_t>(c.bytes));
      v.of.fill(value.value_or(stand_in(c.value)));
      v.guessed = value ? 0 : every_lane_;
      v.origins = c.bytes == 0 ? 0 : parameter_bit(c.value);
    }
  }

  void start_block(const block_place& place) {
    place_ = place;
    rank_ = 0;
    for (int axis = 3; axis-- > 0;)
      rank_ = rank_ * static_cast<word>(launch_.cluster[axis]) +
              static_cast<word>(place[static_cast<std::size_t>(axis)] % launch_.cluster[axis]);
    shared_.clear();
    if (!overwritten_.empty()) overwritten_.clear();
  }

  void start_wave(wave_registers& w, std::size_t index) {
    w.slots.resize(kernel_.code.slots);
    w.stored_at.clear();
    w.width = width_;
    w.index = index;
    w.work = 0;
    w.threads = first_lanes(std::min(width_, launch_.threads() - index * width_));
    w.alive = kernel_.code.has_masks ? every_lane_ : w.threads;
    w.enable(w.threads);
    const auto give = [&](slot s, auto of_lane) {
      lane_values& v = w.slots[s] = {};
      for (std::size_t lane = 0; lane < width_; ++lane) v.of[lane] = of_lane(static_cast<unsigned>(lane));
      v.uniform = std::all_of(v.of.data(), v.of.data() + width_, [&v](word x) { return x == v.of[0]; });
    };
    const auto first = static_cast<unsigned>(index * width_);
    const auto row = static_cast<unsigned>(launch_.block.x);
    const auto rows = static_cast<unsigned>(launch_.block.y);
    give(thread_x, [&](unsigned lane) { return (first + lane) % row; });
    give(thread_y, [&](unsigned lane) { return (first + lane) / row % rows; });
    give(thread_z, [&](unsigned lane) { return (first + lane) / (row * rows); });
    for (std::size_t axis = 0; axis < 3; ++axis)
      give(block_x + axis, [&](unsigned /*lane*/) { return static_cast<word>(place_[axis]); });
    give(lane_index, [](unsigned lane) { return lane; });
    give(wave_index, [index](unsigned /*lane*/) { return index; });
    give(cluster_rank, [this](unsigned /*lane*/) { return rank_; });
    for (slot s = thread_x; anywhere && s <= cluster_rank; ++s) w.slots[s].doubt(every_lane_);
    give(tickets_taken, [](unsigned /*lane*/) { return word{0}; });
    execute(kernel_.code.prologue, w, w.alive, 0);
  }

  [[nodiscard]] const lane_values& at(const wave_registers& w, slot s) const {
    return s < first_constant ? w.slots[s] : constants_[s - first_constant];
  }

  [[nodiscard]] lane_test guard_of(const instruction& i, const wave_registers& w, lane_mask lanes) const {
    if (i.masked) lanes &= w.enabled();
    if (i.guard == one) return {i.guard_negated ? 0 : lanes};
    const lane_values& guard = at(w, i.guard);
    return {guard.where_true(lanes) ^ (i.guard_negated ? lanes : 0), lanes & guard.guessed};
  }

  /// The lanes in `doubtful` may or may not take part, so what they write or keep is guessed, unless they
  /// would have no use for the old value.
  void execute(const instruction& i, wave_registers& w, lane_mask guarded, lane_mask doubtful) {
    constexpr word work_of_floats = 6;
    w.work += i.steps.size() * (is_floating(i.type) ? work_of_floats : 1) * (width_ / least_lanes);
    for (const step& s : i.steps) {
      const lane_mask lanes = s.replaces ? guarded | doubtful : guarded;
      if (lanes == 0 && s.kind != step_kind::ballot) {
        if (s.to != none) w.slots[s.to].doubt(s.whole_wave ? every_lane_ : doubtful);
        continue;
      }
      if (s.kind == step_kind::store) {
        store(s, kernel_.code.sites[i.first_site], w, lanes, doubtful);
        continue;
      }
      const lane_values& a = at(w, s.a);
      const lane_values& b = at(w, s.b);
      const lane_values& c = at(w, s.c);
      result_.guessed = a.guessed | b.guessed | c.guessed;
      result_.doubtful_bits = ~word{0};
      result_.uniform = a.uniform && b.uniform && c.uniform;
      result_.origins = a.origins | b.origins | c.origins | (doubtful != 0 ? at(w, i.guard).origins : 0);
      result_.loaded_at = std::max({a.loaded_at, b.loaded_at, c.loaded_at});
      if (s.gap != none) keep_gap(w.slots[s.gap], a, b, i.masked ? lanes : every_lane_);
      if (s.kind == step_kind::load) {
        load(s, kernel_.code.sites[i.first_site], w, lanes);
      } else if (s.kind == step_kind::ticket) {
        take_ticket(a, b, c, w, lanes);
      } else if (s.kind == step_kind::ballot) {
        take_ballot(a, lanes, s.k);
      } else if (s.kind == step_kind::gather) {
        gather(a, b);
      } else {
        compute(s, {a.of.data(), b.of.data(), c.of.data(), s.k, lanes, result_.uniform ? 1 : width_}, a, b,
                c);
      }
      assign(w.slots[s.to], s.whole_wave || is_temporary(s.to) || lanes == w.alive ? every_lane_ : lanes);
      if (doubtful != 0 && !s.replaces) w.slots[s.to].doubt(s.whole_wave ? every_lane_ : doubtful);
    }
  }

  /// Global contents that the block changes are known no longer, nor is shared memory that a copy or an
  /// update hits.
  void overwrite(std::size_t buffer, std::int64_t offset, std::int64_t bytes) {
    if (trying) return;
    if (buffer == shared_window) {
      const auto from = static_cast<std::size_t>(offset);
      for (std::size_t i = from; i < std::min(from + static_cast<std::size_t>(bytes), shared_.size()); ++i)
        shared_[i].known = false;
      return;
    }
    for (std::int64_t i = 0; i < bytes; i += 4)
      overwritten_.insert((base_of(buffer) + static_cast<word>(offset + i)) / 4);
  }

  /// The top byte of a shared address is the rank of the block that has it.
  static constexpr word shared_offset_mask = 0xffffff;

 private:
  struct shared_byte {
    std::uint8_t value = 0;
    bool written = false;
    bool known = false;
  };
  static constexpr word most_shared_bytes = 1 << 18;
  static constexpr word most_stack_bytes = 1 << 15;  // that are remembered

  [[nodiscard]] std::optional<word> read(word address, std::size_t bytes) const {
    return launch_.memory.read(address, bytes);
  }

  [[nodiscard]] word parameter_bit(word address) const {
    const kernel_code& code = kernel_.code;
    if (address - code.grid_address < 3 * sizeof(std::uint32_t)) return from_grid;
    for (std::size_t i = 0; code.parameters && i < code.parameters->size(); ++i) {
      if (address - code.parameter_address - (*code.parameters)[i].offset < (*code.parameters)[i].bytes)
        return word{1} << std::min(i, traced_parameters - 1);
    }
    return 0;
  }

  void keep_gap(lane_values& gap, const lane_values& a, const lane_values& b, lane_mask lanes) const {
    for (std::size_t lane = 0; lane < width_; ++lane)
      gap.of[lane] = has_lane(lanes, lane) ? (a.of[lane] - b.of[lane]) & low_word : 0;
    gap.guessed = a.guessed | b.guessed;
    gap.uniform = a.uniform && b.uniform && lanes == every_lane_;
  }

  void take_ballot(const lane_values& votes, lane_mask lanes, word first) {
    lanes &= low_word << first;
    result_.of[0] = votes.where_true(lanes) >> first;
    result_.doubtful_bits = (votes.guessed & lanes) >> first;
    result_.guessed = result_.doubtful_bits != 0 ? every_lane_ : 0;
    result_.uniform = true;
  }

  void gather(const lane_values& values, const lane_values& sources) {
    result_.uniform = sources.uniform;
    result_.guessed = sources.guessed;
    if (sources.guessed == 0) result_.doubtful_bits = values.doubtful_bits;
    for (std::size_t lane = 0; lane < (sources.uniform ? 1 : width_); ++lane) {
      const std::size_t from = sources.of[lane] & (width_ - 1);
      result_.of[lane] = values.of[from];
      if (has_lane(values.guessed, from))
        result_.guessed |= sources.uniform ? every_lane_ : lane_mask{1} << lane;
    }
  }

  void compute(const step& s, step_inputs in, const lane_values& a, const lane_values& b,
               const lane_values& c) {
    if (s.kind == step_kind::across || s.kind == step_kind::across_uniform) {
      result_.uniform = s.kind == step_kind::across_uniform;
      in.lanes = result_.uniform ? 1 : width_;
      result_.guessed = (result_.guessed & in.active) != 0 ? every_lane_ : 0;
    }
    lane_words ordinary;
    if (s.kind == step_kind::range_check) {
      for (std::size_t lane = 0; lane < width_; ++lane)
        ordinary[lane] = arguments_assumed || has_lane(a.guessed, lane) ? stand_in(0) : a.of[lane];
      in.a = ordinary.data();
      result_.guessed = 0;
      result_.origins |= from_range_check;
    }
    s.compute(result_.of.data(), in);
    if (s.kind == step_kind::unknown) result_.guessed = every_lane_;
    if (s.kind == step_kind::unknown && s.k == from_polling) result_.origins |= from_polling;
    if (s.kind == step_kind::choice && result_.guessed != 0) narrow_doubt(s, in, {&a, &b, &c});
  }

  /// Only those lanes and bits stay in doubt that change when the doubtful bits of the inputs do.
  void narrow_doubt(const step& s, step_inputs in, const std::array<const lane_values*, 3>& inputs) {
    const std::size_t lanes = in.lanes;
    std::array<lane_words, 3> flipped;
    unsigned guessed_inputs = 0;
    for (std::size_t i = 0; i < inputs.size(); ++i) {
      if (inputs[i]->guessed == 0) continue;
      guessed_inputs |= 1U << i;
      for (std::size_t lane = 0; lane < lanes; ++lane)
        flipped[i][lane] =
            inputs[i]->of[lane] ^
            (lanes == 1 || has_lane(inputs[i]->guessed, lane) ? inputs[i]->doubtful_bits & low_word : 0);
    }
    lane_mask changed = 0;
    result_.doubtful_bits = 0;
    for (unsigned tried = guessed_inputs; tried != 0; tried = (tried - 1) & guessed_inputs) {
      const auto input = [&](std::size_t i) {
        return ((tried >> i & 1U) != 0 ? flipped[i] : inputs[i]->of).data();
      };
      lane_words other;
      s.compute(other.data(), {input(0), input(1), input(2), in.k, in.active, lanes});
      for (std::size_t lane = 0; lane < lanes; ++lane) {
        result_.doubtful_bits |= other[lane] ^ result_.of[lane];
        changed |= static_cast<lane_mask>(other[lane] != result_.of[lane]) << lane;
      }
    }
    result_.guessed &= lanes == 1 && changed != 0 ? every_lane_ : changed;
  }

  void assign(lane_values& to, lane_mask lanes) {
    if (lanes == every_lane_) {
      for (std::size_t first = 0; first < width_; first += least_lanes) {
        if (result_.uniform) {
          std::fill_n(&to.of[first], least_lanes, result_.of[0]);
        } else {
          std::copy_n(&result_.of[first], least_lanes, &to.of[first]);
        }
      }
      to.guessed = result_.guessed;
      to.doubtful_bits = result_.doubtful_bits;
      to.uniform = result_.uniform;
      to.origins = result_.origins;
      to.loaded_at = result_.loaded_at;
      return;
    }
    to.uniform = to.uniform && result_.uniform && to.of[0] == result_.of[0];
    for (const std::size_t lane : lanes_in{lanes}) to.of[lane] = result_.of[result_.uniform ? 0 : lane];
    to.doubtful_bits = result_.doubtful_bits | ((to.guessed & ~lanes) != 0 ? to.doubtful_bits : 0);
    to.guessed = (to.guessed & ~lanes) | (result_.guessed & lanes);
    to.origins |= result_.origins;
    to.loaded_at = std::max(to.loaded_at, result_.loaded_at);
  }

  /// A stack grows down from its top, or up from 0. Nothing beyond the part that is remembered.
  [[nodiscard]] std::size_t stack_slot(word address) const {
    const word depth = std::min(stack_top - 1 - (address & low_word), address & low_word);
    return depth < most_stack_bytes ? kernel_.code.slots + depth / 4 : none;
  }

  /// Whether all lanes go to one word of the stack, as those of a spill do.
  static bool is_whole_word(const lane_values& addresses, const access_site& site) {
    return addresses.uniform && addresses.guessed == 0 && site.bytes >= 4 && addresses.of[0] % 4 == 0 &&
           buffer_at(addresses.of[0]) == local_window;
  }

  void load(const step& s, const access_site& site, wave_registers& w, lane_mask lanes) {
    const lane_values& addresses = at(w, s.a);
    const auto bytes = static_cast<std::size_t>(std::min(site.bytes, 4));
    const word mask = low_word >> (32 - 8 * bytes);
    const bool local = buffer_at(addresses.of[first_lane(lanes)]) == local_window;
    result_.uniform = result_.uniform && !local;
    if (site.polls) result_.origins |= from_polling;
    if (!local && site.space != memory_space::constant &&
        buffer_at(addresses.of[first_lane(lanes)]) != first_bank)
      result_.loaded_at = w.work;
    if (const std::size_t spilt = stack_slot(addresses.of[0] + s.k);
        is_whole_word(addresses, site) && spilt < w.slots.size()) {
      result_ = w.slots[spilt];
      return;
    }
    for (const std::size_t lane : lanes_in{result_.uniform ? 1 : lanes}) {
      const word address = addresses.of[lane] + s.k;
      // The top half of a 64-bit index or pointer stays 0, so that addresses stay near their buffers.
      word value = site.bytes == 8 && s.k == 4 ? 0 : stand_in(address);
      const bool known =
          local ? load_local(w, address, lane, value)
                : load_elsewhere(address, bytes, kernel_.code.steals_work && site.bytes == 16, value);
      result_.of[lane] = value & mask;
      const bool changes = site.polls && buffer_at(address) != shared_window;
      if (!known || changes) result_.guessed |= result_.uniform ? every_lane_ : lane_mask{1} << lane;
    }
    w.work += result_.uniform ? 0 : width_ / 2;
  }

  bool load_local(const wave_registers& w, word address, std::size_t lane, word& value) {
    const std::size_t s = stack_slot(address);
    if (s >= w.slots.size()) return false;
    value = w.slots[s].of[lane] >> 8 * (address % 4);
    result_.origins |= w.slots[s].origins;
    result_.loaded_at = std::max(result_.loaded_at, w.slots[s].loaded_at);
    return !has_lane(w.slots[s].guessed, lane);
  }

  bool load_elsewhere(word address, std::size_t bytes, bool answers, word& value) {
    if (buffer_at(address) != shared_window) {
      const std::optional<word> found = read(address, bytes);
      value = found.value_or(value);
      if (buffer_at(address) == first_bank) result_.origins |= parameter_bit(address);
      return found && (overwritten_.empty() || !overwritten_.contains(address / 4));
    }
    const word offset = address & shared_offset_mask;
    if (offset + bytes > shared_.size() || !shared_[offset].written) {
      value = answers ? 0 : value;
      return answers;
    }
    bool known = !blind && is_own(address);
    value = 0;
    for (std::size_t i = 0; i < bytes; ++i) {
      value |= word{shared_[offset + i].value} << 8 * i;
      known = known && shared_[offset + i].known;
    }
    return known;
  }

  [[nodiscard]] bool is_own(word shared_address) const {
    const word rank = (shared_address & low_word) >> 24;
    return rank == rank_ || rank == 0;
  }

  void store(const step& s, const access_site& site, wave_registers& w, lane_mask lanes, lane_mask doubtful) {
    if (doubtful == 0 && is_whole_word(at(w, s.a), site)) {
      result_ = at(w, s.b);
      if (lane_values* const spilt = stack_word(w, at(w, s.a).of[0] + s.k))
        assign(*spilt, lanes == w.alive ? every_lane_ : lanes);
      return;
    }
    const lane_words addresses = at(w, s.a).of;
    const lane_values values = at(w, s.b);
    const lane_mask guessed = values.guessed | at(w, s.a).guessed | doubtful;
    const auto bytes = static_cast<std::size_t>(std::min(site.bytes, 4));
    w.work += width_ / 2;
    for (const std::size_t lane : lanes_in{lanes}) {
      const word address = addresses[lane] + s.k;
      if (buffer_at(address) == local_window)
        store_local(w, address, bytes, lane, values, has_lane(guessed, lane));
      const word offset = address & shared_offset_mask;
      if (buffer_at(address) != shared_window || trying || offset >= most_shared_bytes || !is_own(address))
        continue;
      if (shared_.size() < offset + bytes) shared_.resize(offset + bytes);
      for (std::size_t i = 0; i < bytes; ++i)
        shared_[offset + i] = {static_cast<std::uint8_t>(values.of[lane] >> 8 * i), true,
                               !has_lane(guessed, lane)};
      stored_known = stored_known || !has_lane(guessed, lane);
    }
  }

  /// Of one that is about to be written; null if it is not remembered.
  lane_values* stack_word(wave_registers& w, word address) const {
    const std::size_t s = stack_slot(address);
    if (s == none) return nullptr;
    if (s >= w.slots.size()) {
      w.slots.resize(s + 1, {.uniform = false});
      w.stored_at.resize(s + 1 - kernel_.code.slots);
    }
    w.stored_at[s - kernel_.code.slots] = w.work;
    return &w.slots[s];
  }

  void store_local(wave_registers& w, word address, std::size_t bytes, std::size_t lane,
                   const lane_values& values, bool guessed) const {
    lane_values* const found = stack_word(w, address);
    if (found == nullptr) return;
    lane_values& to = *found;
    to.uniform = false;
    to.doubtful_bits = ~word{0};
    const word shift = 8 * (address % 4);
    const word mask = (low_word >> (32 - 8 * bytes) << shift) & low_word;
    to.of[lane] = (to.of[lane] & ~mask) | (values.of[lane] << shift & mask);
    if (bytes == 4) to.guessed &= ~(lane_mask{1} << lane);
    to.guessed |= static_cast<lane_mask>(guessed) << lane;
    to.origins = values.origins;
    to.loaded_at = values.loaded_at;
  }

  /// Every wave that takes tickets gets one in turn, block by block, before any gets its next.
  void take_ticket(const lane_values& address, const lane_values& added, const lane_values& taken,
                   const wave_registers& w, lane_mask lanes) {
    ticket_waves |= std::uint64_t{1} << w.index;
    const auto in_block = static_cast<word>(std::popcount(ticket_waves));
    const auto before = static_cast<word>(std::popcount(ticket_waves & ((std::uint64_t{1} << w.index) - 1)));
    const auto block =
        static_cast<word>(place_[0] + launch_.grid.x * (place_[1] + launch_.grid.y * place_[2]));
    const word counter = address.of[first_lane(lanes)];
    word turn = ((taken.of[0] * static_cast<word>(launch_.grid.total()) + block) * in_block + before) *
                static_cast<word>(std::popcount(lanes));
    bool one_counter = true;
    for (const std::size_t lane : lanes_in{lanes}) {
      one_counter = one_counter && address.of[lane] == counter;
      result_.of[lane] = (read(counter, 4).value_or(0) + turn++ * added.of[lane]) & low_word;
    }
    result_.uniform = false;
    if (!one_counter) result_.guessed = every_lane_;
    took_ticket = took_ticket || one_counter;
  }

  const sliced_kernel& kernel_;
  const launch_setup& launch_;
  std::size_t width_;
  lane_mask every_lane_;
  std::vector<lane_values> constants_;
  lane_values result_;
  block_place place_{};
  word rank_ = 0;
  std::vector<shared_byte> shared_;
  std::unordered_set<word> overwritten_;  ///< global words, by their addresses over 4
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
