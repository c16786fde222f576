// The backend over CUDA's or HIP's runtime, whose calls differ only in their prefix. It changes no setting of
// the card.
#if defined(__HIPCC__)
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
#define GPU_ATTRIBUTE(cuda_name, hip_name) hipDeviceAttribute##hip_name
using device_properties = hipDeviceProp_t;
inline hipError_t allocate_pinned(void** memory, std::size_t bytes) {
  return hipHostMalloc(memory, bytes, 0);
}
inline hipError_t free_pinned(void* memory) { return hipHostFree(memory); }
#else
#ifndef RAFTER_EMULATED_DEVICE
#include <cuda_runtime.h>
#endif
#define GPU(name) cuda##name
#define GPU_ATTRIBUTE(cuda_name, hip_name) cudaDevAttr##cuda_name
using device_properties = cudaDeviceProp;
inline cudaError_t allocate_pinned(void** memory, std::size_t bytes) { return cudaMallocHost(memory, bytes); }
inline cudaError_t free_pinned(void* memory) { return cudaFreeHost(memory); }
#endif

#include <memory>
#include <stdexcept>
#include <vector>

#include "gpu/kernels.cuh"
#include "validation/real_kernels.cuh"
#include "validation/term_kernels.cuh"

#define CHECKED(name, ...) check(GPU(name)(__VA_ARGS__), #name)

namespace rafter::bench {
namespace {

void check(GPU(Error_t) status, const std::string& call) {
  if (status != GPU(Success))
    throw std::runtime_error("the GPU call " + call + " failed: " + GPU(GetErrorString)(status));
}

/// Owns a handle of the runtime. A failure to release it can only follow one that was already reported.
template <class Handle, GPU(Error_t) (*Release)(Handle)>
struct owned {
  Handle handle{};

  owned() = default;
  owned(const owned&) = delete;
  owned& operator=(const owned&) = delete;
  ~owned() {
    if (handle != Handle{}) static_cast<void>(Release(handle));
  }
};

const void* find_kernel(const std::string& name) {
  const auto found = kernels::all().find(name);
  if (found == kernels::all().end()) throw std::runtime_error("no GPU kernel is named " + name);
  return reinterpret_cast<const void*>(found->second);
}

class runtime_backend final : public gpu_backend {
 public:
  explicit runtime_backend(int index) : index_(index) {
    int count = 0;  // without a driver, the call leaves it unwritten
    const GPU(Error_t) status = GPU(GetDeviceCount)(&count);
    if (status != GPU(Success) || count == 0)
      throw std::runtime_error(std::string("no GPU was found: ") + GPU(GetErrorString)(status));
    if (index >= count) throw std::runtime_error("--gpu must be 0 to " + std::to_string(count - 1));
    CHECKED(SetDevice, index);
    CHECKED(StreamCreate, &stream_.handle);
    CHECKED(EventCreate, &start_.handle);
    CHECKED(EventCreate, &stop_.handle);
  }

  gpu_properties properties() override {
    device_properties p{};
    CHECKED(GetDeviceProperties, &p, index_);
    int clock_khz = 0;
    int memory_khz = 0;
    CHECKED(DeviceGetAttribute, &clock_khz, GPU_ATTRIBUTE(ClockRate, ClockRate), index_);
    CHECKED(DeviceGetAttribute, &memory_khz, GPU_ATTRIBUTE(MemoryClockRate, MemoryClockRate), index_);
#ifdef __HIPCC__
    const std::string arch = p.gcnArchName;
#else
    const std::string arch = "sm_" + std::to_string(10 * p.major + p.minor);
#endif
    return {p.name,
            arch,
            p.multiProcessorCount,
            1e3 * clock_khz,
            1e3 * memory_khz,
            p.memoryBusWidth,
            static_cast<double>(p.l2CacheSize),
            static_cast<double>(p.totalGlobalMem),
            p.integrated != 0};
  }

  void* allocate(std::size_t bytes) override {
    buffers_.push_back(std::make_unique<buffer>());
    CHECKED(Malloc, &buffers_.back()->handle, bytes);
    return buffers_.back()->handle;
  }

  void clear(void* device, std::size_t bytes) override {
    CHECKED(Memset, device, 0, bytes);
    wait();
  }

