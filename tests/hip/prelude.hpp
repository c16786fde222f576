// The little of HIP that the tests' kernels use, for a clang that has none of its headers.
#define __host__ __attribute__((host))
#define __device__ __attribute__((device))
#define __global__ __attribute__((global))
#define __shared__ __attribute__((shared))
#define __constant__ __attribute__((constant))
#define __forceinline__ inline __attribute__((always_inline))
#define __launch_bounds__(threads) __attribute__((amdgpu_flat_work_group_size(1, threads)))

struct dim3 {
  unsigned x, y, z;
};
#define AXES(builtin) (dim3{builtin##_x(), builtin##_y(), builtin##_z()})
#define threadIdx AXES(__builtin_amdgcn_workitem_id)
#define blockIdx AXES(__builtin_amdgcn_workgroup_id)
#define blockDim AXES(__builtin_amdgcn_workgroup_size)
#define gridDim (dim3{__builtin_amdgcn_grid_size_x() / blockDim.x})

#define __syncthreads()                                                                \
  __builtin_amdgcn_fence(__ATOMIC_RELEASE, "workgroup"), __builtin_amdgcn_s_barrier(), \
      __builtin_amdgcn_fence(__ATOMIC_ACQUIRE, "workgroup")

// Clang's stubs on the host call it.
extern "C" int hipLaunchKernel(const void*, dim3, dim3, void**, unsigned long, void*);
