#include "record/host/folding.hpp"

#include "support.hpp"

namespace {

using record::loop_folder;

void unfold(const loop_folder& loops, const loop_folder::list& folded, loop_folder::list& out,
            int depth = 0) {
  REQUIRE(depth <= limits::nesting);
  for (const loop_folder::number n : folded) {
    const loop_folder::loop* const l = loops.loop_of(n);
    if (l == nullptr) out.push_back(n);
    for (std::size_t i = 0; l != nullptr && i < l->times; ++i) unfold(loops, l->body, out, depth + 1);
  }
}

loop_folder::list random_nest(dice& roll, int depth) {
  loop_folder::list all;
  for (int parts = roll.between(1, 3); parts > 0; --parts) {
    const loop_folder::list body =
        depth > 0 && !roll.one_in(3)
            ? random_nest(roll, depth - 1)
            : loop_folder::list(1, static_cast<loop_folder::number>(roll.between(0, 5)));
    for (int times = roll.among({1, 2, 3, 7}); times > 0; --times)
      all.insert(all.end(), body.begin(), body.end());
  }
  return all;
}

}  // namespace

TEST_CASE("folding keeps every step in its place") {
  dice roll(3);
  for (int trial = 0; trial < 100; ++trial) {
    const loop_folder::list all = random_nest(roll, trial % 5);
    loop_folder loops(6);
    loop_folder::list again;
    unfold(loops, loops.fold(all), again);
    REQUIRE(again == all);

    again.clear();
    unfold(loops, loops.fold_by_counts(all), again);
    for (loop_folder::number n = 0; n < 6; ++n)
      REQUIRE(std::count(again.begin(), again.end(), n) == std::count(all.begin(), all.end(), n));
  }
}

TEST_CASE("nested loops fold to the size of their source") {
  loop_folder::list all{0};
  for (int outer = 0; outer < 20; ++outer) {
    for (int inner = 0; inner < 3000; ++inner) all.insert(all.end(), {1, 2});
    all.push_back(3);
  }
  loop_folder loops(4);
  CHECK(loops.size_of(loops.fold(all)) == 6);
}
