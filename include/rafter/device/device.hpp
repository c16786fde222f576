// Either kind of device.
#pragma once

#include <rafter/device/cpu.hpp>
#include <rafter/device/gpu.hpp>

namespace rafter {

template <class D>
concept device = std::is_same_v<D, gpu> || std::is_same_v<D, cpu>;

}  // namespace rafter
