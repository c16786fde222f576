// Four kernels that map 4096 by 4096 floats to as many, each with another verdict, on an NVIDIA and an AMD
// card.
#include <rafter/devices/amd.hpp>
#include <rafter/devices/nvidia.hpp>
#include <rafter/rafter.hpp>
#include <rafter/report/reconcile_text.hpp>
#include <rafter/report/text.hpp>

using namespace rafter;

namespace {

constexpr launch striding{.block = 256, .grid = 4096};

constexpr auto mapping(std::string_view name, const launch& l, int stride_x, int stride_y, op_term work) {
  return kernel(name, items(4096, 4096), l, reads<float>("in").stride(stride_x, stride_y), work,
                writes<float>("out").stride(stride_x, stride_y));
}

constexpr auto alpha = mapping("alpha", striding, 1, 4096, ops<op::fma, float>());
constexpr auto beta = mapping("beta", striding, 4096, 1, ops<op::fma, float>());
constexpr auto gamma_kernel = mapping("gamma", striding, 1, 4096, divergent<op::fma, float>(512, 32, 8));
constexpr auto delta = mapping("delta", {.block = 64, .grid = 64}, 1, 4096, ops<op::fma, float>());

}  // namespace

int main() {
  for (const gpu& card : {devices::a100_sxm4_80gb, devices::mi210}) {
    for (const auto& k : {alpha, beta, gamma_kernel, delta}) {
      const explanation e = explain(k, card);
      const finding& first = e.findings.at(0);
      fmt::print("{}\n  findings: {}\n  {}\n  {}\n  confirm with: {}\n", report::headline(e),
                 report::finding_ids(e), io::evidence_of(first), first.fix,
                 card.arch.vendor == vendor::amd ? first.amd_counters : first.nvidia_counters);
    }
    auto fixed = delta;
    fixed.launch = alpha.launch;
    fmt::print("delta with alpha's grid takes {:.3f} times alpha's time\n\n",
               predict(fixed, card).time / predict(alpha, card).time);
  }
  // The counts that a profiler should show for beta: after its fix, which makes it alpha, and after another
  // change.
  const auto counts = [](const auto& k) {
    return counted{.sectors_per_request = predict(k, devices::a100_sxm4_80gb).sectors_per_request};
  };
  for (const auto& after :
       {alpha, mapping("beta, in smaller blocks", {.block = 128}, 4096, 1, ops<op::fma, float>())}) {
    for (const counter_change& c :
         blamed_counters(findings(beta, devices::a100_sxm4_80gb), counts(beta), counts(after)))
      fmt::print("as {}: {}\n", after.name, report::text(c));
  }
}
