// A GPU kernel's machine code in a form that any instruction set decodes to.
//
// An instruction is its cost, its accesses, its effect on control, and a few steps that say what it computes.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <array>
#include <bit>
#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include <rafter/device/gpu.hpp>
#include <rafter/kernel/dynamic.hpp>

namespace rafter::model::following {

inline constexpr std::size_t most_lanes = 64;
inline constexpr std::size_t least_lanes = 32;
inline constexpr std::size_t none = SIZE_MAX;

using lane_mask = std::uint64_t;
inline constexpr lane_mask all_lanes = ~lane_mask{0};

/// The lowest `count` lanes; `count` is 1 to 64.
constexpr lane_mask first_lanes(std::size_t count) { return all_lanes >> (most_lanes - count); }
constexpr bool has_lane(lane_mask lanes, std::size_t lane) { return (lanes >> lane & 1U) != 0; }
constexpr std::size_t first_lane(lane_mask lanes) {
  return static_cast<std::size_t>(std::countr_zero(lanes));
}

/// To go through the lanes of a mask, lowest first.
struct lanes_in {
  lane_mask left;

  [[nodiscard]] constexpr lanes_in begin() const { return *this; }
  [[nodiscard]] static constexpr lanes_in end() { return {0}; }
  constexpr std::size_t operator*() const { return first_lane(left); }
  constexpr void operator++() { left &= left - 1; }
  friend constexpr bool operator==(lanes_in, lanes_in) = default;
};

/// Registers hold 32 bits and predicates 0 or 1. Only the steps of one instruction pass on all 64.
using word = std::uint64_t;
using lane_words = std::array<word, most_lanes>;
inline constexpr word low_word = 0xffffffff;

/// Where a value is kept: one of a wave's registers, or from `first_constant` on, one of the code's
/// constants.
using slot = std::size_t;
inline constexpr slot first_constant = slot{1} << 30;
inline constexpr slot zero = first_constant;
inline constexpr slot one = first_constant + 1;
inline constexpr std::size_t most_slots = 768;

/// The first slots, which are set when a wave starts.
enum given_slot : slot {
  thread_x,
  thread_y,
  thread_z,
  block_x,
  block_y,
  block_z,
  lane_index,
  wave_index,
  cluster_rank,
  tickets_taken,
  enabled_low,  ///< a bit for each lane that takes part in masked instructions: AMD's EXEC
  enabled_high,
  first_temporary,
  first_register = first_temporary + 64,  ///< the temporaries before it last for one instruction
};

constexpr bool is_temporary(slot s) { return s >= first_temporary && s < first_register; }

/// A literal, or some bytes of constant memory that are read when the launch is known.
struct constant {
  word value = 0;
  int bytes = 0;  ///< 0 for a literal; else `value` is their address

  friend bool operator<(const constant& a, const constant& b) {
    return a.value != b.value ? a.value < b.value : a.bytes < b.bytes;
  }
};

struct step_inputs {
  const word* a;
  const word* b;
  const word* c;
  word k;
  lane_mask active;
  std::size_t lanes;  ///< to compute: the wave's, or 1 where all have the same inputs
};
using step_function = void (*)(word* out, const step_inputs& in);

/// Makes a step's function of `Function`, which takes one lane's a, b and c, and the step's k.
template <class Function>
void each_lane(word* __restrict out, const step_inputs& in) {
  const word* const a = in.a;
  const word* const b = in.b;
  const word* const c = in.c;
  const word k = in.k;
  if (in.lanes == 1) {
    out[0] = Function{}(a[0], b[0], c[0], k);
    return;
  }
  for (std::size_t first = 0; first < in.lanes; first += least_lanes) {  // a fixed count is vectorised
    for (std::size_t i = 0; i < least_lanes; ++i)
      out[first + i] = Function{}(a[first + i], b[first + i], c[first + i], k);
  }
}

/// Bits that say where a value came from. Those below them stand for the kernel's parameters.
inline constexpr word from_polling = word{1} << 63;
inline constexpr word from_forced_code = word{1} << 62;  ///< that the assumed arguments would have skipped
inline constexpr word from_range_check = word{1} << 61;
inline constexpr word from_grid = word{1} << 60;
inline constexpr std::size_t traced_parameters = 60;

enum class step_kind {
  lanewise,
  choice,       ///< lanewise, and only picks or combines bits, so it is known where its unknown bits make no
                ///< difference
  comparison,   ///< lanewise, and its result can change only when a - b crosses 0
  range_check,  ///< lanewise, and asks whether a is huge, which unknown data is taken not to be
  across,       ///< reads other lanes
  across_uniform,  ///< reads other lanes, and gives them all the same
  ballot,          ///< a bit for each of the 32 lanes from `k` on that is active and whose a is not 0
  gather,          ///< the a of the lane that b names
  unknown,         ///< its function only gives a stand-in
  load,            ///< up to 4 bytes, `k` bytes into the access at address a
  store,           ///< likewise, of b
  ticket,          ///< what adding b to the counter at a returns
};

struct step {
  step_kind kind = step_kind::lanewise;
  step_function compute = nullptr;
  slot to = none;
  slot a = zero;
  slot b = zero;
  slot c = zero;
  word k = 0;
  bool whole_wave = false;  ///< the wave has one such register, which any active lane writes
  bool replaces = false;    ///< nothing needs the old value, even where the guard fails
  slot gap = none;          ///< where a comparison in a loop keeps a - b
};

/// The offsets that one wave's lanes ask of a buffer.
struct lane_request {
  std::array<std::int64_t, most_lanes> offsets{};
  lane_mask lanes = 0;

