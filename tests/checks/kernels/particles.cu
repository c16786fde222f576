struct alignas(16) point {
  float x, y, z, mass;
};

__global__ void advance(const point* position, point* velocity, float dt, int n) {
  const int i = blockIdx.x * blockDim.x + threadIdx.x;
  if (i >= n) return;
  const point p = position[i];
  point v = velocity[i];
  const float square = p.x * p.x + p.y * p.y + p.z * p.z + 0.01f;
  const float inverse = rsqrtf(square);
  const float pull = -dt * p.mass * inverse * inverse * inverse;
  v.x += pull * p.x;
  v.y += pull * p.y;
  v.z += pull * p.z;
  v.mass = p.mass;
  velocity[i] = v;
}
