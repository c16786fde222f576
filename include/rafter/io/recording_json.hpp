// What a recording says beside its steps, and a library's products among them.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <fmt/format.h>

#include <rafter/analysis/counts.hpp>
#include <rafter/io/kernel_json.hpp>
#include <rafter/model/gpu/pipes.hpp>

namespace rafter::io::detail {

struct recording_notes {
  std::string device{};      ///< the id of the one that the program saw
  std::string incomplete{};  ///< why; empty if it is whole
  std::vector<describing::guess_place> guesses{};
  std::vector<std::string> cautions{};
};

/// Empty for any other description.
inline recording_notes notes_of(const json& j) {
  recording_notes notes;
  if (!is_sequence(j)) return notes;
  object_reader whole(j);
  if (whole.optional("incomplete", notes.incomplete, as_text))
    notes.guesses.push_back({describing::assumption::incomplete_recording, notes.incomplete});
  whole.with("recorded", [&notes](const json& recorded) {
    object_reader in(recorded);
    in.optional("device", notes.device, as_text);
    in.each("cautions", [&](const json& text) { notes.cautions.push_back(as_text(text)); });
    in.with("unmodelled", [&](const json& calls) {
      for (const auto& call : calls.items())
        notes.guesses.push_back({describing::assumption::unmodelled_calls,
                                 fmt::format("{} (x{})", call.key(), as_whole(call.value()))});
    });
  });
  return notes;
}

inline describing::matrix_product as_product(const json& j) {
  const auto as_extent = [](const json& n) { return static_cast<double>(as_positive_int(n)); };
  describing::matrix_product p;
  object_reader in(j);
  in.required("m", p.m, as_extent);
  in.required("n", p.n, as_extent);
  in.required("k", p.k, as_extent);
  in.optional("batch", p.batch, as_extent);
  in.optional("type", p.type, as_enum<element>);
  p.result = p.type;
  in.optional("result", p.result, as_enum<element>);
  in.optional("reads_result", p.reads_result, as_flag);
  in.optional("a", p.a, as_place);
  in.optional("b", p.b, as_place);
  in.optional("c", p.c, as_place);
  in.finish();
  if (p.batch * p.m * p.n > limits::items) refuse("the result has more than the limit of 2^50 elements");
  return p;
}

/// `{"product": {"m": 4096, "n": 4096, "k": 1024, "type": "bf16"}}`
inline dynamic_kernel product_from_json(const json& j, const gpu& d, std::vector<limit>& budget) {
  describing::matrix_product p;
  object_reader in(j);
  in.format();
  in.required("product", p, as_product);
  operation work;
  work.type = p.type;
  dynamic_kernel k =
      to_dynamic(rafter::detail::tuned_product(p, d.units.value, model::matrix_peak(work, d).value > 0));
  in.optional("name", k.name, as_name);
  in.optional("budget", budget, as_budget);
  in.finish();
  return k;
}

}  // namespace rafter::io::detail
#include <rafter/base/restore_macros.inc>