  friend bool operator==(const lane_request&, const lane_request&) = default;
};

/// A request's turns at the banks of shared memory or of L1.
struct pass_count {
  double taken = 0;
  double least = 0;  ///< with no conflict
};

struct access_site;
using bank_rule = pass_count (*)(const lane_request&, const access_site&, memory_space);

enum class access_shape {
  lanes,        ///< each has its own address
  matrix_rows,  ///< each group of 8 lanes gives the rows of a matrix
  operands,     ///< a matrix unit reads `bytes` for each lane, in an order that has no conflicts
  run,          ///< one copy of as many bytes as `operands[0]` says
  box,          ///< one copy through the tensor map at the address; `operands` are its coordinates
};

struct access_site {
  std::size_t instruction = 0;
  access_kind kind = access_kind::read;
  std::optional<memory_space> space{};  ///< nothing if the address decides
  access_shape shape = access_shape::lanes;
  int bytes = 4;  ///< a lane
  slot address = zero;
  slot enabled = one;  ///< beyond the instruction's guard
  std::vector<slot> operands{};
  slot signals = zero;  ///< the barrier that a copy completes
  bool async = false;
  bool past_l1 = false;
  bool polls = false;           ///< it is meant to see what other threads write meanwhile
  bool merges = false;          ///< an update whose lanes at one address count as one
  bool reloads_spill = false;   ///< a load that the compiler has marked as the end of a spill
  bool indexed = false;         ///< its address is no fixed place in the stack frame or the constants
  bool scalar = false;          ///< one request for the wave, through a cache of its own
  bool swaps = false;           ///< a compare-and-swap
  element type = element::i32;  ///< of an update
  bank_rule passes = nullptr;

