// What can be said of a compiled kernel that has no launch.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <string>
#include <vector>

#include <rafter/analysis/rules/rule.hpp>

namespace rafter::describing {

struct surveyed_parameter {
  std::string type;  ///< empty where the binary has only its size
  std::size_t bytes = 0;
  bool is_pointer = false;
  bool is_real = false;
};

struct surveyed_finding {
  finding found;  ///< without times
  double waste =
      0;  ///< the share of the kernel's sectors, passes, bytes or fp64 instructions that a fix would save
  std::string assumes;  ///< empty if it holds for any launch
};

struct surveyed_kernel {
  std::string name;
  std::string entry;  ///< mangled
  std::string arch;
  std::string file{};
  launch launched{};  ///< its registers and static shared memory, the block that was given or assumed, and
                      ///< its least grid
  std::int64_t stack = 0;
  occupancy_report occupancy{};
  std::vector<surveyed_parameter> parameters{};
  std::vector<std::string> unknown_instructions{};
  std::vector<surveyed_finding> findings{};
  int accesses = 0;  ///< instructions that access global or shared memory
  int data_dependent_accesses = 0;
  int unread_accesses = 0;
  double badness = 0;  ///< its worst finding's waste, less where that rests on assumed arguments
  vendor maker = vendor::nvidia;
};

}  // namespace rafter::describing
#include <rafter/base/restore_macros.inc>
