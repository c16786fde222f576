// The emulated runtime, and the real backend compiled against it.
#include "gpu/emulator.hpp"

#include <ucontext.h>

#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <optional>
#include <tuple>
#include <utility>

#include "gpu/backend.cu"  // the code under test

namespace emulator {
namespace {

using rafter::bench::kernel_arguments;
using kernel_function = void (*)(kernel_arguments);

constexpr std::size_t stack_bytes = std::size_t{32} << 10U;
constexpr cudaError_t failure = 1;

struct fibre {
  ucontext_t context{};
  std::vector<char> stack = std::vector<char>(stack_bytes);
  bool done = false;
  float offered[2]{};  ///< to a shuffle; two, so that a thread that runs ahead spoils nothing
  unsigned shuffles = 0;
};

using launch_key =
    std::tuple<kernel_function, unsigned, unsigned, unsigned, unsigned, unsigned, unsigned, int>;

struct runtime {
  launch_key last{};  ///< since memory was last set
  ucontext_t scheduler{};
  std::vector<fibre> fibres;
  fibre* running = nullptr;
  std::function<void()> body;
  std::optional<std::vector<std::function<void()>>> capture;
  std::map<const void*, std::size_t> shared_opt_in;
};

runtime& the() {
  static runtime instance;
  return instance;
}

/// Thrown where a kernel that was started without fibres turns out to need them.
struct needs_fibres {};

unsigned select_thread(unsigned turn) {
  const unsigned id = state.reversed ? blockDim.x * blockDim.y - 1 - turn : turn;
  threadIdx = {id % blockDim.x, id / blockDim.x, 0};
  return id;
}

void run_as_fibres(unsigned threads) {
  runtime& r = the();
  if (r.fibres.size() < threads) r.fibres.resize(threads);
  for (unsigned id = 0; id < threads; ++id) {
    fibre& f = r.fibres[id];
    f.done = false;
    f.shuffles = 0;
    getcontext(&f.context);
    f.context.uc_stack = {f.stack.data(), 0, stack_bytes};
    f.context.uc_link = &r.scheduler;
    makecontext(
        &f.context, [] { the().body(), the().running->done = true; }, 0);
  }
  for (bool busy = true; std::exchange(busy, false);) {
    for (unsigned turn = 0; turn < threads; ++turn) {
      r.running = &r.fibres[select_thread(turn)];
      if (!r.running->done) swapcontext(&r.scheduler, &r.running->context);
      busy = busy || !r.running->done;
    }
  }
  r.running = nullptr;
}

/// Most kernels never wait for another thread, and run far faster as plain calls.
void run_grid(kernel_function function, dim3 grid, dim3 block, kernel_arguments arguments) {
  gridDim = grid;
  blockDim = block;
  the().body = [=] { function(arguments); };
  cycles += 1LL * grid.x * grid.y * block.x * block.y;
  const launch_key key{function, grid.x,          grid.y,           block.x,
                       block.y,  arguments.count, arguments.stride, arguments.trips};
  const bool timed = std::exchange(the().last, key) == key;  // so nothing looks at its result
  if (timed && grid.x * block.x > 1) return;
  bool cooperative = false;
  for (unsigned id = 0; id < grid.x * grid.y; ++id) {
    blockIdx = {id % grid.x, id / grid.x, 0};
    try {
      for (unsigned turn = 0; turn < block.x * block.y && !cooperative; ++turn) {
        select_thread(turn);
        function(arguments);
      }
    } catch (const needs_fibres&) {
      cooperative = true;
    }
    if (cooperative) run_as_fibres(block.x * block.y);
  }
}

template <class Effect>
cudaError_t call(Effect effect) {
  if (state.failing_call-- == 0) return failure;
  effect();
  return cudaSuccess;
}

template <class T>
cudaError_t release(T* handle) {
  delete handle;
  return cudaSuccess;
}

}  // namespace

void yield() {
  if (the().running == nullptr) throw needs_fibres();
  swapcontext(&the().running->context, &the().scheduler);
}

float exchange(float value, unsigned mask) {
  fibre* const me = the().running;
  if (me == nullptr) throw needs_fibres();
  const unsigned slot = me->shuffles++ % 2;
  me->offered[slot] = value;
  yield();
  return the().fibres[static_cast<unsigned>(me - the().fibres.data()) ^ mask].offered[slot];
}

}  // namespace emulator

using emulator::call;
using emulator::the;

