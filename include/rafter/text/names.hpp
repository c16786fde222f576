// Words that must be one of a known few, and the nearest when they are not.
#pragma once
#include <rafter/base/hide_macros.inc>

#include <numeric>
#include <span>
#include <utility>

#include <rafter/base/error.hpp>
#include <rafter/base/kinds.hpp>
#include <rafter/text/words.hpp>

namespace rafter::io {

/// Insertions, deletions and replacements that turn one word into the other.
inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> row(b.size() + 1);
  std::iota(row.begin(), row.end(), std::size_t{0});
  for (const char letter : a) {
    std::size_t diagonal = row[0]++;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      diagonal = std::exchange(
          row[j], std::min({row[j] + 1, row[j - 1] + 1, diagonal + (letter == b[j - 1] ? 0 : 1)}));
    }
  }
  return row.back();
}

namespace detail {

using word_list = std::span<const std::string_view>;

template <class Words>
std::vector<std::string_view> views_of(const Words& known) {
  return {std::begin(known), std::end(known)};
}

inline std::string nearest_word(std::string_view word, word_list known) {
  const std::string typed = lower(excerpt(word));
  std::string nearest;
  std::size_t least = std::string::npos;
  for (const std::string_view candidate : known) {
    const std::string plain = lower(excerpt(candidate));
    const bool abbreviated =
        typed.size() > 2 && plain.size() > 2 && (contains(plain, typed) || contains(typed, plain));
    const std::size_t distance = edit_distance(typed, plain) * (abbreviated ? 2 : 3);
    if (distance < least) nearest = excerpt(candidate, 200);
    least = std::min(least, distance);
  }
  return nearest;
}

inline std::string suggestions(std::string_view word, word_list known) {
  constexpr std::pair<std::string_view, std::string_view> synonyms[] = {
      {"float", "f32"}, {"double", "f64"},  {"half", "f16"},       {"int", "i32"},     {"char", "i8"},
      {"fp32", "f32"},  {"fp64", "f64"},    {"fp16", "f16"},       {"load", "read"},   {"store", "write"},
      {"hbm", "dram"},  {"memory", "dram"}, {"regs", "registers"}, {"smem", "shared"}, {"lds", "shared"},
      {"sub", "add"},   {"max", "minmax"},  {"cmp", "add"},        {"and", "logic"},   {"or", "logic"},
      {"xor", "logic"}, {"exp", "special"}};
  constexpr int most = 4;
  const std::string typed = lower(excerpt(word));
  std::string begun;
  int count = 0;
  for (const std::string_view candidate : known) {
    for (const auto& [elsewhere, here] : synonyms) {
      if (typed == elsewhere && candidate == here) return std::string(here);
    }
    if (typed.size() > 2 && lower(excerpt(candidate)).starts_with(typed) && count++ < most)
      (begun += begun.empty() ? "" : "' or '") += excerpt(candidate, 200);
  }
  return begun.empty() ? nearest_word(word, known) : begun;
}

[[noreturn]] inline void refuse_unknown(std::string_view what, std::string_view word, word_list known) {
  constexpr std::size_t few = 240;  // characters
  std::string all;
  for (const std::string_view candidate : known) {
    if (all.size() <= few) (all += all.empty() ? "" : ", ") += candidate;
  }
  if (all.empty()) refuse("unknown ", what, " '", excerpt(word), "'; there is none");
  refuse("unknown ", what, " '", excerpt(word), "'; did you mean '", suggestions(word, known), "'?",
         all.size() <= few ? " Known: " + all : "");
}

}  // namespace detail

/// Anything that a loop can take words from.
template <class Words>
concept word_range = requires(const Words& known) {
  std::string_view(*std::begin(known));
};

/// Empty if nothing is known.
template <word_range Words>
std::string nearest_word(std::string_view word, const Words& known) {
  return detail::nearest_word(word, detail::views_of(known));
}

/// What `word` may stand for: its usual name here, every word that it begins, or else the nearest.
template <word_range Words>
std::string suggestions(std::string_view word, const Words& known) {
  return detail::suggestions(word, detail::views_of(known));
}

/// Refuses `word`, suggesting some of `known`, and naming all of them if they are few.
template <word_range Words>
[[noreturn]] void refuse_unknown(std::string_view what, std::string_view word, const Words& known) {
  detail::refuse_unknown(what, word, detail::views_of(known));
}

template <named_enum Enum>
Enum parse_name(std::string_view what, std::string_view word) {
  for (const Enum candidate : every<Enum>()) {
    if (name_of(candidate) == word) return candidate;
  }
  refuse_unknown(what, word, names<Enum>::values);
}

}  // namespace rafter::io
#include <rafter/base/restore_macros.inc>