  [[nodiscard]] bool is_copy() const { return shape == access_shape::run || shape == access_shape::box; }
};

enum class control {
  next,
  branch,  ///< lanes for which `condition` holds go to `target`
  jump,    ///< each lane goes to the address in `condition`
  call,    ///< of `target`, or of the address in `condition`
  ret,     ///< from a call
  exit,
  trap,
  begin_divergence,  ///< BSSY: the active lanes will meet again, at `meeting`
  leave_divergence,  ///< BREAK: those for which `condition` holds will not after all
  reconverge,        ///< BSYNC: waits for the lanes of `meeting`, or for those in the mask `condition`
  barrier,           ///< waits for the block
  wait_for_signal,   ///< waits for a signal from copies or other waves
  write_exec,  ///< enables other lanes. Those that it switches off wait until the wave has come to `target`
};

/// How an instruction changes the enabled lanes, as the branches of the source nest.
enum class mask_change {
  opens,     ///< switches some off, for a later one to bring back
  tightens,  ///< switches more off, which come back with those that are off already
  flips,     ///< may do either, as an `else` does
  closes,    ///< brings some back
};

/// A branch that only skips code for which no lane is enabled, or goes round while any is.
enum class mask_test { untested, taken_if_empty, taken_unless_empty };

inline constexpr std::size_t meetings = 16;
inline constexpr std::size_t scoreboards = 6;

struct instruction_schedule {
  int stall = 1;            ///< cycles until the wave's next instruction
  int latency = 0;          ///< cycles until it releases its scoreboard, unless memory does
  std::size_t sets = none;  ///< scoreboard
  unsigned waits_for = 0;   ///< scoreboards, a bit each
  std::array<std::uint8_t, scoreboards>
      may_stay_pending{};     ///< of each, so many of the latest are not waited for
  int leaves_in_flight = -1;  ///< groups of copies, where it waits for the others
  int issue = 1;              ///< cycles for which it holds the scheduler while it reads its registers
};

enum class precision_change { kept, float_to_double, integer_to_double, from_double };

struct instruction {
  word address = 0;
  source_line where{};
  std::string text{};  ///< as the disassembler prints it
  slot guard = one;
  bool guard_negated = false;
  std::vector<step> steps{};
  std::size_t first_site = 0;
  std::size_t end_site = 0;

  control effect = control::next;
  slot condition = one;
  std::size_t target = none;
  std::vector<std::size_t> targets{};  ///< that a jump or a call through a register may have
  std::size_t meeting = none;
  bool unanimous = false;  ///< all lanes branch if any does
  bool masked = false;     ///< only the enabled lanes take part
  mask_change change = mask_change::flips;
  mask_test test = mask_test::untested;
  std::vector<std::size_t> resumes{};  ///< where the lanes that a mask switches off may go on

  op kind = op::other;
  element type = element::i32;
  element accumulate = element::f32;
  int packed = 1;
  precision_change precision = precision_change::kept;  ///< a comparison of doubles leaves them too
  slot products = none;      ///< multiply-adds of a matrix instruction, for the whole wave
  slot product_type = none;  ///< its element, where a register decides
  instruction_schedule schedule{};
  bool synchronous = false;  ///< a matrix instruction that one wave carries out by itself
  word constant_read = 0;    ///< the address of an operand in constant memory
  int bytes = 16;            ///< of its encoding

  [[nodiscard]] bool accesses_memory() const { return first_site != end_site; }
};

struct parameter {
  std::size_t offset = 0;
  std::size_t bytes = 0;
};

struct kernel_code {
  std::string entry;  ///< mangled
  std::string arch;
  std::size_t lanes = least_lanes;  ///< of a wave
  bank_rule passes = nullptr;       ///< of all its accesses
  int banks = 32;
  vendor maker = vendor::nvidia;
  bool has_masks = false;                   ///< its lanes never part: it switches them off instead
  instruction prologue{};                   ///< sets the registers that a wave starts with
  std::vector<instruction> instructions{};  ///< the kernel's first, then those of what it calls
  std::vector<access_site> sites{};
  std::vector<constant> constants{{0}, {1}};
  std::size_t slots = first_register;
  std::map<word, std::size_t> at_address{};  ///< the instructions that a register may lead to
  std::vector<word> aborting{};              ///< addresses of outside functions that never return
  std::map<std::string, std::size_t>
      unknown{};  ///< instructions that no table has, and where each first stands

  std::optional<std::vector<parameter>> parameters{};  ///< nothing where a listing leaves them out
  word parameter_address = 0;
  word grid_address = 0;     ///< of its three extents
  bool steals_work = false;  ///< with cluster launch control, whose answer of zeros means no more work
  int registers = 0;
  int scalar_registers = 0;
  bool wave64 = false;                   ///< RDNA's wave64
  bool cu_mode = false;                  ///< RDNA's CU mode
  std::optional<std::int64_t> shared{};  ///< static bytes, without the reserved ones
  std::int64_t shared_start = 0;         ///< the address of the first
  std::int64_t stack = 0;
  std::optional<extents> largest_block{};
  std::optional<extents> required_block{};
  std::optional<extents> required_cluster{};
  describing::assumption_set assumed{};
  std::string digest{};  ///< of its instructions, and not of its name or its lines
};

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
