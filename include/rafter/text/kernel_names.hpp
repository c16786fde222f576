// The names under which a kernel is kept in a baseline, and known again in a later build.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/kernel/compiled.hpp>
#include <rafter/text/demangle.hpp>

namespace rafter::io::detail {

/// Lambdas are numbered in their order in the source, as in `{lambda(int)#2}`, so a new one renames the later
/// ones.
struct numbered_name {
  std::string unnumbered;
  std::string numbers{};  ///< such as " {#2}"

  explicit numbered_name(std::string_view name) {
    for (std::size_t mark = 0; (mark = name.find('#')) != std::string_view::npos;) {
      const std::size_t end = std::min(name.find_first_not_of("0123456789", mark + 1), name.size());
      const bool is_number = name.substr(end).starts_with('}');
      unnumbered += name.substr(0, is_number ? mark : end);
      const std::string number = " {" + std::string(name.substr(mark, end - mark)) + "}";
      if (is_number && !contains(numbers, number)) numbers += number;
      name.remove_prefix(end);
    }
    unnumbered += name;
  }
};

inline bool has_lambda(std::string_view name) {
  return contains(name, "#") && !numbered_name(name).numbers.empty();
}

/// What is left of a name without its libraries' versions and its lambdas' numbers.
inline std::string family_of(std::string_view name) {
  return without_namespaces(numbered_name(name).unnumbered, is_versioned_namespace);
}

/// With its namespaces, and without its template arguments and parameters.
inline std::string_view template_of(std::string_view name) {
  name = without_signature(name);
  return name.substr(0, name.find('<'));
}

/// A user cannot mend these, and they come and go with the algorithms that are called.
inline bool is_library_kernel(std::string_view name) {
  return template_of(name).starts_with("cub::") || template_of(name).starts_with("thrust::");
}

/// Those that linking the device runtime brings.
inline bool is_runtime_kernel(std::string_view name) {
  return template_of(name) == "memcpy_3d_device" || template_of(name) == "memset_3d_device";
}

/// Demangled, short enough to read in a diff, and the same whichever architectures CUB is built for.
inline std::string stored_name(std::string_view symbol_or_name) {
  constexpr std::size_t longest = 400;
  std::string name = without_namespaces(demangle(symbol_or_name), [](std::string_view scope) {
    return contains(scope, "_SM_") && is_versioned_namespace(scope);
  });
  if (name.size() <= longest) return name;
  const std::string family = family_of(name);
  if (family.size() <= longest) return name;
  return excerpt(template_of(family), longest / 2) + "<...#" + digest().add(family).text() +
         excerpt(numbered_name(name).numbers) + ">";
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
