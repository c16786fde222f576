// Budgets as matchers for Catch2 2 and 3: `CHECK_THAT(predict(k, d), keeps(time_at_most(300_us)))`.
// A failure prints the verdict and the explanation; match `explain(k, d)` to get the ledger and findings too.
#pragma once
#include <rafter/base/hide_macros.inc>

#if !defined(CATCH_VERSION_MAJOR) && !defined(TWOBLUECUBES_SINGLE_INCLUDE_CATCH_HPP_INCLUDED) && \
    __has_include(<catch2/catch_version_macros.hpp>)
#include <catch2/catch_version_macros.hpp>
#endif
#if defined(CATCH_VERSION_MAJOR) && CATCH_VERSION_MAJOR >= 3
#include <catch2/catch_test_macros.hpp>
#include <catch2/matchers/catch_matchers.hpp>
#else
#include <catch2/catch.hpp>
#endif

#include <rafter/report/text.hpp>

namespace rafter {

class budget_matcher : public Catch::Matchers::
#if defined(CATCH_VERSION_MAJOR) && CATCH_VERSION_MAJOR >= 3
                           MatcherBase<prediction>
#else
                           Impl::MatcherBase<prediction>
#endif
{
 public:
  explicit budget_matcher(std::vector<limit> budget) : budget_(std::move(budget)) {}

  bool match(const prediction& p) const override {
    verdicts_.clear();
    for (const limit& l : budget_) verdicts_.push_back(hold(p, l));
    return std::all_of(verdicts_.begin(), verdicts_.end(), [](const verdict& v) { return v.holds; });
  }

  std::string describe() const override {
    std::string out = "keeps its budget";
    for (std::size_t i = 0; i < budget_.size(); ++i)
      out += "\n" + (i < verdicts_.size() ? report::text(verdicts_[i]) : report::text(budget_[i]));
    return out;
  }

 private:
  std::vector<limit> budget_;
  mutable std::vector<verdict> verdicts_;  ///< of the last match, since Catch2 describes without the value
};

template <exactly<limit>... More>
budget_matcher keeps(const limit& first, const More&... more) {
  return budget_matcher({first, more...});
}

}  // namespace rafter

template <>
struct Catch::StringMaker<rafter::prediction> {
  static std::string convert(const rafter::prediction& p) { return rafter::report::text(p); }
};

template <>
struct Catch::StringMaker<rafter::explanation> {
  static std::string convert(const rafter::explanation& e) { return rafter::report::text(e); }
};

template <int Bytes, int Seconds, int Cycles>
struct Catch::StringMaker<rafter::quantity<Bytes, Seconds, Cycles>> {
  static std::string convert(rafter::quantity<Bytes, Seconds, Cycles> q) {
    return rafter::report::to_text(q);
  }
};
#include <rafter/base/restore_macros.inc>