// NOLINTBEGIN(readability-identifier-naming): CUDA's own signatures
const char* cudaGetErrorString(cudaError_t status) {
  return status == cudaSuccess ? "no error" : "emulated failure";
}
cudaError_t cudaGetDeviceCount(int* count) {
  return call([=] { *count = emulator::state.devices; });
}
cudaError_t cudaSetDevice(int /*index*/) {
  return call([] {});
}
cudaError_t cudaGetDeviceProperties(cudaDeviceProp* properties, int /*index*/) {
  const int major = std::getenv("EMULATOR_IS_UNKNOWN") != nullptr ? 0 : 8;  // so that any device file fits it
  return call([=] { *properties = {"emulated GPU", major, 0, 1, 64, emulator::state.l2_bytes, 8 << 20, 0}; });
}
cudaError_t cudaDeviceGetAttribute(int* value, int /*attribute*/, int /*index*/) {
  return call([=] { *value = 1'000'000; });
}
cudaError_t cudaDeviceSynchronize() {
  return call([] {});
}
cudaError_t cudaMalloc(void** memory, std::size_t bytes) {
  the().last = {};
  return call([=] { *memory = operator new(bytes); });
}
cudaError_t cudaFree(void* memory) {
  operator delete(memory);
  return cudaSuccess;
}
cudaError_t cudaMemset(void* memory, int value, std::size_t bytes) {
  the().last = {};
  return call([=] { std::memset(memory, value, bytes); });
}
cudaError_t cudaMemcpy(void* to, const void* from, std::size_t bytes, int direction) {
  return call([=] {
    std::memcpy(to, from, bytes);
    if (emulator::state.corrupt && direction == cudaMemcpyDeviceToHost && bytes >= sizeof(float))
      *static_cast<float*>(to) += 1;
  });
}
cudaError_t cudaMallocHost(void** memory, std::size_t bytes) { return cudaMalloc(memory, bytes); }
cudaError_t cudaFreeHost(void* memory) { return cudaFree(memory); }
cudaError_t cudaMemcpyAsync(void* to, const void* from, std::size_t bytes, int direction,
                            cudaStream_t /*stream*/) {
  emulator::cycles += emulator::copy_cycles + static_cast<long long>(bytes) / emulator::link_bytes_a_cycle;
  return cudaMemcpy(to, from, bytes, direction);
}
cudaError_t cudaStreamSynchronize(cudaStream_t /*stream*/) {
  return call([] {});
}
cudaError_t cudaStreamCreate(cudaStream_t* stream) {
  return call([=] { *stream = new int; });
}
cudaError_t cudaStreamDestroy(cudaStream_t stream) { return emulator::release(stream); }
cudaError_t cudaEventCreate(cudaEvent_t* event) {
  return call([=] { *event = new double; });
}
cudaError_t cudaEventDestroy(cudaEvent_t event) { return emulator::release(event); }
cudaError_t cudaEventRecord(cudaEvent_t event, cudaStream_t /*stream*/) {
  return call([=] { *event = static_cast<double>(emulator::cycles) / emulator::clock_hz; });
}
cudaError_t cudaEventSynchronize(cudaEvent_t /*event*/) {
  return call([] {});
}
cudaError_t cudaEventElapsedTime(float* milliseconds, cudaEvent_t start, cudaEvent_t stop) {
  return call([=] { *milliseconds = static_cast<float>(1e3 * (*stop - *start)); });
}
cudaError_t cudaFuncGetAttributes(cudaFuncAttributes* attributes, const void* /*function*/) {
  return call([=] { attributes->numRegs = 32; });
}
cudaError_t cudaFuncSetAttribute(const void* function, int /*attribute*/, int value) {
  return call([=] { the().shared_opt_in[function] = static_cast<std::size_t>(value); });
}
cudaError_t cudaLaunchKernel(const void* function, dim3 grid, dim3 block, void** arguments,
                             std::size_t shared, cudaStream_t /*stream*/) {
  const bool fits = block.x * block.y <= 1024 && grid.x * grid.y * block.x * block.y > 0 &&
                    shared <= std::max<std::size_t>(48 << 10, the().shared_opt_in[function]);
  if (!fits) return emulator::failure;
  if (std::getenv("EMULATOR_LISTS_LAUNCHES") != nullptr) {  // as a profiler would see them
    for (const auto& [name, listed] : rafter::bench::kernels::all()) {
      if (function == reinterpret_cast<const void*>(listed)) std::puts(name.c_str());
    }
    return cudaSuccess;
  }
  const auto launch = [=, values = *static_cast<emulator::kernel_arguments*>(arguments[0])] {
    emulator::run_grid(reinterpret_cast<emulator::kernel_function>(const_cast<void*>(function)), grid, block,
                       values);
  };
  return call([&] { the().capture ? static_cast<void>(the().capture->emplace_back(launch)) : launch(); });
}
cudaError_t cudaStreamBeginCapture(cudaStream_t /*stream*/, int /*mode*/) {
  return call([] { the().capture.emplace(); });
}
cudaError_t cudaStreamEndCapture(cudaStream_t /*stream*/, cudaGraph_t* graph) {
  return call([=] { *graph = new std::vector(*std::exchange(the().capture, std::nullopt)); });
}
cudaError_t cudaGraphInstantiateWithFlags(cudaGraphExec_t* executable, cudaGraph_t graph, int /*flags*/) {
  return call([=] { *executable = new std::vector(*graph); });
}
cudaError_t cudaGraphLaunch(cudaGraphExec_t executable, cudaStream_t /*stream*/) {
  return call([=] {
    for (const auto& launch : *executable) launch();
  });
}
cudaError_t cudaGraphDestroy(cudaGraph_t graph) { return emulator::release(graph); }
cudaError_t cudaGraphExecDestroy(cudaGraphExec_t executable) { return emulator::release(executable); }
// NOLINTEND(readability-identifier-naming)