  void upload(void* device, const void* host, std::size_t bytes) override {
    CHECKED(Memcpy, device, host, bytes, GPU(MemcpyHostToDevice));
    wait();
  }

  void download(void* host, const void* device, std::size_t bytes) override {
    CHECKED(Memcpy, host, device, bytes, GPU(MemcpyDeviceToHost));
  }

  int registers(const std::string& kernel) override {
    GPU(FuncAttributes) attributes{};
    CHECKED(FuncGetAttributes, &attributes, find_kernel(kernel));
    return attributes.numRegs;
  }

  double run(const launch_request& request, int repeats) override {
    const void* const function = find_kernel(request.kernel);
#ifndef __HIPCC__
    if (request.dynamic_shared > std::size_t{48} * 1024) {
      CHECKED(FuncSetAttribute, function, cudaFuncAttributeMaxDynamicSharedMemorySize,
              static_cast<int>(request.dynamic_shared));
    }
#endif
    if (!request.graph) return timed(repeats, [&] { enqueue(function, request, repeats); });

    owned<GPU(Graph_t), GPU(GraphDestroy)> graph;
    owned<GPU(GraphExec_t), GPU(GraphExecDestroy)> executable;
    CHECKED(StreamBeginCapture, stream_.handle, GPU(StreamCaptureModeGlobal));
    enqueue(function, request, repeats);
    CHECKED(StreamEndCapture, stream_.handle, &graph.handle);
#ifdef __HIPCC__
    CHECKED(GraphInstantiate, &executable.handle, graph.handle, nullptr, nullptr, 0);
#else
    CHECKED(GraphInstantiateWithFlags, &executable.handle, graph.handle, 0);
#endif
    const auto launch_graph = [&] { CHECKED(GraphLaunch, executable.handle, stream_.handle); };
    launch_graph();  // the first launch also uploads it
    return timed(repeats, launch_graph);
  }

  double copy_from_host(void* device, std::size_t bytes, int repeats) override {
    owned<void*, free_pinned> host;
    check(allocate_pinned(&host.handle, bytes), "for pinned memory");
    const auto copy = [&] {
      CHECKED(MemcpyAsync, device, host.handle, bytes, GPU(MemcpyHostToDevice), stream_.handle);
      CHECKED(StreamSynchronize, stream_.handle);
    };
    copy();  // the first also maps its pages
    return timed(repeats, [&] {
      for (int i = 0; i < repeats; ++i) copy();
    });
  }

 private:
  using buffer = owned<void*, GPU(Free)>;

  static void wait() { check(GPU(DeviceSynchronize)(), "DeviceSynchronize"); }

  void enqueue(const void* function, const launch_request& request, int repeats) const {
    kernel_arguments arguments = request.arguments;
    void* pointers[] = {&arguments};
    for (int i = 0; i < repeats; ++i) {
      const GPU(Error_t) status = GPU(LaunchKernel)(function, dim3{request.grid[0], request.grid[1], 1},
                                                    dim3{request.block[0], request.block[1], 1}, pointers,
                                                    request.dynamic_shared, stream_.handle);
      if (status != GPU(Success)) check(status, "LaunchKernel of " + request.kernel);
    }
  }

  template <class Work>
  double timed(int repeats, Work work) {
    float milliseconds = 0;
    CHECKED(EventRecord, start_.handle, stream_.handle);
    work();
    CHECKED(EventRecord, stop_.handle, stream_.handle);
    CHECKED(EventSynchronize, stop_.handle);
    CHECKED(EventElapsedTime, &milliseconds, start_.handle, stop_.handle);
    return 1e-3 * static_cast<double>(milliseconds) / repeats;
  }

  int index_;
  owned<GPU(Stream_t), GPU(StreamDestroy)> stream_;
  owned<GPU(Event_t), GPU(EventDestroy)> start_;
  owned<GPU(Event_t), GPU(EventDestroy)> stop_;
  std::vector<std::unique_ptr<buffer>> buffers_;
};

}  // namespace

extern "C" gpu_backend* rafter_open_backend(int index) { return new runtime_backend(index); }

}  // namespace rafter::bench
