// The one device that the program sees, and the runtime's errors.
#include "record/stand_in/vendor.hpp"

using namespace rafter::record;

#ifdef __HIP_PLATFORM_AMD__
#define RAFTER_ATTRIBUTE(cuda, hip) hipDeviceAttribute##hip
#define RAFTER_RELEASE(number) RAFTER_TEXT_OF(number)
using properties = hipDeviceProp_t;
using attribute = hipDeviceAttribute_t;
constexpr int toolkit_release = HIP_VERSION;
constexpr int most_grid_rows = INT32_MAX;
constinit const std::string_view rafter::record::runtime_library =
    "libamdhip64.so." RAFTER_RELEASE(HIP_VERSION_MAJOR);
#else
#define RAFTER_ATTRIBUTE(cuda, hip) cudaDevAttr##cuda
using properties = cudaDeviceProp;
using attribute = cudaDeviceAttr;
constexpr int toolkit_release = CUDART_VERSION;
constexpr int most_grid_rows = 65535;
static_assert(toolkit_release / 1000 == 12 || toolkit_release / 1000 == 13,
              "the stand-in runtime knows CUDA 12 and 13");
constinit const std::string_view rafter::record::runtime_library =
    toolkit_release < 13000 ? "libcudart.so.12" : "libcudart.so.13";
#endif

namespace {

constexpr int most_threads = 1024;
constexpr int registers_per_block = 1 << 16;
constexpr int constant_bytes = 1 << 16;
constexpr int largest_texture = 1 << 14;
constexpr int texture_alignment = 512;

status require_device(int index) {
  if (index == 0) return success;
  runtime::get()->out.note(step_kind::caution,
                           "the program asked for a second device, and there is only one");
  return last_error = GPU(ErrorInvalidDevice);
}

/// Any other attribute is 0.
int value_of(attribute which, const device_facts& d) {
#define RAFTER_BOTH(name) RAFTER_ATTRIBUTE(name, name)
  switch (which) {
    case RAFTER_BOTH(MaxThreadsPerBlock):
    case RAFTER_BOTH(MaxBlockDimX):
    case RAFTER_BOTH(MaxBlockDimY): return most_threads;
    case RAFTER_BOTH(MaxBlockDimZ): return d.arch[0] == 's' ? 64 : most_threads;
    case RAFTER_BOTH(MaxGridDimX):
    case RAFTER_BOTH(MaxPitch): return INT32_MAX;
    case RAFTER_BOTH(MaxGridDimY):
    case RAFTER_BOTH(MaxGridDimZ): return most_grid_rows;
    case RAFTER_BOTH(MaxSharedMemoryPerBlock): return d.shared_per_block;
    case RAFTER_ATTRIBUTE(MaxSharedMemoryPerBlockOptin, SharedMemPerBlockOptin): return d.shared_opted_in;
    case RAFTER_BOTH(MaxSharedMemoryPerMultiprocessor): return d.shared_per_unit;
    case RAFTER_ATTRIBUTE(ReservedSharedMemoryPerBlock, ReservedSharedMemPerBlock): return d.shared_reserved;
    case RAFTER_BOTH(TotalConstantMemory): return constant_bytes;
    case RAFTER_BOTH(WarpSize): return d.wave;
    case RAFTER_BOTH(MaxRegistersPerBlock): return registers_per_block;
    case RAFTER_BOTH(MaxRegistersPerMultiprocessor): return d.registers_per_unit;
    case RAFTER_BOTH(MaxThreadsPerMultiProcessor): return d.threads_per_unit;
    case RAFTER_ATTRIBUTE(MaxBlocksPerMultiprocessor, MaxBlocksPerMultiProcessor): return d.blocks_per_unit;
    case RAFTER_ATTRIBUTE(MultiProcessorCount, MultiprocessorCount): return d.units;
    case RAFTER_BOTH(ClockRate): return d.clock_khz;
    case RAFTER_BOTH(MemoryClockRate): return d.memory_clock_khz;
    case RAFTER_ATTRIBUTE(GlobalMemoryBusWidth, MemoryBusWidth): return d.bus_bits;
    case RAFTER_BOTH(L2CacheSize): return d.l2;
    case RAFTER_BOTH(ComputeCapabilityMajor): return d.major;
    case RAFTER_BOTH(ComputeCapabilityMinor): return d.minor;
    case RAFTER_BOTH(TextureAlignment):
    case RAFTER_BOTH(TexturePitchAlignment): return texture_alignment;
    case RAFTER_BOTH(MaxTexture1DWidth):
    case RAFTER_BOTH(MaxTexture2DWidth):
    case RAFTER_BOTH(MaxTexture2DHeight): return largest_texture;
    case RAFTER_BOTH(AsyncEngineCount): return 2;
    case RAFTER_BOTH(ConcurrentKernels):
    case RAFTER_BOTH(CanMapHostMemory):
    case RAFTER_BOTH(UnifiedAddressing):
    case RAFTER_BOTH(ManagedMemory):
    case RAFTER_BOTH(ConcurrentManagedAccess):
    case RAFTER_BOTH(CooperativeLaunch):
#ifndef __HIP_PLATFORM_AMD__
    case cudaDevAttrGpuOverlap:
    case cudaDevAttrHostRegisterSupported:
#endif
    case RAFTER_BOTH(MemoryPoolsSupported): return 1;
#ifndef __HIP_PLATFORM_AMD__
    case cudaDevAttrClusterLaunch: return d.major >= 9 ? 1 : 0;
#endif
    default: return 0;
  }
}

/// Releases add and remove members, so each is set only where it exists.
void describe(auto& p, const device_facts& d) {
#define RAFTER_SET(member, value) \
  if constexpr (requires { p.member; }) put(&p.member, value)
  p = {};
  std::memcpy(p.name, d.name, sizeof p.name);
  if constexpr (requires { p.gcnArchName; }) std::memcpy(p.gcnArchName, d.arch, sizeof d.arch);
  for (int axis = 0; axis < 3; ++axis) {
    p.maxThreadsDim[axis] = axis < 2 ? most_threads : value_of(RAFTER_BOTH(MaxBlockDimZ), d);
    p.maxGridSize[axis] = axis == 0 ? INT32_MAX : most_grid_rows;
    p.maxTexture1D = p.maxTexture2D[axis % 2] = p.maxTexture3D[axis] = largest_texture;
  }
  p.concurrentKernels = p.canMapHostMemory = p.managedMemory = p.concurrentManagedAccess =
      p.cooperativeLaunch = 1;
  p.textureAlignment = p.texturePitchAlignment = texture_alignment;
  RAFTER_SET(totalGlobalMem, d.memory);
  RAFTER_SET(totalConstMem, constant_bytes);
  RAFTER_SET(memPitch, INT32_MAX);
  RAFTER_SET(major, d.major);
  RAFTER_SET(minor, d.minor);
  RAFTER_SET(multiProcessorCount, d.units);
  RAFTER_SET(clockRate, d.clock_khz);
  RAFTER_SET(memoryClockRate, d.memory_clock_khz);
  RAFTER_SET(memoryBusWidth, d.bus_bits);
  RAFTER_SET(l2CacheSize, d.l2);
  RAFTER_SET(warpSize, d.wave);
  RAFTER_SET(maxThreadsPerBlock, most_threads);
  RAFTER_SET(maxThreadsPerMultiProcessor, d.threads_per_unit);
  RAFTER_SET(maxBlocksPerMultiProcessor, d.blocks_per_unit);
  RAFTER_SET(regsPerBlock, registers_per_block);
  RAFTER_SET(regsPerMultiprocessor, d.registers_per_unit);
  RAFTER_SET(sharedMemPerBlock, d.shared_per_block);
  RAFTER_SET(sharedMemPerBlockOptin, d.shared_opted_in);
  RAFTER_SET(sharedMemPerMultiprocessor, d.shared_per_unit);
  RAFTER_SET(maxSharedMemoryPerMultiProcessor, d.shared_per_unit);
  RAFTER_SET(reservedSharedMemPerBlock, d.shared_reserved);
  RAFTER_SET(asyncEngineCount, 2);
  RAFTER_SET(deviceOverlap, 1);
  RAFTER_SET(unifiedAddressing, 1);
  RAFTER_SET(memoryPoolsSupported, 1);
  RAFTER_SET(hostRegisterSupported, 1);
  RAFTER_SET(clusterLaunch, d.major >= 9);
}

const vendor_error& error_with(status code) {
  static constexpr vendor_error other{GPU(ErrorUnknown), "unknownError",
                                      "an error that the stand-in runtime has no name for"};
  const auto* const found = std::find_if(std::begin(vendor_errors), std::end(vendor_errors),
                                         [code](const vendor_error& e) { return e.code == code; });
  return found != std::end(vendor_errors) ? *found : other;
}

}  // namespace

