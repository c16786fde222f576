// rafter sweep
#include <rafter/analysis/varying.hpp>
#include <rafter/io/sweep_json.hpp>
#include <rafter/report/text.hpp>

#include "cli/inputs.hpp"
#include "cli/outputs.hpp"

namespace rafter::cli {

int run(const sweep_options& o) {
  const any_device d = load_device(o.device);
  const auto family = [&o, &d](const dynamic_kernel& k) {
    return [&o, &d, &k](std::int64_t value) {
      const dynamic_kernel varied =
          detail::with_parameter(k, io::parse_name<detail::kernel_parameter>("parameter", o.vary), value);
      return io::within(fmt::format("at {} {}", o.vary, value),
                        [&] { return std::visit([&](const auto& on) { return predict(varied, on); }, d); });
    };
  };
  std::vector<dynamic_kernel> kernels;
  std::vector<report::swept> variants;
  io::json j{{"parameter", o.vary}};
  for (const std::string& path : o.files) {
    const dynamic_kernel& k = kernels.emplace_back(kernel_in(path, load_description(path, d)));
    variants.push_back({k.name, sweep<std::vector<sweep_row>>(o.from, o.to, family(k), o.factor)});
    j["variants"].push_back({{"name", k.name}, {"rows", io::to_json(variants.back().rows)}});
  }
  std::string conclusion;
  if (kernels.size() == 2) {
    const crossing c = crossover(o.from, o.to, family(kernels[0]), family(kernels[1]));
    j["crossover"] = c.found ? io::json(c.at) : io::json();
    conclusion = report::text(c, o.vary, kernels[0].name, kernels[1].name) + "\n";
  }
  const report::table rows = report::sweep_table(o.vary, variants, o.csv);
  o.json ? print(j) : fmt::print("{}", o.csv ? rows.csv() : rows.text() + conclusion);
  return success;
}

}  // namespace rafter::cli
