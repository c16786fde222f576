// The cycles that each instruction takes of a wavefront's own time. AMD's code does not state them, as SASS
// does, so this follows its registers in the order in which they are written.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/device/gpu.hpp>
#include <rafter/isa/amdgpu/builder.hpp>

namespace rafter::model::following::amdgpu {

class issue_timer {
 public:
  issue_timer(const gpu_architecture& arch, const family& f, std::size_t lanes)
      : arch_(arch), family_(f), lanes_(static_cast<int>(lanes)) {}

  /// Of a function's instructions in turn.
  int stall(const builder& b) {
    const int before = now_;
    const bool computes = b.mnemonic.starts_with("v_");
    const bool multiplies = b.out.products != none;
    for (std::size_t n = 1; computes && !multiplies && n < b.operands.size(); ++n) {
      if (b.operands[n].file == register_file::vector) now_ = std::max(now_, ready_[b.operands[n].index]);
    }
    const int busy = computes ? pipe_cycles(b) : turn() * turns_of(b);
    if (multiplies) matrix_free_ = (now_ = std::max(now_, matrix_free_)) + busy;
    if (computes && !b.operands.empty() && b.at(0).file == register_file::vector)
      ready_[b.at(0).index] = now_ + std::max(busy, arch_.arithmetic_latency);
    now_ += multiplies && !family_.is_rdna() ? turn() : busy;
    return now_ - before;
  }

 private:
  /// CDNA's scheduler comes to each SIMD every fourth cycle.
  [[nodiscard]] int turn() const { return family_.is_rdna() ? 1 : 4; }

  static int turns_of(const builder& b) {
    if (b.stem == "s_delay_alu") return 0;
    return b.stem == "s_nop" ? 1 + static_cast<int>(b.written.encoding & 15) : 1;
  }

  [[nodiscard]] int products_a_cycle(element type) const {
    switch (type) {
      case element::f64: return family_.double_products;
      case element::f32: return 32;
      case element::tf32: return family_.half_products / 2;
      case element::f16:
      case element::bf16: return family_.half_products;
      default: return family_.byte_products;
    }
  }

  [[nodiscard]] int pipe_cycles(const builder& b) const {
    const instruction& i = b.out;
    if (i.products != none)
      return static_cast<int>(b.code().constants[i.products - first_constant].value) /
             products_a_cycle(i.type);
    int rate = arch_.lanes.integer;
    if (i.type == element::i32 && i.kind == op::mul) rate = arch_.lanes.integer_mul;
    if (i.kind == op::special || i.kind == op::convert) rate = arch_.lanes.special;
    if (i.type == element::f64) rate = std::min(rate, arch_.lanes.fp64);
    return std::max(turn(), lanes_ * arch_.simds / std::max(rate, 1));
  }

  const gpu_architecture& arch_;
  const family& family_;
  int lanes_;
  int now_ = 0;
  int matrix_free_ = 0;
  std::array<int, file_registers> ready_{};
};

}  // namespace rafter::model::following::amdgpu
#include <rafter/base/restore_macros.inc>
