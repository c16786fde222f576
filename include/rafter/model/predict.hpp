// `predict(kernel, device)`: the one model, for compile time and run time alike.
#pragma once

#include <rafter/device/device.hpp>
#include <rafter/model/cpu/predict.hpp>
#include <rafter/model/gpu/predict.hpp>

namespace rafter {
namespace model {

/// Calls `work` with `k` laid out on `d`.
template <device Device, class Work>
constexpr void with_placement(const kernel_view& k, const Device& d, Work work) {
  using placement = std::conditional_t<std::is_same_v<Device, gpu>, gpu_placement, cpu_placement>;
  validate(k);
  with_workspace(k.accesses.size(), [&](const workspace& room) { work(placement(k, d, room)); });
}

template <device Device>
constexpr prediction predict_view(const kernel_view& k, const Device& d) {
  prediction p;
  with_placement(k, d, [&p](const auto& placed) { p = placed.predicted(); });
  return p;
}

}  // namespace model

template <kernel_description Kernel, device Device>
constexpr prediction predict(const Kernel& k, const Device& d) {
  return model::predict_view(view(k), d);
}

}  // namespace rafter
