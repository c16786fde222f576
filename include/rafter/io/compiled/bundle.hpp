// Clang's offload bundles, in which HIP keeps a code object for each target. Its "Clang Offload Bundler" has
// the layouts.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <rafter/io/compiled/elf.hpp>

namespace rafter::io::detail {

inline constexpr std::string_view bundle_magic = "__CLANG_OFFLOAD_BUNDLE__";
inline constexpr std::string_view compressed_magic = "CCOB";

struct bundle_entry {
  std::string_view id;  ///< such as hipv4-amdgcn-amd-amdhsa--gfx90a:xnack-
  std::string_view contents{};
};

/// Without its features; empty for the host's entry.
inline std::string_view target_of_entry(std::string_view id) {
  return contains(id, "amdgcn") && contains(id, "gfx")
             ? id.substr(0, id.find(':')).substr(std::min(id.find("gfx"), id.find(':')))
             : "";
}

struct bundle {
  std::vector<bundle_entry> entries{};
  std::string compressed{};  ///< in place of the entries
  std::size_t bytes = 0;
};

inline bundle read_plain_bundle(std::string_view bytes) {
  bundle b{.bytes = bundle_magic.size() + 8};
  const auto number = [bytes](std::size_t at) { return record_at<std::uint64_t>(bytes, at, "bundle"); };
  for (std::uint64_t left = number(bundle_magic.size()), at = b.bytes; left > 0; --left) {
    const std::uint64_t offset = number(at);
    const std::uint64_t size = number(at + 8);
    const std::uint64_t id_size = number(at + 16);
    at += 24;
    if (offset > bytes.size() || size > bytes.size() - offset || id_size > bytes.size() - at)
      refuse("is cut short, or is no whole bundle");
    b.entries.push_back({bytes.substr(at, id_size), bytes.substr(offset, size)});
    at += id_size;
    b.bytes = std::max({b.bytes, at, offset + size});
  }
  return b;
}

/// Version 1 does not state its size. Version 3 has sizes of 64 bits, and is rewritten as version 2, which
/// LLVM 19 reads too.
inline bundle read_compressed_bundle(std::string_view bytes) {
  const auto version = record_at<std::uint16_t>(bytes, 4, "bundle");
  if (version > 3) refuse("is a compressed bundle of version ", version, ", and rafter knows those up to 3");
  const std::uint64_t size = version < 2 ? bytes.size()
                                         : (version == 2 ? record_at<std::uint32_t>(bytes, 8, "bundle")
                                                         : record_at<std::uint64_t>(bytes, 8, "bundle"));
  if (size < 32 || size > bytes.size()) refuse("is cut short, or is no whole bundle");
  bundle b{{}, std::string(bytes.substr(0, size)), size};
  if (version == 3 && std::max(size, record_at<std::uint64_t>(bytes, 16)) <= UINT32_MAX) {
    const std::uint32_t sizes[] = {static_cast<std::uint32_t>(size - 8), record_at<std::uint32_t>(bytes, 16)};
    b.compressed.replace(8, 16, reinterpret_cast<const char*>(sizes), sizeof sizes)[4] = 2;
  }
  return b;
}

/// A linked file has one for each of its sources, with zeros between them.
inline std::vector<bundle> bundles_in(std::string_view bytes) {
  std::vector<bundle> all;
  for (std::size_t at = 0; (at = bytes.find_first_not_of('\0', at)) != std::string_view::npos;
       at += all.back().bytes) {
    const std::string_view rest = bytes.substr(at);
    if (!rest.starts_with(bundle_magic) && !rest.starts_with(compressed_magic))
      refuse("has something that is no bundle where its GPU code should be");
    all.push_back(rest.starts_with(bundle_magic) ? read_plain_bundle(rest) : read_compressed_bundle(rest));
  }
  return all;
}

/// What `hipcc -S` writes has each entry between two comments. Any other text is one entry.
inline std::vector<std::string_view> parts_of_assembly(std::string_view text) {
  const std::string start = std::string(bundle_magic) + "__START__";
  std::vector<std::string_view> parts;
  if (!contains(text, start)) return {text};
  for (std::size_t at = 0; (at = text.find(start)) != std::string_view::npos;) {
    text.remove_prefix(at);
    take_line(text);
    const std::string_view part = text.substr(0, text.find(bundle_magic));
    parts.push_back(part.substr(0, part.rfind('\n') + 1));
  }
  return parts;
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
