// A launch of compiled code as a generated header has it: one description for each architecture.
#pragma once

#include <rafter/model/predict.hpp>

namespace rafter {
namespace describing {

/// `predict` chooses by its device. Every other function sees the first description, so give it `on(device)`.
struct compiled_kernel : kernel_view {
  list_view<kernel_view> architectures;

  template <std::size_t Count>
  constexpr explicit compiled_kernel(const kernel_view (&each)[Count])
      : kernel_view(each[0]), architectures(each) {}

  [[nodiscard]] constexpr const kernel_view& on(const gpu& d) const {
    for (const kernel_view& k : architectures) {
      if (k.origin.arch == d.arch.known_as()) return k;
    }
    refuse("this kernel was not read for the device's architecture; add it to DEVICE: ", d.id);
  }
};

}  // namespace describing

constexpr prediction predict(const describing::compiled_kernel& k, const gpu& d) {
  return predict(k.on(d), d);
}

}  // namespace rafter
