// Registering kernels and variables, launching, and asking about occupancy.
#include <rafter/io/compiled/bundle.hpp>

#include "record/stand_in/vendor.hpp"

using namespace rafter::record;

namespace {

/// What the compilers hand over for each source file.
struct code_wrapper {
  int magic;
  int version;
  const char* code;
};

std::string_view code_in(const code_wrapper& wrapper) {
  const std::string_view open(wrapper.code, std::size_t{1} << 40);  // only its header says where it ends
#ifdef __HIP_PLATFORM_AMD__
  namespace detail = rafter::io::detail;
  if (open.starts_with(detail::bundle_magic)) return open.substr(0, detail::read_plain_bundle(open).bytes);
  const bool has_size = detail::record_at<std::uint16_t>(open, 4) > 1;
  return open.substr(0, has_size ? detail::record_at<std::uint32_t>(open, 8) : 0);
#else
  using rafter::io::detail::record_at;
  return open.substr(0, record_at<std::uint16_t>(open, 6) + record_at<std::uint64_t>(open, 8));
#endif
}

struct call_configuration {
  dim3 grid;
  dim3 block;
  std::size_t shared;
  stream_handle stream;
};

/// A launch may stand among the arguments of another.
std::vector<call_configuration>& configurations() {
  thread_local auto* const pushed = new std::vector<call_configuration>;
  return *pushed;
}

launch cooperative(launch shape) {
  shape.is_cooperative = true;
  return shape;
}

status start(const void* function, const launch& shape, void** arguments, stream_handle stream) {
  return submit(
      stream, [&](action& work) { return runtime::get()->prepare_launch(function, shape, arguments, work); });
}

template <std::invocable<gpu_function&, const kernel_answer&> Use>
status with_facts(const void* function, std::int64_t threads, std::size_t shared, Use use) {
  const auto r = runtime::get();
  gpu_function* const f = runtime::function(function);
  if (f == nullptr) return reported(failure::unknown_function);
  const kernel_answer& facts = r->facts_of(*f, threads, static_cast<std::int64_t>(shared));
  return facts.error.empty() ? use(*f, facts) : reported(failure::no_code);
}

void add_managed_variable(gpu_module* home, void** pointer, const char* name, std::size_t bytes) {
  const address at = runtime::get()->memory.allocate(bytes, memory_kind::managed, name);
  *pointer = std::bit_cast<void*>(at);
  runtime::registered()->variables[*pointer] = {home, name, bytes, at};
}

}  // namespace

// The names are the vendors'.
// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

gpu_module* GPU_INTERNAL(RegisterFatBinary)(const code_wrapper* wrapper) {
  const auto all = runtime::registered();
  divert_imports();  // of a library that has just been loaded
  return &all->modules.emplace_back(gpu_module{code_in(*wrapper)});
}
void GPU_INTERNAL(UnregisterFatBinary)(gpu_module* /*home*/) {
  const auto held = runtime::registered();
  diverted_objects().clear();  // another may be loaded in this one's place
}

void GPU_INTERNAL(RegisterFunction)(gpu_module* home, const void* handle, char* /*code*/, const char* name) {
  runtime::registered()->functions[handle] = {home, name};
}

void GPU_INTERNAL(RegisterVar)(gpu_module* home, const void* handle, char* /*place*/, const char* name,
                               int /*external*/, std::size_t bytes) {
  runtime::registered()->variables[handle] = {home, name, bytes};
}

status GPU_INTERNAL(PushCallConfiguration)(dim3 grid, dim3 block, std::size_t shared, stream_handle stream) {
  configurations().push_back({grid, block, shared, stream});
  return success;
}

status GPU_INTERNAL(PopCallConfiguration)(dim3* grid, dim3* block, std::size_t* shared,
                                          stream_handle* stream) {
  if (configurations().empty()) return reported(failure::bad_configuration);
  const call_configuration c = configurations().back();
  configurations().pop_back();
  std::tie(*grid, *block, *shared, *stream) = std::tie(c.grid, c.block, c.shared, c.stream);
  return success;
}

status GPU(LaunchKernel)(const void* function, dim3 grid, dim3 block, void** arguments, std::size_t shared,
                         stream_handle stream) {
  return start(function, shape_of(grid, block, shared), arguments, stream);
}

status GPU(FuncGetAttributes)(GPU(FuncAttributes) * a, const void* function) {
  return with_facts(function, 1, 0, [a](const gpu_function& f, const kernel_answer& facts) {
    const device_facts& d = runtime::get()->out.device();
    *a = {};
    a->numRegs = facts.registers;
    a->sharedSizeBytes = static_cast<std::size_t>(facts.shared);
    a->localSizeBytes = static_cast<std::size_t>(facts.stack);
    a->maxThreadsPerBlock = facts.most_threads;
    a->binaryVersion = 10 * d.major + d.minor;
    a->ptxVersion = facts.source_generation > 0 ? facts.source_generation : a->binaryVersion;
    a->preferredShmemCarveout = -1;
    return give(&a->maxDynamicSharedSizeBytes,
                f.most_dynamic_shared.value_or(d.shared_per_block - facts.shared));
  });
}

