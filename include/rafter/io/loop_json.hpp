// A loop in assembly, and the verdict on its vectors, as JSON.
#pragma once

#include <rafter/io/assembly/describe.hpp>
#include <rafter/io/kernel_json.hpp>

namespace rafter::io {

inline json to_json(const assembly::described_loop& l) {
  json j{{"label", l.choices[l.chosen].label}, {"number", l.chosen + 1}, {"streams", json::array()}};
  if (!l.dedicated.mnemonic.empty())
    j["floor"] = {{"instruction", l.dedicated.mnemonic}, {"cycles", l.dedicated.cycles}};
  for (const auto& c : l.choices)
    j["choices"].push_back({{"label", c.label},
                            {"line", c.line},
                            {"instructions", c.instructions},
                            {"widest_bits", c.widest_bits},
                            {"inside", c.parent ? json(*c.parent + 1) : json()},
                            {"role", name_of(c.weight.role)},
                            {"trips", c.weight.trips},
                            {"trips_assumed", c.weight.assumed},
                            {"cycles", c.cycles ? json(*c.cycles) : json()},
                            {"share", c.share}});
  for (const auto& s : l.streams) {
    const bool known = s.motion == assembly::motion::steady || s.motion == assembly::motion::fixed;
    j["streams"].push_back({{"buffer", s.buffer}, {"stride", known ? json(s.stride) : json()}});
  }
  for (const auto& line : l.lines) {
    json ports = json::object();
    for (std::size_t n = 0; n < l.ports.size(); ++n) {
      if (line.ports[n] > 1e-6) ports[l.ports[n]] = line.ports[n];
    }
    j["lines"].push_back({{"line", line.line},
                          {"text", line.text},
                          {"class", line.classes},
                          {"uops", line.uops},
                          {"cycles", line.cycles},
                          {"chain", line.latency},
                          {"invariant", line.invariant},
                          {"ports", ports},
                          {"guessed", line.guessed}});
  }
  j["kernel"] = to_json(l.kernel);
  return j;
}

inline json to_json(const io::assembly::detail::width_verdict& v) {
  return {
      {"on", "vector_bits"}, {"holds", v.holds()}, {"predicted", v.widest_bits}, {"at_least", v.least_bits}};
}

}  // namespace rafter::io
