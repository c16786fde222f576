__device__ void scale(float* x, int i) { x[i] *= 0.3f; }
