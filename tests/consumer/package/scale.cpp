void scale(float* __restrict out, const float* __restrict in, long n) {
  for (long i = 0; i < n; ++i) out[i] = 2 * in[i];
}
