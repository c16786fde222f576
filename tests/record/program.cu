// One program for CUDA and for HIP, which does what its first argument says.
#include <unistd.h>

#include <cstdio>
#include <cstdlib>
#include <map>
#include <string>
#include <thread>
#include <vector>

#ifdef __HIP__
#include <hip/hip_runtime.h>
#define GPU(name) hip##name
using properties = hipDeviceProp_t;
#else
#define GPU(name) cuda##name
using properties = cudaDeviceProp;
#endif

#define CHECK(call) ((call) == GPU(Success) ? void() : (std::printf("failed: %s\n", #call), std::exit(9)))

constexpr int n = 1 << 20;

struct view {
  int step;
  float* to;
  const float* from;
};

__constant__ int constant_step;
__device__ int variable_step = 2;

__device__ int thread() { return blockIdx.x * blockDim.x + threadIdx.x; }

__global__ void scale(float* x, float factor) { x[thread()] *= factor; }
__global__ void scale_first(float* x, int count) {
  if (thread() < count) x[thread()] *= 2;
}
__global__ void gather(float* to, const float* from, int* index) { to[thread()] = from[index[thread()]]; }
__global__ void shuffle(int* index, const int* from) { index[thread()] = from[thread()]; }
__global__ void by_value(view v) { v.to[thread()] = v.from[thread() * v.step]; }
__global__ void by_pointer(const view* v) { v->to[thread()] = v->from[thread() * v->step]; }
__global__ void by_constant(float* to, const float* from) { to[thread()] = from[thread() * constant_step]; }
__global__ void by_variable(float* to, const float* from) { to[thread()] = from[thread() * variable_step]; }
__global__ void set_variable(const int* value) { variable_step = *value; }
__global__ void count_marked(const int* marks, int* count) {
  if (*count < 1000 && marks[thread()] != 0) atomicAdd(count, 1);
}
__global__ void count_all_marked(const int* marks, int size, int* count) {
  for (int i = thread(); i < size; i += gridDim.x * blockDim.x) {
    if (marks[i] != 0) atomicAdd(count, 1);
  }
}
__global__ void search(const int* size, unsigned wanted, int* found) {
  if (thread() < *size && (thread() * 2654435761U ^ thread() >> 7) == wanted) *found = thread();
}
__global__ void report_marked(const int* marks, int* state, int* size, bool is_last) {
  if (thread() == 0) state[0] = 1;
  if (thread() == 0 && is_last) *size = 0;
  if (marks[thread()] == 0) return;
  printf("found %d\n", thread());
  state[1] = thread();
}
__global__ void clear_some(float* x, int count) {
  for (int i = 0; i < count; ++i) x[i * n + thread()] = 0;
}
__global__ void scale_counted(float* x, const int* count) {
  if (thread() < *count) x[thread()] *= 2;
}
__global__ void scale_from_one(float* x) { x[1 + thread()] *= 2; }
__global__ void chain(float* x) {
  for (int i = 0; i < 20000; ++i) x[thread()] = x[thread()] * x[thread()] + 1;
}

template <class T = float>
T* allocate(size_t count = n) {
  T* p = nullptr;
  CHECK(GPU(Malloc)(&p, count * sizeof(T)));
  return p;
}

template <class T>
T* uploaded(const std::vector<T>& values) {
  T* const p = allocate<T>(values.size());
  CHECK(GPU(Memcpy)(p, values.data(), values.size() * sizeof(T), GPU(MemcpyHostToDevice)));
  return p;
}

int* indices(int step) {
  std::vector<int> index(n);
  for (int i = 0; i < n; ++i) index[i] = i * step % n;
  return uploaded(index);
}

GPU(Stream_t) new_stream() {
  GPU(Stream_t) stream = nullptr;
  CHECK(GPU(StreamCreate)(&stream));
  return stream;
}

void launch() { scale<<<n / 256, 256>>>(allocate(), 2); }

