// CUDA's and HIP's own types and functions, declared and traced. With BREAK set, the first error must match
// the pattern after that number.
#ifdef __HIPCC__
#include <hip/hip_fp16.h>
#include <hip/hip_runtime.h>

#include <hip/hip_bfloat16.h>
using bfloat16 = hip_bfloat16;
#else
#include <cuda_bf16.h>
#include <cuda_fp16.h>
using bfloat16 = __nv_bfloat16;
#endif

#include <rafter/devices/nvidia.hpp>
#include <rafter/trace.hpp>

namespace rf = rafter;
using rf::element;

static_assert(rf::reads<half2>("x").lowered.bytes == 4 && rf::reads<half2>("x").lowered.type == element::f16);
static_assert(rf::reads<float4>("x").lowered.bytes == 16 &&
              rf::reads<float4>("x").lowered.type == element::f32);
static_assert(rf::atomics<bfloat16>("x").lowered.type == element::bf16 &&
              rf::atomics<float2>("x").lowered.bytes == 8);
static_assert(rf::ops<rf::op::fma, half2>(3).lowered.flops() == 12 &&
              rf::ops<rf::op::fma, half>(3).lowered.flops() == 6);
static_assert(rf::launch{.block = dim3(32, 8)}.block == rf::extents(32, 8) &&
              rf::items(dim3(5, 6, 7)).value.z == 7);

/// Defines a body, the kernel that calls it, and its trace.
#define IDIOM(name, In, Out, ...)                                                                        \
  struct name##_body {                                                                                   \
    template <class Thread, class From, class To>                                                        \
    RAFTER_HOST_DEVICE constexpr void operator()(Thread t, From in, To out) const {                      \
      const int i = t.global_x();                                                                        \
      __VA_ARGS__;                                                                                       \
    }                                                                                                    \
  };                                                                                                     \
  __global__ void name##_kernel(const In* in, Out* out) { name##_body{}(rf::device_thread{}, in, out); } \
  constexpr auto name = rf::trace(#name, name##_body{}, rf::items(1 << 20), rf::launch{.block = 32},     \
                                  rf::buffer<In>("in"), rf::buffer<Out>("out"))

struct alignas(16) pack {
  bfloat16 values[8];
};

IDIOM(pairs, half2, half2, if (out != nullptr) out[i] = in[i]);
static_assert(pairs.accesses.size() == 2 && pairs.accesses[0].type == element::f16);
IDIOM(packs, pack, pack, auto p = in[i]; out[i] = p);
static_assert(packs.accesses[0].bytes == 16);
IDIOM(cast, float, float, t.template pointer_cast<float4>(out)[i] = t.template pointer_cast<float4>(in)[i]);
static_assert(cast.accesses[1].bytes == 16 && cast.accesses[1].stride.bytes[0] == 16);
IDIOM(widened, bfloat16, bfloat16,
      out[i] = t.template convert<bfloat16>(2.0F * t.template convert<float>(in[i])));
static_assert(widened.ops[0].kind == rf::op::convert && widened.ops[0].count == 2);

// hipcc refuses device functions in a constexpr body; nvcc takes them.
#ifndef __HIPCC__
IDIOM(swizzled, float4, float4, auto v = in[i]; out[i] = make_float4(v.y, v.x, 0.0F, v.w));
static_assert(swizzled.accesses.size() == 2);
IDIOM(dotted, int, int, out[i] = __dp4a(__ldg(&in[i]), 7, 0));
static_assert(dotted.accesses.size() == 2 && dotted.ops[0].kind == rf::op::fma);
IDIOM(squashed, half, float, atomicAdd(&out[i / 2], fmaxf(expf(__half2float(in[i])), 0.0F)));
static_assert(squashed.accesses[1].kind == rf::access_kind::atomic && squashed.ops.size() == 4);
#ifndef __CUDA_NO_HALF2_OPERATORS__
IDIOM(squared, half2, half2, auto x = in[i]; out[i] = x * x + x);
static_assert(squared.ops.size() == 1 && squared.ops[0].flops() == 4);
#endif
#endif

// A reduction in blocks of 1,024 threads, within each compiler's default limits.
struct reduce {
  template <class Thread, class In, class Out, class Partial>
  RAFTER_HOST_DEVICE constexpr void operator()(Thread t, In in, Out out, Partial partial) const {
    const int me = t.thread_x();
    auto sum = t.local(0);
    for (int trip = 0; trip < 8; ++trip) sum += in[(t.block_x() * 8 + trip) * 1024 + me];
    for (int apart = 16; apart > 0; apart /= 2) sum += t.shuffle_down(sum, apart);
    if (me % 32 == 0) partial[me / 32] = sum;
    t.sync();
    if (me < 32) t.atomic_add(out, partial[me]);
  }
};
constexpr auto reduced =
    rf::trace("reduce", reduce{}, rf::items(1 << 24), rf::launch{.block = 1024}, rf::buffer<int>("in"),
              rf::buffer<int>("out"), rf::shared_buffer<int>("partial", 32));
static_assert(rf::predict(reduced, rf::devices::h100_sxm).requested.read.value == 0x1p29 + 0x1p21);

// 1: declare_the_variable_auto
// 2: cast_with_t_pointer_cast
#if BREAK == 1
IDIOM(plain, float, float, float x = in[i]; out[i] = x);
#elif BREAK == 2
IDIOM(plain, float, float, reinterpret_cast<float2*>(out)[i].x = in[i]);
#endif
