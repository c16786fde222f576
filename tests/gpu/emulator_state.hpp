// What a test can set in the GPU emulator.
#pragma once

namespace emulator {

struct settings {
  bool reversed = false;  ///< run a block's threads last to first, which exposes a missing barrier
  int devices = 1;
  int failing_call = -1;  ///< counts down; the call that reaches zero fails
  bool corrupt = false;   ///< downloads return a wrong value
};
inline settings state;

}  // namespace emulator