status GPU(FuncSetAttribute)(const void* function, GPU(FuncAttribute) which, int value) {
  if (which != GPU(FuncAttributeMaxDynamicSharedMemorySize)) return success;
  return with_facts(function, 1, 0, [value](gpu_function& f, const kernel_answer& facts) {
    if (value + facts.shared > runtime::get()->out.device().shared_opted_in)
      return reported(failure::bad_value);
    f.most_dynamic_shared = value;
    return success;
  });
}

status GPU(OccupancyMaxActiveBlocksPerMultiprocessor)(int* blocks, const void* function, int threads,
                                                      std::size_t shared) {
  return with_facts(function, threads, shared,
                    [blocks](const gpu_function& /*f*/, const kernel_answer& facts) {
                      return give(blocks, facts.resident_blocks);
                    });
}

status GPU(OccupancyMaxActiveBlocksPerMultiprocessorWithFlags)(int* blocks, const void* function, int threads,
                                                               std::size_t shared, unsigned /*flags*/) {
  return GPU(OccupancyMaxActiveBlocksPerMultiprocessor)(blocks, function, threads, shared);
}

#ifdef __HIP_PLATFORM_AMD__

void __hipRegisterManagedVar(gpu_module* home, void** pointer, const void* initial, const char* name,
                             std::size_t bytes) {
  add_managed_variable(home, pointer, name, bytes);
  std::memcpy(*pointer, initial, bytes);  // its kernels reach it through a pointer that is not followed
}

status hipLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                  unsigned shared, stream_handle stream) {
  return start(function, cooperative(shape_of(grid, block, shared)), arguments, stream);
}

status hipExtLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments, std::size_t shared,
                          stream_handle stream, hipEvent_t /*before*/, hipEvent_t after, int /*flags*/) {
  const status started = hipLaunchKernel(function, grid, block, arguments, shared, stream);
  return started == success && after != nullptr ? hipEventRecord(after, stream) : started;
}

/// The largest of the blocks that keep the most threads resident. CUDA's header works this out itself.
status hipOccupancyMaxPotentialBlockSize(int* grid, int* block, const void* function, std::size_t shared,
                                         int limit) {
  const device_facts& d = runtime::get()->out.device();
  int most = 0;
  for (int threads = d.wave; threads <= (limit > 0 ? std::min(limit, 1024) : 1024); threads += d.wave) {
    int blocks = 0;
    if (const status s = hipOccupancyMaxActiveBlocksPerMultiprocessor(&blocks, function, threads, shared);
        s != success)
      return s;
    if (blocks == 0 || blocks * threads < most) continue;
    most = blocks * threads;
    *grid = blocks * d.units;
    *block = threads;
  }
  return success;
}

#else

void __cudaRegisterManagedVar(gpu_module* home, void** pointer, char* /*place*/, const char* name,
                              int /*external*/, std::size_t bytes) {
  add_managed_variable(home, pointer, name, bytes);
  runtime::get()->initial_bytes_of(*home, name).copy(static_cast<char*>(*pointer), bytes);
  home->variables.push_back(address_of(*pointer));
}

char __cudaInitModule(gpu_module* /*home*/) { return 1; }

status __cudaGetKernel(const void** kernel, const void* function) { return give(kernel, function); }

status __cudaLaunchKernel(const void* kernel, dim3 grid, dim3 block, void** arguments, std::size_t shared,
                          stream_handle stream) {
  return cudaLaunchKernel(kernel, grid, block, arguments, shared, stream);
}

status cudaLaunchCooperativeKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                                   std::size_t shared, stream_handle stream) {
  return start(function, cooperative(shape_of(grid, block, shared)), arguments, stream);
}

static launch shape_in(const cudaLaunchConfig_t& c) {
  launch shape = shape_of(c.gridDim, c.blockDim, c.dynamicSmemBytes);
  for (const cudaLaunchAttribute* a = c.attrs; a != c.attrs + c.numAttrs; ++a) {
    if (a->id == cudaLaunchAttributeCooperative) shape.is_cooperative = a->val.cooperative != 0;
    if (a->id == cudaLaunchAttributeClusterDimension)
      shape.cluster = {a->val.clusterDim.x, a->val.clusterDim.y, a->val.clusterDim.z};
  }
  return shape;
}

status cudaLaunchKernelExC(const cudaLaunchConfig_t* c, const void* function, void** arguments) {
  return start(function, shape_in(*c), arguments, c->stream);
}

status cudaOccupancyMaxActiveClusters(int* clusters, const void* function, const cudaLaunchConfig_t* c) {
  const launch shape = shape_in(*c);
  const auto size = static_cast<int>(std::max(1U, shape.cluster[0] * shape.cluster[1] * shape.cluster[2]));
  return with_facts(function, shape.block[0] * shape.block[1] * shape.block[2], c->dynamicSmemBytes,
                    [&](const gpu_function& /*f*/, const kernel_answer& facts) {
                      return give(clusters,
                                  facts.resident_blocks * runtime::get()->out.device().units / size);
                    });
}

status cudaOccupancyMaxPotentialClusterSize(int* blocks, const void* /*function*/,
                                            const cudaLaunchConfig_t* /*c*/) {
  constexpr int portable = 8;
  return give(blocks, runtime::get()->out.device().major >= 9 ? portable : 1);
}

#endif
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
