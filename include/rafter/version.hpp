// The library's version. CMakeLists.txt reads it from here.
#pragma once

namespace rafter {

inline constexpr const char* version = "0.1.0";

}  // namespace rafter
