// What the meaning of a GPU's instruction is written with, in any instruction set: steps between slots.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <algorithm>
#include <functional>

#include <rafter/program/waves/wave.hpp>

namespace rafter::model::following {

constexpr std::int64_t as_signed(word x) { return static_cast<std::int32_t>(x); }

inline std::size_t words_in(int bytes) { return static_cast<std::size_t>(bytes + 3) / 4; }

struct decoded_kernel {
  kernel_code code;
  address_space memory;  ///< its constants and variables
  /// Writes what the driver tells a kernel about its launch.
  std::function<void(launch_setup&)> drive{};
};

/// Decodes any of some kernels, by its symbol. Several threads may call it at once.
using kernel_decoder = std::function<decoded_kernel(const std::string& entry)>;

class code_in_making {
 public:
  kernel_code code;

  explicit code_in_making(kernel_code started) : code(std::move(started)) {}

  slot constant_slot(const constant& c) {
    const auto [found, is_new] = constants_.try_emplace(c, first_constant + code.constants.size());
    if (is_new) code.constants.push_back(c);
    return found->second;
  }

 private:
  std::map<constant, slot> constants_{{{0}, zero}, {{1}, one}};
};

/// Builds one instruction's steps.
class step_builder {
 public:
  instruction& out;

  step_builder(instruction& i, code_in_making& made) : out(i), made_(made) {}

  [[nodiscard]] kernel_code& code() const { return made_.code; }

  slot literal(word value) { return made_.constant_slot({value}); }

  template <class Function>
  slot compute(Function /*of_lane*/, slot a = zero, slot b = zero, slot c = zero, word k = 0,
               step_kind kind = step_kind::lanewise) {
    return add({kind, &each_lane<Function>, none, a, b, c, k});
  }

  slot add(step s) {
    if (s.kind != step_kind::store) s.to = temporary_++;
    if (temporary_ > first_register) refuse("it has too many operands");
    out.steps.push_back(s);
    return s.to;
  }

  /// A value that nothing here can work out. It is the same for the same inputs.
  slot unknown(slot a = zero, slot b = zero, slot c = zero, word k = 0) {
    return compute(
        [](word x, word y, word z, word salt) { return stand_in(x + 0x10001 * (y + 0x10001 * (z + salt))); },
        a, b, c, k, step_kind::unknown);
  }

  slot join(slot low, slot high) {
    return high == zero ? low : compute([](word a, word b, word, word) { return a | b << 32; }, low, high);
  }
  slot low_half(slot x) {
    return compute([](word a, word, word, word) { return a & low_word; }, x);
  }
  slot high_half(slot x) {
    return compute([](word a, word, word, word) { return a >> 32; }, x);
  }

  void set_slot(slot to, slot result, bool whole_wave = true) { writes_.push_back({to, result, whole_wave}); }

  /// Results are written only after every operand has been read.
  void finish() {
    for (auto& w : writes_) {
      const bool overwritten =
          std::any_of(writes_.data(), &w, [&](const write& earlier) { return earlier.to == w.from; });
      if (overwritten) w.from = copy(w.from);
    }
    for (const write& w : writes_) {
      const auto made =
          std::find_if(out.steps.begin(), out.steps.end(), [&](const step& s) { return s.to == w.from; });
      if (is_temporary(w.from) && made != out.steps.end() && can_write_early(w, made)) {
        made->to = w.to;
        made->whole_wave = w.whole_wave;
      } else {
        out.steps.push_back({w.whole_wave ? step_kind::choice : step_kind::lanewise, &each_lane<first_of>,
                             w.to, w.from, zero, zero, 0, w.whole_wave});
      }
    }
  }

  slot copy(slot x) { return compute(first_of{}, x, zero, zero, 0, step_kind::choice); }

 private:
  struct first_of {
    word operator()(word a, word /*b*/, word /*c*/, word /*k*/) const { return a; }
  };
  struct write {
    slot to = 0;
    slot from = 0;
    bool whole_wave = false;
  };

  /// Nothing after the step may read its temporary, or the register's old value.
  [[nodiscard]] bool can_write_early(const write& w, std::vector<step>::const_iterator made) const {
    const auto reads = [&w](slot s) { return s == w.from || s == w.to; };
    const bool in_steps = std::any_of(made + 1, out.steps.cend(),
                                      [&](const step& s) { return reads(s.a) || reads(s.b) || reads(s.c); });
    const bool in_writes = std::any_of(writes_.begin(), writes_.end(),
                                       [&](const write& other) { return &other != &w && reads(other.from); });
    return !in_steps && !in_writes;
  }