// The names are the vendors'.
// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

status GPU(GetDeviceCount)(int* count) {
  runtime::get();  // so that `rafter record` knows that the program has found the stand-in
  return give(count, 1);
}
status GPU(GetDevice)(int* index) { return give(index, 0); }
status GPU(SetDevice)(int index) { return require_device(index); }
status GPU(ChooseDevice)(int* index, const properties* /*wanted*/) { return give(index, 0); }
status GPU(GetDeviceFlags)(unsigned* flags) { return give(flags, 0); }
status GPU(DeviceCanAccessPeer)(int* can, int /*index*/, int /*peer*/) { return give(can, 0); }
status GPU(DriverGetVersion)(int* version) { return give(version, toolkit_release); }
status GPU(RuntimeGetVersion)(int* version) { return give(version, toolkit_release); }

status GPU(DeviceGetStreamPriorityRange)(int* least, int* greatest) {
  put(greatest, -1);
  return give(least, 0);
}

status GPU(GetDeviceProperties)(properties* p, int index) {
  describe(*p, runtime::get()->out.device());
  return require_device(index);
}

status GPU(DeviceGetAttribute)(int* value, attribute which, int index) {
  put(value, value_of(which, runtime::get()->out.device()));
  return require_device(index);
}

status GPU(GetLastError)() { return std::exchange(last_error, success); }
status GPU(PeekAtLastError)() { return last_error; }
const char* GPU(GetErrorName)(status code) { return error_with(code).name; }
const char* GPU(GetErrorString)(status code) { return error_with(code).meaning; }

#ifdef __HIP_PLATFORM_AMD__
status hipInit(unsigned /*flags*/) { return success; }
status hipDeviceGet(hipDevice_t* device, int index) {
  put(device, index);
  return require_device(index);
}
#else
status cudaStreamGetDevice(stream_handle /*stream*/, int* index) { return give(index, 0); }
#endif
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
