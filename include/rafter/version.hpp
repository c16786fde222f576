// The library's version. CMakeLists.txt reads it from here.
#pragma once

namespace rafter {

inline constexpr const char* version = "0.2.0";

}  // namespace rafter
