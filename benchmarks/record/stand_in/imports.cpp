// The vendors' libraries have thousands of functions, and would all ask for a driver. So each one that the
// program imports, and that the stand-in lacks, is turned to a function that only notes its name.
#include <dlfcn.h>
#include <link.h>

#include <rafter/text/words.hpp>

#include "record/stand_in/runtime.hpp"

namespace rafter::record {
namespace {

/// How the names of a library's functions start, and how its file's does.
constexpr std::pair<std::string_view, std::string_view> libraries[] = {
    {"cuda", "libcudart.so"},         {"__cuda", "libcudart.so"},
    {"cublas", "libcublas"},          {"cufft", "libcufft.so"},
    {"curand", "libcurand.so"},       {"cusparse", "libcusparse"},
    {"cusolver", "libcusolver"},      {"cudnn", "libcudnn"},
    {"cutensor", "libcutensor"},      {"npp", "libnpp"},
    {"nvjpeg", "libnvjpeg.so"},       {"nccl", "libnccl.so"},
    {"nccl", "librccl.so"},           {"hip", "libamdhip64.so"},
    {"hipblas", "libhipblas"},        {"hipfft", "libhipfft.so"},
    {"hiprand", "libhiprand.so"},     {"hipsparse", "libhipsparse"},
    {"hipsolver", "libhipsolver.so"}, {"rocblas", "librocblas.so"},
    {"rocfft", "librocfft.so"},       {"rocrand", "librocrand.so"},
    {"rocsparse", "librocsparse.so"}, {"rocsolver", "librocsolver.so"},
    {"miopen", "libMIOpen.so"}};

/// A call whose name has one of these changes nothing that is recorded.
constexpr std::string_view harmless[] = {
    "Profiler",    "CacheConfig",   "SharedMemConfig", "SetLimit",   "SetDeviceFlags",  "MemAdvise",
    "AttachMem",   "MemPool",       "Destroy",         "Unregister", "FatBinaryEnd",    "GraphUpload",
    "CaptureMode", "InitDevice",    "SetWorkspace",    "Preference", "ResetPersisting", "StreamSetAttribute",
    "AtomicsMode", "DebugDotPrint", "NodeSetAttribute"};

constexpr std::size_t most_diverted = 512;
std::array<const char*, most_diverted> diverted{};
std::size_t diverted_count = 0;
bool streams_per_thread = false;

bool is_driver_call(std::string_view name) {
  return (name.starts_with("cu") && name.size() > 2 && std::isupper(name[2]) != 0) ||
         name.starts_with("hipModule") || name.starts_with("hipExtModule") || name.starts_with("cudaLibrary");
}

bool is_runtime_call(std::string_view name) {
  return name.starts_with("cuda") ||
         (name.starts_with("hip") && name.size() > 3 && std::isupper(name[3]) != 0);
}

bool is_vendors(std::string_view file) {
  return std::any_of(std::begin(libraries), std::end(libraries),
                     [file](const auto& library) { return file.starts_with(library.second); });
}

std::string_view file_name(std::string_view path) { return path.substr(path.rfind('/') + 1); }

std::string_view file_of(const void* function) {
  Dl_info found{};
  return function != nullptr && dladdr(function, &found) != 0 ? file_name(found.dli_fname) : "";
}

/// Whatever its first arguments point to may have been written.
address note_call(std::string_view name, const std::array<address, 6>& arguments) {
  constexpr address not_supported = 801;  // in CUDA's driver, in its runtime and in HIP
  if (io::contains(name, "String") || name.ends_with("Name")) return address_of("(recording)");
  const auto r = runtime::get();
  if (is_driver_call(name)) {
    r->out.note(step_kind::failure,
                "the program calls " + std::string(name) +
                    ", and rafter record does not cover the driver API or code that is loaded by hand");
    return not_supported;
  }
  if (is_runtime_call(name) &&
      (io::contains(name, "Launch") || io::contains(name, "GraphAdd") || io::contains(name, "NodeSet"))) {
    r->out.note(step_kind::failure,
                "the program calls " + std::string(name) + ", whose work rafter record cannot follow");
    return not_supported;
  }
  for (const address at : arguments) r->memory.forget(at);
  r->out.note(step_kind::unmodelled, name);
  return 0;
}

template <std::size_t Index>
address noted(address a, address b, address c, address d, address e, address f) {
  return note_call(diverted[Index], {a, b, c, d, e, f});
}

int succeed() { return 0; }

/// Null leaves the import as it is.
void* replacement_for(std::string_view name) {
  const auto is_named_for = [name](const auto& library) { return name.starts_with(library.first); };
  if (!is_driver_call(name) && std::none_of(std::begin(libraries), std::end(libraries), is_named_for))
    return nullptr;
  const bool per_thread = name.ends_with("_ptsz") || name.ends_with("_ptds") || name.ends_with("_spt");
  if (per_thread) name = name.substr(0, name.rfind('_'));
  streams_per_thread = streams_per_thread || per_thread;
  void* const defined = dlsym(RTLD_DEFAULT, std::string(name).c_str());
  const std::string_view file = file_of(defined);
  if (file == file_of(reinterpret_cast<void*>(&succeed))) return defined;
  if (!file.empty() && !is_vendors(file)) return nullptr;  // the program's own
  const bool is_harmless = std::any_of(std::begin(harmless), std::end(harmless),
                                       [name](std::string_view word) { return io::contains(name, word); });
  return is_harmless ? reinterpret_cast<void*>(&succeed) : noting(name);
}

struct loaded_object {
  std::string file;
  address base = 0;
  const Elf64_Dyn* dynamic = nullptr;
};

void divert_imports_of(const loaded_object& object) {
  const auto value_of = [&object](Elf64_Sxword tag) {
    const Elf64_Dyn* entry = object.dynamic;
    while (entry->d_tag != tag && entry->d_tag != DT_NULL) ++entry;
    return entry->d_tag == tag ? entry->d_un.d_val : 0;
  };
  const auto page = static_cast<address>(getpagesize());
  for (const auto& [table, size] : {std::pair(DT_JMPREL, DT_PLTRELSZ), {DT_RELA, DT_RELASZ}}) {
    for (std::size_t i = 0; i < value_of(size) / sizeof(Elf64_Rela); ++i) {
      const Elf64_Rela& r = std::bit_cast<const Elf64_Rela*>(value_of(table))[i];
      if (ELF64_R_SYM(r.r_info) == 0) continue;
      const Elf64_Sym& symbol = std::bit_cast<const Elf64_Sym*>(value_of(DT_SYMTAB))[ELF64_R_SYM(r.r_info)];
      if (symbol.st_shndx != SHN_UNDEF || ELF64_ST_TYPE(symbol.st_info) == STT_OBJECT ||
          ELF64_ST_BIND(symbol.st_info) == STB_WEAK)
        continue;
      void* const other = replacement_for(std::bit_cast<const char*>(value_of(DT_STRTAB)) + symbol.st_name);
      const address slot = object.base + r.r_offset;
      if (other != nullptr &&
          mprotect(std::bit_cast<void*>(slot / page * page), page, PROT_READ | PROT_WRITE) == 0)
        *std::bit_cast<void**>(slot) = other;
    }
  }
}

void require_own_release(std::string_view file) {
  const std::string_view stem = runtime_library.substr(0, runtime_library.rfind('.') + 1);
  if (file.starts_with(stem) && !file.starts_with(runtime_library))
    give_up("the program uses " + std::string(file) + ", and this rafter stands in for " +
            std::string(runtime_library) + "; build rafter with the program's toolkit");
}

}  // namespace

void* noting(std::string_view name) {
  static constexpr auto all = []<std::size_t... Index>(std::index_sequence<Index...>) {
    return std::array<decltype(&noted<0>), most_diverted>{&noted<Index>...};
  }
  (std::make_index_sequence<most_diverted>());
  const auto at = static_cast<std::size_t>(
      std::find(diverted.begin(), diverted.begin() + diverted_count, name) - diverted.begin());
  if (at == diverted_count && at < most_diverted)
    diverted[diverted_count++] = at + 1 < most_diverted ? strdup(std::string(name).c_str()) : "other calls";
  return reinterpret_cast<void*>(all[std::min(at, most_diverted - 1)]);
}

bool has_streams_per_thread() { return streams_per_thread; }

std::set<std::pair<std::string, address>>& diverted_objects() {
  static auto* const all = new std::set<std::pair<std::string, address>>;
  return *all;
}

[[gnu::constructor]] void divert_imports() {
  std::vector<loaded_object> objects;
  dl_iterate_phdr(
      [](dl_phdr_info* info, std::size_t /*size*/, void* list) {
        for (int i = 0; i < info->dlpi_phnum; ++i) {
          if (info->dlpi_phdr[i].p_type == PT_DYNAMIC)
            static_cast<std::vector<loaded_object>*>(list)->push_back(
                {std::string(file_name(info->dlpi_name)), info->dlpi_addr,
                 std::bit_cast<const Elf64_Dyn*>(info->dlpi_addr + info->dlpi_phdr[i].p_vaddr)});
        }
        return 0;
      },
      &objects);
  for (const loaded_object& object : objects) {
    require_own_release(object.file);
    if (!is_vendors(object.file) && diverted_objects().emplace(object.file, object.base).second)
      divert_imports_of(object);
  }
}

}  // namespace rafter::record
