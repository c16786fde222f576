__device__ void scale(float* x, int i);

static __global__ void apply(float* x) { scale(x, blockIdx.x * blockDim.x + threadIdx.x); }

void start(float* x) { apply<<<1024, 256>>>(x); }
