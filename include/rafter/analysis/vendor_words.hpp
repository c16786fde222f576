// Puts rafter's phrases in the words of a GPU's own vendor.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <string>

#include <rafter/device/gpu.hpp>

namespace rafter::detail {

struct vendor_word {
  std::string_view written;
  std::string_view amd;
  std::string_view nvidia = written;
};

inline constexpr vendor_word vendor_words[] = {{"shared memory", "LDS"},
                                               {"shared", "LDS"},
                                               {"local memory", "scratch"},
                                               {"local bytes", "scratch bytes"},
                                               {"of stack", "of scratch"},
                                               {"registers", "VGPRs"},
                                               {"-maxrregcount", "amdgpu_waves_per_eu"},
                                               {"waves of blocks", "rounds of workgroups"},
                                               {"waves", "wavefronts", "warps"},
                                               {"warp", "wavefront"},
                                               {"blocks", "workgroups"},
                                               {"block", "workgroup"},
                                               {"SM", "CU"},
                                               {"l3", "Infinity Cache"}};

/// `phrase` is rafter's own, and has none of the user's names in it.
inline std::string worded_for(vendor maker, std::string_view phrase) {
  const auto joins_word = [phrase](std::size_t at) {  // as in --block or launch.shared
    return at < phrase.size() && ((phrase[at] >= 'a' && phrase[at] <= 'z') ||
                                  std::string_view("_-.").find(phrase[at]) != std::string_view::npos);
  };
  std::string text;
  for (std::size_t at = 0; at < phrase.size();) {
    vendor_word next{phrase.substr(at, 1), phrase.substr(at, 1)};
    for (const vendor_word& w : vendor_words) {
      if (phrase.substr(at).starts_with(w.written) && !joins_word(at - 1) &&
          !joins_word(at + w.written.size()) && w.written.size() > next.written.size())
        next = w;
    }
    text += maker == vendor::amd ? next.amd : next.nvidia;
    at += next.written.size();
  }
  return text;
}

}  // namespace rafter::detail
#include <rafter/base/restore_macros.inc>
