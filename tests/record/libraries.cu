// What only CUDA's stand-in covers: cuBLAS, tensor maps, NVTX and managed variables. With one argument it
// only calls the driver, and with two only what is not modelled.
#include <cublasLt.h>
#include <cublas_v2.h>
#include <cuda.h>
#include <nvtx3/nvToolsExt.h>

#include <string>

__global__ void load_tile(const __grid_constant__ CUtensorMap map) {
  __shared__ alignas(128) float tile[32 * 32];
  __shared__ unsigned long long barrier;
  if (threadIdx.x == 0)
    asm volatile(
        "cp.async.bulk.tensor.2d.shared::cluster.global.mbarrier::complete_tx::bytes [%0], [%1, {%2, %3}], "
        "[%4];" ::"r"(static_cast<unsigned>(__cvta_generic_to_shared(tile))),
        "l"(&map), "r"(32 * blockIdx.x), "r"(32 * blockIdx.y),
        "r"(static_cast<unsigned>(__cvta_generic_to_shared(&barrier))));
}

__managed__ int managed_count = 1000;

__global__ void clear(float* x) {
  for (int i = 0; i < managed_count; ++i) x[8 * i] = 0;
}

/// From a node of a graph.
void clear_three_times_as_many(float* x) {
  managed_count *= 3;
  void* arguments[] = {&x};
  cudaGraphNodeParams p{cudaGraphNodeTypeKernel};
  p.kernel.func = reinterpret_cast<void*>(clear);
  p.kernel.gridDim = p.kernel.blockDim = {1, 1, 1};
  p.kernel.kernelParams = arguments;
  cudaGraph_t graph = nullptr;
  cudaGraphNode_t node = nullptr;
  cudaGraphExec_t ready = nullptr;
  cudaGraphCreate(&graph, 0);
#if CUDART_VERSION >= 13000
  cudaGraphAddNode(&node, graph, nullptr, nullptr, 0, &p);
#else
  cudaGraphAddNode(&node, graph, nullptr, 0, &p);
#endif
  cudaGraphInstantiate(&ready, graph);
  cudaGraphLaunch(ready, nullptr);
}

int main(int count, char** /*arguments*/) {
  constexpr int side = 4096;
  CUmodule module = nullptr;
  if (count > 2) return cublasSscal(nullptr, side, nullptr, nullptr, 1);
  if (count > 1) return cuModuleLoad(&module, "kernels.cubin") == CUDA_SUCCESS ? 0 : 4;
  float* m[3] = {};
  for (float*& matrix : m) cudaMalloc(&matrix, side * side * sizeof(float));

  CUtensorMap map;
  const cuuint64_t dims[] = {side, side};
  const cuuint64_t stride = side * sizeof(float);
  const cuuint32_t box[] = {32, 32};
  const cuuint32_t steps[] = {1, 1};
  cuTensorMapEncodeTiled(&map, CU_TENSOR_MAP_DATA_TYPE_FLOAT32, 2, m[0], dims, &stride, box, steps,
                         CU_TENSOR_MAP_INTERLEAVE_NONE, CU_TENSOR_MAP_SWIZZLE_NONE,
                         CU_TENSOR_MAP_L2_PROMOTION_NONE, CU_TENSOR_MAP_FLOAT_OOB_FILL_NONE);
  load_tile<<<dim3(side / 32, side / 32), 32>>>(map);

  const float one = 1;
  const float zero = 0;
  cublasHandle_t blas = nullptr;
  cublasCreate(&blas);
  nvtxRangePushA("products");
  cublasSgemm(blas, CUBLAS_OP_N, CUBLAS_OP_N, side, side, side, &one, m[0], side, m[1], side, &zero, m[2],
              side);
  cublasLtHandle_t light = nullptr;
  cublasLtMatmulDesc_t operation = nullptr;
  cublasLtMatrixLayout_t square = nullptr;
  cublasLtCreate(&light);
  cublasLtMatmulDescCreate(&operation, CUBLAS_COMPUTE_32F, CUDA_R_32F);
  cublasLtMatrixLayoutCreate(&square, CUDA_R_16BF, side, side, side);
  cublasLtMatmul(light, operation, &one, m[0], square, m[1], square, &zero, m[2], square, m[2], square,
                 nullptr, nullptr, 0, nullptr);
  nvtxRangePop();
  clear_three_times_as_many(m[0]);
  for (int turn = 0; turn < 1000; ++turn) {
    nvtxRangePushA(("turn " + std::to_string(turn)).c_str());
    cudaMemset(m[0], 0, 4);
    nvtxRangePop();
  }
  return cublasSaxpy(blas, side, &one, m[0], 1, m[1], 1);
}
