// Each optional target's header is found through that target.
#include <rafter/catch2.hpp>
#include <rafter/fit/gpu.hpp>
#include <rafter/io/device_json.hpp>
#include <rafter/report/format.hpp>

int main() { return rafter::report::percent(0.5) == "50%" ? 0 : 1; }
