// The measurements behind figures.sh that need C++.
#include <dlfcn.h>

#include <rafter/analysis/explanation.hpp>
#include <rafter/devices/catalogue.hpp>
#include <rafter/io/assembly/describe.hpp>
#include <rafter/rafter.hpp>

#include "validation/cases.hpp"

namespace {

using namespace rafter;

std::size_t allocations = 0;

void speed() {
  const dynamic_kernel k =
      to_dynamic(kernel("five", items(4096, 4096), reads<float>("a"), reads<float>("b").stride(0, 1),
                        reads<float>("table").random(data_size(1e6)), reads<float>("c"), writes<float>("c"),
                        ops<op::fma, float>(3), ops<op::add>(2)));
  const auto report = [&k](const auto& d) {
    const auto once = [&] {
      prediction p = predict(k, d);
      asm volatile("" : "+m"(p) : : "memory");
    };
    const std::size_t before = allocations;
    once();
    const std::size_t made = allocations - before;
    fmt::print("predict on {}: {:.2f} us, {} allocations\n", d.id, measure::time_of(once).time.value * 1e6,
               made);
  };
  report(devices::h100_sxm);
  report(devices::zen5);
}

/// A kernel of so many accesses and operations, each with a label, a buffer or an offset of its own.
dynamic_kernel kernel_of(int accesses, int operations, int first_buffer = 0) {
  dynamic_kernel k = to_dynamic(kernel("k", items(1 << 20)));
  for (int i = 0; i < accesses; ++i) {
    const std::string_view buffer = intern(fmt::format("buffer {}", (first_buffer + i) / 2));
    k.accesses.push_back(i % 4 == 3 ? writes<float>(buffer).lowered : reads<float>(buffer).offset(i).lowered);
    k.accesses.back().label = intern(fmt::format("access {}", i));
  }
  for (int i = 0; i < operations; ++i) {
    k.ops.push_back(ops<op::fma, float>(1 + i % 7).lowered);
    k.ops.back().label = intern(fmt::format("operation {}", i));
  }
  return k;
}

/// How the time of a full explanation grows, up to each limit.
void growth() {
  const auto report = [](std::string_view what, int most, auto describe) {
    for (const int size : {most / 4, most}) {
      const auto described = describe(size);
      double kept = 0;
      const time_span time =
          measure::time_of([&] { kept += explain(described, devices::h100_sxm).predicted.time.value; }).time;
      fmt::print("{} {}: {:.1f} ms\n", size, what, time.value * 1e3);
    }
  };
  report("accesses", limits::accesses, [](int size) { return kernel_of(size, 0); });
  report("labels", limits::operations, [](int size) { return kernel_of(4, size); });
  report("steps", 1000, [](int size) {
    dynamic_sequence s{"s"};
    for (int i = 0; i < size; ++i) s.steps.push_back({kernel_of(4, 2, 2 * i)});
    return s;
  });
}

/// Prints each kernel's name and its measured cycles a trip in L1, from a library built from kernels.cpp.
void cycles(const char* library, const std::string& set) {
  void* const loaded = dlopen(library, RTLD_NOW);
  if (loaded == nullptr) refuse(dlerror());
  bench::validation_data data(static_cast<std::size_t>(bench::describe_host().l1.value * 0.625));
  const auto cases = bench::validation_cases(
      bench::choose_isa(set), data, static_cast<const bench::compiled_kernel*>(dlsym(loaded, "kernels")));
  std::vector<measure::task> tasks;
  for (const bench::validation_case& c : cases) {
    if (!c.check(c.run, c.arguments)) refuse(c.described.name, " computed a wrong result");
    tasks.push_back({[run = c.run, o = c.arguments]() mutable { run(o); }});
  }
  const auto timings = measure::time_all(tasks, {.budget = time_span(3), .settle = bench::cache_settling});
  for (std::size_t i = 0; i < cases.size(); ++i)
    fmt::print("{} {:.4f}\n", cases[i].described.name,
               timings[i].cycles.value / cases[i].described.items.total());
}

/// The share of the instructions in a listing that have a class.
void coverage(const char* path) {
  namespace assembly = io::assembly;
  const std::string text = io::read_text(path);
  std::map<std::string, int> unknown;
  double all = 0;
  double missing = 0;
  for (const auto& symbol : assembly::detail::symbols_in(text)) {
    for (const assembly::instruction& i : assembly::decode(assembly::read_function(text, symbol)).code) {
      ++all;
      if (!i.known) ++unknown[i.mnemonic], ++missing;
    }
  }
  std::erase_if(unknown, [](const auto& entry) { return entry.second < 10; });
  fmt::print("{:.3f}% of {} instructions; often unknown: {}\n", 100 * (1 - missing / all), all, unknown);
}

}  // namespace

void* operator new(std::size_t bytes) {
  ++allocations;
  if (void* const memory = std::malloc(std::max<std::size_t>(bytes, 1))) return memory;
  throw std::bad_alloc();
}
[[gnu::noinline]] void operator delete(void* memory) noexcept { std::free(memory); }
[[gnu::noinline]] void operator delete(void* memory, std::size_t /*bytes*/) noexcept { std::free(memory); }

int main(int argc, char** argv) try {
  const std::string what = argc > 1 ? argv[1] : "";
  if (what == "speed") {
    speed();
  } else if (what == "growth") {
    growth();
  } else if (what == "cycles" && argc == 4) {
    cycles(argv[2], argv[3]);
  } else if (what == "coverage" && argc == 3) {
    coverage(argv[2]);
  } else {
    refuse("usage: rafter_figures speed | growth | cycles LIBRARY ISA | coverage LISTING");
  }
} catch (const std::exception& e) {
  fmt::print(stderr, "{}\n", e.what());
  return 2;
}
