// rafter kernels
#include <rafter/io/survey_json.hpp>
#include <rafter/report/list_pages.hpp>

#include "cli/inputs.hpp"
#include "cli/outputs.hpp"

namespace rafter::cli {

int run(const kernels_options& o) {
  const any_device d = load_device(o.device);
  const std::vector<describing::surveyed_kernel> kernels = survey(o, as_card(d), optional_block(o.block));
  if (!o.html.empty()) write_outputs({{o.html, report::detail::survey_page(kernels, id_of(d))}});
  if (!o.json && !o.launches) {
    print_text(report::text(kernels));
    return success;
  }
  std::multiset<std::string_view> names;
  for (const describing::surveyed_kernel& k : kernels) names.insert(k.name);
  const char* separator = "[";
  for (const describing::surveyed_kernel& k : kernels) {
    fmt::print(
        "{}{}", separator,
        io::dump(o.launches ? io::detail::launch_template(k, names.count(k.name) == 1, o.compiler_flags)
                            : io::to_json(k)));
    separator = o.launches ? ",\n " : ",";
  }
  fmt::print("]\n");
  return success;
}

}  // namespace rafter::cli
