// cuBLAS and cuBLASLt. A product becomes a step of its shape.
#include <cublasLt.h>

#include "record/stand_in/vendor.hpp"

using namespace rafter::record;
using rafter::element;
using blas_status = cublasStatus_t;
using blas_handle = cublasHandle_t;

namespace {

constexpr blas_status done = CUBLAS_STATUS_SUCCESS;

struct blas_settings {
  stream_handle stream = nullptr;
  cublasMath_t math = CUBLAS_DEFAULT_MATH;
  cublasPointerMode_t scalars = CUBLAS_POINTER_MODE_HOST;
};

blas_settings& settings_of(void* handle) { return *static_cast<blas_settings*>(handle); }

/// Nothing for complex numbers, and for those of under a byte.
std::optional<element> element_of(cudaDataType type) {
  switch (type) {
    case CUDA_R_64F: return element::f64;
    case CUDA_R_32F: return element::f32;
    case CUDA_R_16F: return element::f16;
    case CUDA_R_16BF: return element::bf16;
    case CUDA_R_8F_E4M3:
    case CUDA_R_8F_E5M2: return element::f8;
    case CUDA_R_8I: return element::i8;
    case CUDA_R_32I: return element::i32;
    default: return std::nullopt;
  }
}

struct operands {
  const void* a;
  const void* b;
  const void* c;
  const void* beta;
  cudaDataType type;
  cudaDataType result = type;
  cublasComputeType_t compute = CUBLAS_COMPUTE_32F;
};

/// beta has the type of the arithmetic, and is taken not to be zero if it lies on the device.
bool reads_result(const operands& o) {
  const std::size_t bytes = o.type == CUDA_R_64F ? 8 : (o.compute == CUBLAS_COMPUTE_16F ? 2 : 4);
  if (runtime::get()->is_on_device(address_of(o.beta))) return true;
  return o.beta != nullptr &&
         std::string_view(static_cast<const char*>(o.beta), bytes).find_first_not_of('\0') !=
             std::string_view::npos;
}

blas_status multiply(const char* name, const blas_settings& settings, product p, const operands& o) {
  const auto r = runtime::get();
  if (std::min({p.m, p.n, p.k, p.batch}) < 1) return done;
  if (!element_of(o.type) || !element_of(o.result)) {
    r->memory.forget(address_of(o.c));
    r->out.note(step_kind::unmodelled, name);
    return done;
  }
  const bool may_round =
      (settings.math & 0xf) == CUBLAS_TF32_TENSOR_OP_MATH || (settings.math & 0xf) == CUBLAS_TENSOR_OP_MATH ||
      o.compute == CUBLAS_COMPUTE_32F_FAST_TF32 || o.compute == CUBLAS_COMPUTE_32F_FAST_16F ||
      o.compute == CUBLAS_COMPUTE_32F_FAST_16BF;
  p.type = o.type == CUDA_R_32F && may_round ? element::tf32 : *element_of(o.type);
  p.result = *element_of(o.result);
  p.reads_result = reads_result(o);
  p.operands = {r->memory.place_of(address_of(o.a)), r->memory.place_of(address_of(o.b)),
                r->memory.place_of(address_of(o.c))};
  r->streams.submit(queue_of(settings.stream), [name, p, c = address_of(o.c)](int stream) {
    const auto held = runtime::get();
    held->memory.forget(c, p.m * p.n * p.batch * rafter::bytes_in(p.result));
    held->add({.kind = step_kind::product, .name = held->out.enter(entry_kind::text, name), .product = p},
              stream);
  });
  return done;
}

blas_status copy_matrix(int height, int width, int element_bytes, const void* from, int from_pitch, void* to,
                        int to_pitch) {
  const auto bytes = [element_bytes](int count) {
    return static_cast<std::size_t>(count) * static_cast<std::size_t>(element_bytes);
  };
  const rows shape{bytes(height), static_cast<std::size_t>(width), bytes(to_pitch), bytes(from_pitch)};
  return copy(to, from, shape) == success ? done : CUBLAS_STATUS_MAPPING_ERROR;
}

// These live in the descriptors' own storage.
struct lt_layout {
  cudaDataType type;
  std::int64_t rows;
  std::int64_t columns;
  std::int32_t batch = 1;
};
struct lt_operation {
  cublasComputeType_t compute;
  cublasOperation_t of_a = CUBLAS_OP_N;
};

lt_layout& layout_of(cublasLtMatrixLayout_t handle) { return *reinterpret_cast<lt_layout*>(handle); }
lt_operation& operation_of(cublasLtMatmulDesc_t handle) { return *reinterpret_cast<lt_operation*>(handle); }

}  // namespace

