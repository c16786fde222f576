# budgets.sh COUNT: prints a source file with so many budgets, each on a prediction of its own.
cat <<'END'
#include <rafter/devices/nvidia.hpp>
#include <rafter/rafter.hpp>
using namespace rafter;
using namespace rafter::literals;
constexpr auto saxpy(std::int64_t n) {
  return kernel("saxpy", items(n), reads<float>("x"), reads<float>("y"), writes<float>("y"), ops<op::fma, float>(1));
}
END
for ((i = 0; i < $1; ++i)); do
  echo "RAFTER_BUDGET(predict(saxpy($((67108864 + 4096 * i))), devices::h100_sxm), bound_by(resource::dram), time_at_most(400_us));"
done