void device() {
  properties p;
  int blocks = 0;
  CHECK(GPU(GetDeviceProperties)(&p, 0));
  CHECK(GPU(OccupancyMaxActiveBlocksPerMultiprocessor)(&blocks, scale, 256, 30000));
  std::printf("%d units, waves of %d, %zu GiB, %d blocks\n", p.multiProcessorCount, p.warpSize,
              p.totalGlobalMem >> 30, blocks);
  float* const huge = allocate(20'000'000'000);
  CHECK(GPU(Memset)(huge, 0, 80'000'000'000));
  scale<<<p.multiProcessorCount * blocks, 256>>>(huge + 10'000'000'000, 0.5F);
  scale<<<0, 256>>>(huge, 1);
  std::puts(GPU(GetLastError)() != GPU(Success) ? "refused" : "launched");
}

void unusual_memory() {
  int initial = 0;
  CHECK(GPU(MemcpyFromSymbol)(&initial, variable_step, sizeof initial));
  std::printf("it starts as %d\n", initial);
  float* const to = allocate();
  float* const from = allocate(8 * n);
  scale_from_one<<<n / 256, 256>>>(to - 1);
  int* index = nullptr;
  CHECK(GPU(MallocManaged)(&index, n * sizeof(int)));
  for (const int step : {1, 1, 1, 1, 1, 2}) {
    for (int i = 0; i < n; ++i) index[i] = i * step;
    gather<<<n / 256, 256>>>(to, from, index);
    CHECK(GPU(DeviceSynchronize)());
  }
  size_t pitch = 0;
  const std::vector<int> rows(n, 0x100);
  CHECK(GPU(MallocPitch)(reinterpret_cast<void**>(&index), &pitch, 1020 * sizeof(int), 1024));
  CHECK(GPU(Memcpy2D)(index, pitch, rows.data(), 1020 * sizeof(int), 1020 * sizeof(int), 1024,
                      GPU(MemcpyHostToDevice)));
  gather<<<n / 256 - 1, 256>>>(to, from, index);
  by_variable<<<n / 256, 256>>>(to, from);
  set_variable<<<1, 1>>>(index);
  by_variable<<<n / 256, 256>>>(to, from);
}

void scattered() {
  std::vector<int> index(16 * n);
  float* const to = allocate(16 * n);
  float* const from = allocate(64 * n);
  for (const bool is_random : {false, true}) {
    for (int i = 0; i < 16 * n; ++i) index[i] = is_random ? std::rand() % (64 * n) : i;
    gather<<<n / 16, 256>>>(to, from, uploaded(index));
  }
  gather<<<n / 16, 256>>>(to, from, allocate<int>(16 * n));
}

void threads() {
  std::vector<std::thread> all;
  for (int i = 0; i < 4; ++i) {
    all.emplace_back([stream = new_stream(), x = allocate()] {
      for (int turn = 0; turn < 20; ++turn) {
        chain<<<1, 64, 0, stream>>>(x);
        CHECK(GPU(StreamSynchronize)(stream));
      }
    });
  }
  for (std::thread& one : all) one.join();
}

void one_heavy() {
  float* const x = allocate(64 * n);
  for (int i = 0; i < 200; ++i) scale_first<<<n / 4, 256>>>(x, i == 77 ? 64 * n : 300 + i);
}

void short_lived_streams() {
  for (int i = 0; i < 8; ++i) {
    const GPU(Stream_t) stream = new_stream();
    chain<<<1, 64, 0, stream>>>(allocate());
    CHECK(GPU(StreamDestroy)(stream));
  }
}

void contents() {
  float* const to = allocate();
  float* const from = allocate(8 * n);
  int* const dense = indices(1);
  gather<<<n / 256, 256>>>(to, from, dense);
  gather<<<n / 256, 256>>>(to, from, indices(2));
  shuffle<<<n / 256, 256>>>(dense, allocate<int>());
  gather<<<n / 256, 256>>>(to, from, dense);
  by_value<<<n / 256, 256>>>({4, to, from});
  by_pointer<<<n / 256, 256>>>(uploaded<view>({{4, to, from}}));
  for (const int step : {1, 8}) {
    CHECK(GPU(MemcpyToSymbol)(constant_step, &step, sizeof step));
    by_constant<<<n / 256, 256>>>(to, from);
  }
}

void loops() {
  float* const x = allocate();
  for (int outer = 0; outer < 50; ++outer) {
    for (int inner = 0; inner < 200; ++inner) scale<<<n / 256, 256>>>(x, 2);
    scale_first<<<1, 256>>>(x, 1);
  }
}

void counter() {
  float* const x = allocate(64 * n);
  for (int i = 1; i <= 1024; ++i) scale_first<<<n / 4, 256>>>(x, i << 16);
}

void slide() {
  float* const x = allocate(1000 * n);
  for (int i = 0; i < 1000; ++i) scale<<<n / 256, 256>>>(x + i * n, 2);
  for (int i = 0; i < 1000; ++i) scale_first<<<n / 256, 256>>>(x, n + i);
}

void revisit() {
  float* const x = allocate(128 * n);
  for (int tile = 0; tile < 100; ++tile) {
    for (int turn = 0; turn < 20; ++turn) scale<<<n / 1024, 256>>>(x + tile * n, 2);
  }
  for (int turn = 0; turn < 200; ++turn) {
    for (int tile = 0; tile < 100; ++tile) scale_first<<<16, 256>>>(x + 100 * n + tile * 4096, 4096);
  }
}

void slide_in_nests() {
  constexpr int tile = n / 4;  // two fit any L2
  float* const x = allocate(3000 * tile);
  float* const fixed = allocate(2 * tile);
  for (int i = 0; i < 1000; ++i) {
    for (int turn = 0; turn < 4; ++turn) scale<<<tile / 256, 256>>>(x + i * tile, 2);
    for (int turn = 0; turn < 3; ++turn) scale_first<<<tile / 256, 256>>>(fixed, tile);
  }
  for (int row = 500; row < 1000; ++row) {
    for (int i = 0; i < 2; ++i) scale_from_one<<<tile / 256, 256>>>(x + (2 * row + i) * tile - 1);
    scale_first<<<1, 32>>>(fixed, 1);
  }
  for (int i = 2000; i < 3000; ++i) {
    by_variable<<<tile / 256, 256>>>(x + i * tile, fixed);
    for (int step = 1; step < 4; ++step) scale<<<tile / 512, 512>>>(x + i * tile, step);
  }
}

void disorder() {
  float* const x = allocate();
  for (int i = 0; i < 100000; ++i) scale<<<64, 32 * (1 + std::rand() % 8)>>>(x, 2);
}

void streams(bool joined) {
  const GPU(Stream_t) first = new_stream();
  const GPU(Stream_t) second = new_stream();
  GPU(Event_t) done = nullptr;
  CHECK(GPU(EventCreate)(&done));
  chain<<<1, 64, 0, first>>>(allocate());
  CHECK(GPU(EventRecord)(done, first));
  if (joined) CHECK(GPU(StreamWaitEvent)(second, done, 0));
  chain<<<1, 64, 0, second>>>(allocate());
  CHECK(GPU(DeviceSynchronize)());
}

void graph() {
  const GPU(Stream_t) stream = new_stream();
  float* const x = allocate();
  GPU(Graph_t) captured = nullptr;
  GPU(GraphExec_t) ready = nullptr;
  CHECK(GPU(StreamBeginCapture)(stream, GPU(StreamCaptureModeGlobal)));
  for (int i = 0; i < 10; ++i) scale<<<1, 256, 0, stream>>>(x, 2);
  CHECK(GPU(StreamEndCapture)(stream, &captured));
  CHECK(GPU(GraphInstantiate)(&ready, captured, nullptr, nullptr, 0));
  for (int i = 0; i < 30; ++i) CHECK(GPU(GraphLaunch)(ready, stream));
}

void rare_write() {
  clear_some<<<n / 256, 256>>>(allocate(), 1);  // whose unrolled stores never run, whatever the data
  by_variable<<<1, 256>>>(allocate(), allocate());
  std::vector<int> marks(16 * n);
  marks[5'000'000] = 1;
  const int* const marked = uploaded(marks);
  int* const size = uploaded<int>({16 * n});
  int* const state = uploaded<int>({-1, -1});
  CHECK(GPU(Memset)(state + 1, 0, sizeof(int)));
  int* const counts[] = {uploaded<int>({0}), uploaded<int>({0}), uploaded(std::vector<int>(100, -1)),
                         state + 1};
  count_marked<<<n / 16, 256>>>(marked, counts[0]);
  count_all_marked<<<2, 256>>>(marked, 16 * n, counts[1]);
  search<<<n / 16, 256>>>(size, 5'000'000 * 2654435761U ^ 5'000'000 >> 7, counts[2]);
  report_marked<<<n / 16, 256>>>(marked, state, size, false);
  for (const int* count : counts) scale_counted<<<1, 256>>>(allocate(), count);
  scale_counted<<<1, 256>>>(allocate(), size);
}

void diamond() {
  const GPU(Stream_t) main = new_stream();
  const GPU(Stream_t) side = new_stream();
  GPU(Event_t) event = nullptr;
  GPU(Graph_t) captured = nullptr;
  GPU(GraphExec_t) ready = nullptr;
  float* const x = allocate();
  CHECK(GPU(EventCreate)(&event));
  const auto follow = [event](GPU(Stream_t) later, GPU(Stream_t) earlier) {
    CHECK(GPU(EventRecord)(event, earlier));
    CHECK(GPU(StreamWaitEvent)(later, event, 0));
  };
  CHECK(GPU(StreamBeginCapture)(main, GPU(StreamCaptureModeGlobal)));
  chain<<<1, 64, 0, main>>>(x);
  follow(side, main);
  chain<<<1, 64, 0, main>>>(x);
  chain<<<1, 64, 0, side>>>(x + 64);
  follow(main, side);
  chain<<<1, 64, 0, main>>>(x);
  CHECK(GPU(StreamEndCapture)(main, &captured));
  CHECK(GPU(GraphInstantiate)(&ready, captured, nullptr, nullptr, 0));
  CHECK(GPU(GraphLaunch)(ready, main));
}

void round_trip() {
  std::vector<int> index(n);
  int* const computed = allocate<int>();
  shuffle<<<n / 256, 256>>>(computed, allocate<int>());
  CHECK(GPU(Memcpy)(index.data(), computed, n * sizeof(int), GPU(MemcpyDeviceToHost)));
  gather<<<n / 256, 256>>>(allocate(), allocate(), uploaded(index));
  index[12345] = 1;
  gather<<<n / 256, 256>>>(allocate(), allocate(), uploaded(index));
  for (int trip = 0; trip < 2; ++trip)
    CHECK(GPU(Memcpy)(index.data(), uploaded(index), n * sizeof(int), GPU(MemcpyDeviceToHost)));
  std::printf("it is still %d\n", index[12345]);
  for (int turn = 0; turn < 4; ++turn) {
    CHECK(GPU(Memset)(computed, turn, sizeof(int)));
    CHECK(GPU(Memcpy)(index.data(), computed, n * sizeof(int), GPU(MemcpyDeviceToHost)));
    CHECK(GPU(Memcpy)(computed, index.data(), n * sizeof(int), GPU(MemcpyHostToDevice)));
  }
}

void managed_flag() {
  int* again = nullptr;
  CHECK(GPU(MallocManaged)(&again, sizeof *again));
  do {
    *again = 0;
    count_marked<<<1, 64>>>(allocate<int>(), again);
    CHECK(GPU(DeviceSynchronize)());
  } while (*again != 0);
}

void converge() {
  float* const x = allocate();
  for (float error = 0; error == 0; usleep(100)) {
    scale<<<n / 256, 256>>>(x, 2);
    CHECK(GPU(Memcpy)(&error, x, sizeof error, GPU(MemcpyDeviceToHost)));
  }
}

void verify() {
  std::vector<float> results(n, 1);
  float* const x = uploaded(results);
  scale<<<n / 256, 256>>>(x, 2);
  CHECK(GPU(Memcpy)(results.data(), x, n * sizeof(float), GPU(MemcpyDeviceToHost)));
  if (results[5] < 1.5F) std::exit(3);
}

int main(int /*count*/, char** arguments) {
  const std::map<std::string, void (*)()> cases{
      {"device", device},
      {"contents", contents},
      {"unusual", unusual_memory},
      {"heavy", one_heavy},
      {"scattered", scattered},
      {"threads", threads},
      {"short", short_lived_streams},
      {"refused", [] { launch(), scale<<<1, 2048>>>(allocate(), 1); }},
      {"loops", loops},
      {"counter", counter},
      {"slide", slide},
      {"nests", slide_in_nests},
      {"revisit", revisit},
      {"disorder", disorder},
      {"apart", [] { streams(false); }},
      {"joined", [] { streams(true); }},
      {"graph", graph},
      {"rare", rare_write},
      {"diamond", diamond},
      {"round", round_trip},
      {"flag", managed_flag},
      {"converge", converge},
      {"verify", verify},
      {"crash", [] { launch(), std::abort(); }},
      {"hang", [] { launch(), pause(); }},
      {"idle", [] {}}};
  cases.at(arguments[1])();
  std::fputs("the end\n", stderr);
}
