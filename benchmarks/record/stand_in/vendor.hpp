// CUDA's and HIP's runtimes differ mostly in their prefix, so one source stands in for both. It is compiled
// against the vendor's own header, whose declarations check it.
#pragma once

#ifdef __HIP_PLATFORM_AMD__
#include <hip/hip_runtime_api.h>
#define GPU(name) hip##name
#define GPU_INTERNAL(name) __hip##name
#define RAFTER_NO_CODE hipErrorNoBinaryForGpu
#else
#define CUDA_ENABLE_DEPRECATED
#include <cuda_runtime_api.h>
#define GPU(name) cuda##name
#define GPU_INTERNAL(name) __cuda##name
#define RAFTER_NO_CODE cudaErrorNoKernelImageForDevice
#endif

#include "record/stand_in/runtime.hpp"

namespace rafter::record {

using status = GPU(Error_t);
using stream_handle = GPU(Stream_t);

inline constexpr status success = GPU(Success);

inline thread_local status last_error = success;

struct vendor_error {
  status code;
  const char* name;
  const char* meaning;
};

#define RAFTER_TEXT_OF(name) #name
#define RAFTER_NAMED(code) code, RAFTER_TEXT_OF(code)
/// The first are one for each `failure`.
inline constexpr vendor_error vendor_errors[] = {
    {RAFTER_NAMED(GPU(Success)), "no error"},
    {RAFTER_NAMED(GPU(ErrorInvalidValue)), "invalid argument"},
    {RAFTER_NAMED(GPU(ErrorInvalidConfiguration)), "invalid configuration argument"},
    {RAFTER_NAMED(GPU(ErrorMemoryAllocation)), "out of memory"},
    {RAFTER_NAMED(GPU(ErrorInvalidDeviceFunction)), "invalid device function"},
    {RAFTER_NAMED(RAFTER_NO_CODE), "no kernel image is available for execution on the device"},
    {RAFTER_NAMED(GPU(ErrorLaunchOutOfResources)), "too many resources requested for launch"},
    {RAFTER_NAMED(GPU(ErrorInvalidSymbol)), "invalid device symbol"},
    {RAFTER_NAMED(GPU(ErrorCooperativeLaunchTooLarge)), "too many blocks in cooperative launch"},
    {RAFTER_NAMED(GPU(ErrorInvalidDevice)), "invalid device ordinal"}};

inline status reported(failure why) {
  return why == failure::none ? success : last_error = vendor_errors[static_cast<std::size_t>(why)].code;
}

/// The program may pass null for an answer that it does not want.
template <class T, class Value>
void put(T* answer, Value value) {
  if (answer != nullptr) *answer = static_cast<T>(value);
}

template <class T, class Value>
status give(T* answer, Value value) {
  put(answer, value);
  return success;
}

template <class Handle>
Handle handle_of(void* object) {
  return static_cast<Handle>(object);
}

/// Handles 0 to 2 name the default streams.
inline queue& queue_of(void* handle) {
  constexpr address per_thread = 2;
  thread_local queue* own = nullptr;
  const auto r = runtime::get();
  if (address_of(handle) > per_thread) return *static_cast<queue*>(handle);
  if (address_of(handle) != per_thread && (handle != nullptr || !has_streams_per_thread()))
    return r->streams.default_stream();
  return *(own != nullptr ? own : own = &r->streams.create(true));
}

/// `prepare` is one of the runtime's, and leaves the work in its argument.
template <std::invocable<action&> Prepare>
status submit(stream_handle stream, Prepare prepare) {
  const auto r = runtime::get();
  action work;
  const failure why = prepare(work);
  if (work) r->streams.submit(queue_of(stream), std::move(work));
  return reported(why);
}

inline launch shape_of(dim3 grid, dim3 block, std::size_t shared) {
  return {0,
          {grid.x, grid.y, grid.z},
          {block.x, block.y, block.z},
          {},
          static_cast<std::uint32_t>(std::min<std::size_t>(shared, UINT32_MAX))};
}

failure prepare_copy(const GPU(Memcpy3DParms) & p, action& work);

enum class copying { waits, in_background };
status copy(const void* to, const void* from, const rows& shape, stream_handle stream = nullptr,
            copying how = copying::waits);

}  // namespace rafter::record
