// What a compiler reported about a kernel, and finding a function by the name that its author would use.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <optional>

#include <rafter/kernel/kernel.hpp>

namespace rafter {

/// A demangled name without its return type and parameters: `void ns::tile<16>(float*)` gives `ns::tile<16>`.
constexpr std::string_view without_signature(std::string_view name) {
  constexpr std::string_view anonymous = "(anonymous namespace)";
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t i = 0; i < name.size(); ++i) {
    if (name[i] == '(' && name.substr(i).starts_with(anonymous)) {
      i += anonymous.size() - 1;
      continue;
    }
    depth += (name[i] == '<' ? 1 : 0) - (name[i] == '>' ? 1 : 0);
    if (depth == 0 && name[i] == ' ') start = i + 1;
    if (depth == 0 && name[i] == '(') return name.substr(start, i - start);
  }
  return name;
}

/// `wanted` may leave out the signature, the namespaces and the template arguments.
constexpr bool names_function(std::string_view wanted, std::string_view demangled) {
  if (wanted == demangled) return true;
  std::string_view name = without_signature(demangled);
  if (wanted.find('<') == std::string_view::npos && name.ends_with('>'))
    name = name.substr(0, name.find('<'));
  if (wanted.empty() || !name.ends_with(wanted)) return false;
  name.remove_suffix(wanted.size());
  return name.empty() || name.ends_with("::");
}

struct compiled_resources {
  /// How generated headers spell a count that the report lacks.
  static constexpr int not_reported = -1;

  std::string_view kernel;  ///< demangled
  std::string_view arch;    ///< empty where the report names none
  int registers = 0;
  data_size shared{};              ///< static, without the reserved bytes
  int spill_bytes = 0;             ///< a thread, or `not_reported`
  int accumulation_registers = 0;  ///< AMD's, where `registers` leaves them out

  int callee_spill_bytes = 0;      ///< of the device functions that it calls without inlining them
  int stack_bytes = not_reported;  ///< a thread's stack frames, local memory or scratch, spills included
  int scalar_registers = 0;        ///< AMD's

  /// Bytes a thread; nothing where the report has no count, as those of nvlink and cuobjdump have not.
  [[nodiscard]] constexpr std::optional<int> own_spills() const {
    return spill_bytes <= not_reported ? std::nullopt : std::optional(spill_bytes);
  }
  [[nodiscard]] constexpr std::optional<int> spills_with_callees() const {
    return own_spills() ? std::optional(spill_bytes + callee_spill_bytes) : std::nullopt;
  }

  /// `l` with the real registers, and with the static shared memory added to its dynamic.
  [[nodiscard]] constexpr launch applied_to(launch l) const {
    const bool separate_files = arch.starts_with("gfx908");
    const int extra = accumulation_registers;
    l.registers = extra == 0 ? registers
                             : (separate_files ? (extra > registers ? extra : registers)
                                               : (registers + 3) / 4 * 4 + extra);
    l.scalar_registers = scalar_registers;
    l.shared += shared;
    return l;
  }
};

/// Looks a kernel up in a generated header's list. `arch` may be left out where there is only one.
constexpr compiled_resources resources_of(list_view<compiled_resources> all, std::string_view kernel,
                                          std::string_view arch = {}) {
  const compiled_resources* found = nullptr;
  for (const compiled_resources& r : all) {
    if (!names_function(kernel, r.kernel) || (!arch.empty() && r.arch != arch)) continue;
    if (found != nullptr)
      refuse("several compiled kernels match: add the template arguments or the architecture to ", kernel);
    found = &r;
  }
  if (found == nullptr)
    refuse("no compiled kernel has this name and architecture; was it renamed? ", kernel, " ", arch);
  return *found;
}

}  // namespace rafter
#include <rafter/base/restore_macros.inc>