// The names are the vendors'.
// NOLINTBEGIN(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
extern "C" {

blas_status cublasCreate_v2(blas_handle* handle) {
  *handle = handle_of<blas_handle>(new blas_settings);
  return done;
}
blas_status cublasDestroy_v2(blas_handle handle) {
  delete static_cast<blas_settings*>(static_cast<void*>(handle));
  return done;
}

#define RAFTER_SETTING(setter, getter, type, member)    \
  blas_status setter(blas_handle handle, type value) {  \
    settings_of(handle).member = value;                 \
    return done;                                        \
  }                                                     \
  blas_status getter(blas_handle handle, type* value) { \
    *value = settings_of(handle).member;                \
    return done;                                        \
  }
RAFTER_SETTING(cublasSetStream_v2, cublasGetStream_v2, stream_handle, stream)
RAFTER_SETTING(cublasSetMathMode, cublasGetMathMode, cublasMath_t, math)
RAFTER_SETTING(cublasSetPointerMode_v2, cublasGetPointerMode_v2, cublasPointerMode_t, scalars)

blas_status cublasSetMatrix(int m, int n, int bytes, const void* from, int from_pitch, void* to,
                            int to_pitch) {
  return copy_matrix(m, n, bytes, from, from_pitch, to, to_pitch);
}
blas_status cublasGetMatrix(int m, int n, int bytes, const void* from, int from_pitch, void* to,
                            int to_pitch) {
  return copy_matrix(m, n, bytes, from, from_pitch, to, to_pitch);
}
blas_status cublasSetVector(int n, int bytes, const void* from, int from_step, void* to, int to_step) {
  return copy_matrix(1, n, bytes, from, from_step, to, to_step);
}
blas_status cublasGetVector(int n, int bytes, const void* from, int from_step, void* to, int to_step) {
  return copy_matrix(1, n, bytes, from, from_step, to, to_step);
}

#define RAFTER_SHAPE blas_handle h, cublasOperation_t, cublasOperation_t, int m, int n, int k
#define RAFTER_PRODUCTS(plain, stem, T, type, compute)                                                    \
  blas_status plain(RAFTER_SHAPE, const T*, const T* a, int, const T* b, int, const T* beta, T* c, int) { \
    return multiply(#stem, settings_of(h), {m, n, k}, {a, b, c, beta, type, type, compute});              \
  }                                                                                                       \
  blas_status stem##StridedBatched(RAFTER_SHAPE, const T*, const T* a, int, long long, const T* b, int,   \
                                   long long, const T* beta, T* c, int, long long, int batch) {           \
    return multiply(__func__, settings_of(h), {m, n, k, batch}, {a, b, c, beta, type, type, compute});    \
  }                                                                                                       \
  blas_status stem##Batched(RAFTER_SHAPE, const T*, const T* const*, int, const T* const*, int,           \
                            const T* beta, T* const*, int, int batch) {                                   \
    return multiply(__func__, settings_of(h), {m, n, k, batch},                                           \
                    {nullptr, nullptr, nullptr, beta, type, type, compute});                              \
  }
RAFTER_PRODUCTS(cublasSgemm_v2, cublasSgemm, float, CUDA_R_32F, CUBLAS_COMPUTE_32F)
RAFTER_PRODUCTS(cublasDgemm_v2, cublasDgemm, double, CUDA_R_64F, CUBLAS_COMPUTE_64F)
RAFTER_PRODUCTS(cublasHgemm, cublasHgemm, __half, CUDA_R_16F, CUBLAS_COMPUTE_16F)

#define RAFTER_VECTOR_PRODUCT(stem, T, type)                                                            \
  blas_status stem##_v2(blas_handle h, cublasOperation_t of_a, int m, int n, const T*, const T* a, int, \
                        const T* x, int, const T* beta, T* y, int) {                                    \
    return multiply(#stem, settings_of(h), of_a == CUBLAS_OP_N ? product{m, 1, n} : product{n, 1, m},   \
                    {a, x, y, beta, type});                                                             \
  }
RAFTER_VECTOR_PRODUCT(cublasSgemv, float, CUDA_R_32F)
RAFTER_VECTOR_PRODUCT(cublasDgemv, double, CUDA_R_64F)

blas_status cublasSgemmEx(RAFTER_SHAPE, const float*, const void* a, cudaDataType type, int, const void* b,
                          cudaDataType, int, const float* beta, void* c, cudaDataType result, int) {
  return multiply(__func__, settings_of(h), {m, n, k}, {a, b, c, beta, type, result});
}
blas_status cublasGemmEx(RAFTER_SHAPE, const void*, const void* a, cudaDataType type, int, const void* b,
                         cudaDataType, int, const void* beta, void* c, cudaDataType result, int,
                         cublasComputeType_t compute, cublasGemmAlgo_t) {
  return multiply(__func__, settings_of(h), {m, n, k}, {a, b, c, beta, type, result, compute});
}
blas_status cublasGemmStridedBatchedEx(RAFTER_SHAPE, const void*, const void* a, cudaDataType type, int,
                                       long long, const void* b, cudaDataType, int, long long,
                                       const void* beta, void* c, cudaDataType result, int, long long,
                                       int batch, cublasComputeType_t compute, cublasGemmAlgo_t) {
  return multiply(__func__, settings_of(h), {m, n, k, batch}, {a, b, c, beta, type, result, compute});
}
blas_status cublasGemmBatchedEx(RAFTER_SHAPE, const void*, const void* const*, cudaDataType type, int,
                                const void* const*, cudaDataType, int, const void* beta, void* const*,
                                cudaDataType result, int, int batch, cublasComputeType_t compute,
                                cublasGemmAlgo_t) {
  return multiply(__func__, settings_of(h), {m, n, k, batch},
                  {nullptr, nullptr, nullptr, beta, type, result, compute});
}

