// Tells the lines of a user's source from those that a toolkit has inlined into it.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/text/words.hpp>

namespace rafter::model::following {

inline bool is_system_file(std::string_view file) {
  constexpr std::string_view folders[] = {"/targets/",
                                          "/include/c++/",
                                          "/usr/include/",
                                          "/include/crt/",
                                          "/cccl/",
                                          "/cuda/include/",
                                          "/site-packages/triton/",
                                          "\\CUDA\\",
                                          "/hip/amd_detail/",
                                          "/lib/clang/",
                                          "/lib/gcc",
                                          "/opt/rocm"};
  return std::any_of(std::begin(folders), std::end(folders),
                     [file](std::string_view folder) { return io::contains(file, folder); });
}

}  // namespace rafter::model::following
#include <rafter/base/restore_macros.inc>
