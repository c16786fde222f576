// What hipify would change in the kernels of tests/checks.
#define __shfl_down_sync(mask, value, offset) __shfl_down(value, offset, 32)
#define __shfl_xor_sync(mask, value, bits) __shfl_xor(value, bits, 32)