blas_status cublasLtCreate(cublasLtHandle_t* handle) {
  static blas_settings unused;
  *handle = handle_of<cublasLtHandle_t>(&unused);
  return done;
}

blas_status cublasLtMatrixLayoutInit_internal(cublasLtMatrixLayout_t layout, std::size_t, cudaDataType type,
                                              std::uint64_t m, std::uint64_t n, std::int64_t) {
  layout_of(layout) = {type, static_cast<std::int64_t>(m), static_cast<std::int64_t>(n)};
  return done;
}
blas_status cublasLtMatrixLayoutCreate(cublasLtMatrixLayout_t* layout, cudaDataType type, std::uint64_t m,
                                       std::uint64_t n, std::int64_t pitch) {
  return cublasLtMatrixLayoutInit(*layout = new cublasLtMatrixLayoutOpaque_t, type, m, n, pitch);
}
blas_status cublasLtMatrixLayoutDestroy(cublasLtMatrixLayout_t layout) {
  delete layout;
  return done;
}
blas_status cublasLtMatrixLayoutSetAttribute(cublasLtMatrixLayout_t layout,
                                             cublasLtMatrixLayoutAttribute_t which, const void* value,
                                             std::size_t) {
  lt_layout& l = layout_of(layout);
  if (which == CUBLASLT_MATRIX_LAYOUT_BATCH_COUNT) std::memcpy(&l.batch, value, sizeof l.batch);
  if (which == CUBLASLT_MATRIX_LAYOUT_ROWS) std::memcpy(&l.rows, value, sizeof l.rows);
  if (which == CUBLASLT_MATRIX_LAYOUT_COLS) std::memcpy(&l.columns, value, sizeof l.columns);
  return done;
}

blas_status cublasLtMatmulDescInit_internal(cublasLtMatmulDesc_t operation, std::size_t,
                                            cublasComputeType_t compute, cudaDataType) {
  operation_of(operation) = {compute};
  return done;
}
blas_status cublasLtMatmulDescCreate(cublasLtMatmulDesc_t* operation, cublasComputeType_t compute,
                                     cudaDataType scale) {
  return cublasLtMatmulDescInit(*operation = new cublasLtMatmulDescOpaque_t, compute, scale);
}
blas_status cublasLtMatmulDescDestroy(cublasLtMatmulDesc_t operation) {
  delete operation;
  return done;
}
blas_status cublasLtMatmulDescSetAttribute(cublasLtMatmulDesc_t operation,
                                           cublasLtMatmulDescAttributes_t which, const void* value,
                                           std::size_t) {
  if (which == CUBLASLT_MATMUL_DESC_TRANSA)
    std::memcpy(&operation_of(operation).of_a, value, sizeof(cublasOperation_t));
  return done;
}

blas_status cublasLtMatmulAlgoGetHeuristic(cublasLtHandle_t, cublasLtMatmulDesc_t, cublasLtMatrixLayout_t,
                                           cublasLtMatrixLayout_t, cublasLtMatrixLayout_t,
                                           cublasLtMatrixLayout_t, cublasLtMatmulPreference_t, int,
                                           cublasLtMatmulHeuristicResult_t found[], int* count) {
  found[0] = {};
  *count = 1;
  return done;
}

blas_status cublasLtMatmul(cublasLtHandle_t, cublasLtMatmulDesc_t operation, const void*, const void* a,
                           cublasLtMatrixLayout_t of_a, const void* b, cublasLtMatrixLayout_t,
                           const void* beta, const void*, cublasLtMatrixLayout_t, void* d,
                           cublasLtMatrixLayout_t of_d, const cublasLtMatmulAlgo_t*, void*, std::size_t,
                           stream_handle stream) {
  const lt_operation& how = operation_of(operation);
  const lt_layout& left = layout_of(of_a);
  const lt_layout& result = layout_of(of_d);
  return multiply(
      __func__, {stream},
      {result.rows, result.columns, how.of_a == CUBLAS_OP_N ? left.columns : left.rows, result.batch},
      {a, b, d, beta, left.type, result.type, how.compute});
}
}
// NOLINTEND(readability-identifier-naming, readability-inconsistent-declaration-parameter-name)