  code_in_making& made_;
  slot temporary_ = first_temporary;
  std::vector<write> writes_;
};

inline slot sum(step_builder& b, slot x, slot y, slot z, word mask = ~word{0}) {
  return b.compute([](word p, word q, word r, word k) { return (p + q + r) & k; }, x, y, z, mask);
}

inline slot chosen(step_builder& b, slot condition, slot x, slot y) {
  return b.compute([](word p, word q, word r, word) { return (p & 1) != 0 ? q : r; }, condition, x, y, 0,
                   step_kind::choice);
}

/// Of the 32 lanes from `first` on, the active ones in which `x` is not 0.
inline slot ballot(step_builder& b, slot x, word first = 0) {
  return b.add({step_kind::ballot, nullptr, none, x, zero, zero, first});
}

/// Each lane gets the `x` of the lane that its `source` names.
inline slot gathered(step_builder& b, slot x, slot source) {
  return b.add({step_kind::gather, nullptr, none, x, source});
}

struct look_up {
  word operator()(word a, word b, word c, word table) const {
    const auto row = [table](int n) { return 0 - (table >> n & 1); };
    const word with_a = (b & ((c & row(7)) | (~c & row(6)))) | (~b & ((c & row(5)) | (~c & row(4))));
    const word without = (b & ((c & row(3)) | (~c & row(2)))) | (~b & ((c & row(1)) | (~c & row(0))));
    return ((a & with_a) | (~a & without)) & table >> 8;
  }
};

/// Any function of three inputs, bit by bit, within `mask`. Inputs that the table ignores are not read.
inline slot by_table(step_builder& b, slot x, slot y, slot z, word table, word mask) {
  table &= 0xff;
  return b.add({step_kind::choice, &each_lane<look_up>, none, (table >> 4) != (table & 0x0f) ? x : zero,
                (table >> 2 & 0x33) != (table & 0x33) ? y : zero,
                (table >> 1 & 0x55) != (table & 0x55) ? z : zero, table | mask << 8});
}

inline access_site& add_site(step_builder& b, access_kind kind, std::optional<memory_space> space,
                             slot address, int bytes) {
  std::vector<access_site>& sites = b.code().sites;
  sites.push_back({b.code().instructions.size(), kind, space, access_shape::lanes, bytes, address});
  sites.back().passes = b.code().passes;
  b.out.end_site = sites.size();
  return sites.back();
}

/// What an update returns. A counter's old value, to which it has `added`, is taken for a ticket. A
/// compare-and-swap or an exchange is taken to be retried until it succeeds.
inline slot old_value(step_builder& b, const access_site& site, bool exchanges, slot added = none) {
  if (added == none || site.space == memory_space::shared)
    return b.unknown(site.address, lane_index, zero, site.swaps || exchanges ? from_polling : 0);
  const slot ticket = b.add({step_kind::ticket, nullptr, none, site.address, added, tickets_taken});
  b.set_slot(tickets_taken, sum(b, tickets_taken, one, zero, low_word));
  return ticket;
}

/// Where a texture or a surface lies is not known. Neighbouring lanes are taken to ask for neighbouring
/// texels.
inline slot texel_address(step_builder& b) {
  return b.compute([](word row, word lane, word, word) { return 128 * row + 4 * lane; },
                   b.unknown(block_x, block_y), lane_index);
}

/// The tables of functions of three bits are written with these.
inline constexpr word x_bit = 0xf0;
inline constexpr word y_bit = 0xcc;
inline constexpr word z_bit = 0xaa;

constexpr word ones(word bits) { return bits >= 64 ? ~word{0} : (word{1} << bits) - 1; }
constexpr word extended(word x, word bits, bool signs) {
  const word sign = signs && bits > 0 ? ones(bits) - (ones(bits) >> 1) : 0;
  return ((x & ones(bits)) ^ sign) - sign;
}

constexpr word reversed_bits(word x, word width) {
  word mirrored = 0;
  for (word bit = 0; bit < width; ++bit) mirrored |= (x >> bit & 1) << (width - 1 - bit);
  return mirrored;
}

/// The 32-bit sum of `x`, `y` and `offset`, as an address of shared or local memory.
inline slot in_window(step_builder& b, std::size_t window, slot x, slot y, word offset) {
  return b.compute([](word p, word q, word base, word k) { return ((p + q + k) & low_word) | base; }, x, y,
                   b.literal(base_of(window)), offset);
}

/// A 64-bit address in two registers, plus `base` and `offset`.
inline slot flat_address(step_builder& b, slot low, slot high, slot base, word offset) {
  return b.compute([](word l, word h, word u, word k) { return (l | h << 32) + u + k; }, low, high, base,
                   offset);
}

inline slot load_word(step_builder& b, slot address, std::size_t nth) {
  return b.add({step_kind::load, nullptr, none, address, zero, zero, 4 * nth});
}

inline void store_word(step_builder& b, slot address, slot value, std::size_t nth) {
  b.add({step_kind::store, nullptr, none, address, value, zero, 4 * nth});
}

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
