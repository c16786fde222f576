# manual.sh [PAGE...]: follows each page as its reader would, in what looks like a fresh clone that has been built.
# UPDATE=1 rewrites the output that the pages show. include/manual/contributing.md lists the kinds of block.
export BUILD=${BUILD:-$(realpath "$(dirname "$0")/../../build")} CXX=${CXX:-g++}
pages=()
for page; do pages+=("$(realpath "$page")"); done
source "$(dirname "$0")/common.sh"
needs jq g++
manual=$root/include/manual
((${#pages[@]} > 0)) || mapfile -t pages < <(find "$root"/{,*/}README.md "$manual" -name '*.md' -not -path "$root/build*" | sort)
data=${DATA:-$(sed -n 's/^RAFTER_REFERENCE_DATA:PATH=//p' "$BUILD/CMakeCache.txt")}
export LC_ALL=C

# Each line is a command. All must succeed but the last, which must exit with the status given.
run_commands() {
  local command status=0
  : >"$work/printed"
  while IFS= read -r command; do
    ((status == 0)) || break
    eval "$command" >>"$work/printed" 2>&1 </dev/null || status=$?
  done <"$work/block"
  [[ -z $command && $status == "$1" ]] || { cat "$work/printed"; fail "$place: status $status, not $1"; }
}

# For commands that take minutes or need a GPU: every script, action and flag that they name must exist.
look_up_commands() {
  local program action rest flag
  bash -n "$work/block"
  while read -r program action rest; do
    case $program in
      cmake/run.sh) grep -q "^  $action)" "$root/$program" ;;
      benchmarks/figures/figures.sh) grep -q "^figure_$action()" "$root/$program" ;;
      rafter) "$rafter" "$action" --help >"$work/help" ;;
      *) [[ -x $root/$program ]] ;;
    esac || fail "$place: there is no $program $action"
    for flag in ${rest%%#*}; do
      case $program:$flag in
        rafter:-*) grep -qwe "$flag" "$work/help" ;;
        *:-D*) flag=${flag%%=*} && grep -qw "${flag#-D}" "$root"/{,*/}CMakeLists.txt ;;
      esac || fail "$place: $program has no $flag"
    done
  done <"$work/block"
}

compare_output() {
  if [[ ${UPDATE:-} == 1 ]]; then
    cp "$work/printed" "$work/block"
  else
    diff "$work/block" "$work/printed" || fail "$place: the output has changed; UPDATE=1 refreshes it"
  fi
}

# is_in FILE EXCERPT: apart from white space, the file has each piece of the excerpt between its "...".
is_in() {
  local piece whole
  whole=$(tr -d ' \n' <"$1")
  while read -r piece; do
    [[ $whole == *"$piece"* ]] || { head -n 30 "$1"; fail "$place: the real text lacks $piece"; }
  done < <(tr -d ' \n' <<<"$2" | sed 's/\.\.\./\n/g'; echo)
}

read_json() {
  local document
  while read -r document; do
    echo "$document" >block.json
    if jq -e 'has("kernel")' block.json >/dev/null; then
      cp block.json block.jsonl && run 0 "$rafter" validate block.jsonl
    elif jq -e 'has("items") or has("sequence") or has("binary")' block.json >/dev/null; then
      run 0 "$rafter" predict block.json --device h100-sxm --json
    else
      run 0 "$rafter" devices block.json
    fi
  done < <(jq -c . "$work/block" || echo invalid)
}

# The description that was just read must be predicted as the page's C++ variable of this name is.
assert_same_as() {
  jq -r --arg name "$1" '"static_assert([](const rafter::prediction& p) {
    const auto same = [](double a, double b) { return a <= 1.000001 * b && b <= 1.000001 * a; };
    return same(p.time.value, \(.time_s)) && same(p.uops, \(.uops)) &&
           same(p.l2.total().value, \(.l2_read_bytes + .l2_write_bytes)) && p.assumptions.empty() == \(.assumptions == []);
  }(rafter::predict(\($name), rafter::devices::h100_sxm)), \"the JSON of \($name) differs\");"' output >>"$work/page.cpp"
}

check_block() {
  local line
  case $1 in
    *" file="*) cp "$work/block" "${1#*=}" ;;
    cpp) cat "$work/block" >>"$work/page.cpp" ;;
    *" from="*) is_in "${1#*=}" "$(<"$work/block")" ;;
    cuda) cat "$work/block" >>"$work/page.cu" ;;
    json) read_json ;;
    "json same-as="*) read_json && assert_same_as "${1#*=}" ;;
    cmake)
      while read -r line; do
        grep -rqF -e "$line" "$root/tests/consumer" || fail "$place: no project in tests/consumer has the line: $line"
      done <"$work/block"
      ;;
    sh) run_commands 0 ;;
    "sh status="*) run_commands "${1#*=}" ;;
    "sh listed") sed -i 's/\.cu /.sass /' "$work/block" && run_commands 0 && sed -i 's/\.sass /.cu /' "$work/block" ;;
    "sh nvcc" | "sh hipcc") if command -v "${1#* }" >/dev/null; then run_commands 0; else rm -f "$work/printed"; fi ;;
    "sh unrun") look_up_commands ;;
    "sh data") if [[ -d DATA/gpu/check ]]; then run_commands 0; else look_up_commands && rm -f "$work/printed"; fi ;;
    "text output") [[ ! -e $work/printed ]] || compare_output ;;
    "text excerpt") [[ ! -e $work/printed ]] || is_in "$work/printed" "$(<"$work/block")" ;;
    "text replacing="*)
      sed "s/${1#*=}/" "$work/page.cpp" >broken.cpp
      run fails g++ -std=c++20 -fsyntax-only -I"$root/include" broken.cpp
      is_in errors "$(<"$work/block")"
      ;;
    *) fail "$place: no test knows a block of the kind '$1'" ;;
  esac
}

# The blocks of one page continue each other, and CUDA follows the C++.
compile_page() {
  if [[ -s $work/page.cpp ]]; then run 0 "$CXX" -std=c++20 -fsyntax-only -Wall -Werror -I"$root/include" -I. "$work/page.cpp"; fi
  if [[ -s $work/page.cu ]] && command -v nvcc >/dev/null; then
    cat "$work"/page.{cpp,cu} >whole.cu
    run 0 nvcc -std=c++20 -ptx -I"$root/include" whole.cu
  fi
}

check_links() {
  local link file
  while read -r link; do
    file=${link%%#*}
    file=$(dirname "$page")/${file:-$(basename "$page")}
    [[ -e $file ]] || fail "$page: nothing is at $link"
    [[ $link != *#* ]] || sed -nE 's/^#+ //p' "$file" | tr 'A-Z ' 'a-z-' | tr -cd 'a-z0-9_\n-' | grep -xF -e "${link#*#}" >/dev/null ||
      fail "$page: no heading is at $link"
  done < <(grep -oE '\]\([^): ]+\)' "$page" | tr -d '])(')
}

# The rows of the table of compilers' errors: a line of a body, and what g++, clang++ and nvcc say of it.
check_tracing_errors() {
  local line said compiler rows=0
  while IFS='`' read -r _ line _ 'said[0]' _ 'said[1]' _ 'said[2]' _; do
    rows=$((rows + 1)) place="$page: $line"
    cat >body.cu <<END
#include <rafter/trace.hpp>
#ifndef __CUDACC__
struct float4 { float x, y, z, w; };
#endif
using namespace rafter;
struct body {
  template <class Thread, class In, class Out>
  RAFTER_HOST_DEVICE constexpr void operator()(Thread t, In in, Out out) const { const int i = t.global_x(); $line }
};
constexpr auto k = trace("k", body{}, items(1 << 20), launch{}, buffer<float>("in"), buffer<float>("out"));
END
    # Lower limits than the compilers' own are reached sooner, in the same words.
    for compiler in "0 g++ -fsyntax-only -fconstexpr-ops-limit=2000000" "1 clang++ -fsyntax-only -fconstexpr-steps=200000" "2 nvcc -ptx"; do
      set -- $compiler
      command -v "$2" >/dev/null || continue
      run fails "${@:2}" $(flags_for "$2") body.cu
      awk '/error:/ && ++errors == 2 { exit } errors' errors >first
      is_in first "${said[$1]}"
    done
  done < <(sed -n '/^| in the body/,/^$/p' "$page" | grep '^| `')
  ((rows > 0)) || fail "$page: the table of errors is gone"
}

follow_page() {
  local line kind="" number=0
  mkdir -p "$work/clone/build" && cd "$work/clone"
  ln -s "$root"/{include,tests,benchmarks,cmake,LICENSE} .
  ln -s "$BUILD"/{bin,cmake_install.cmake} build
  [[ -z $data ]] || ln -s "$data" DATA
  [[ $page == */tutorial.md ]] || PATH=$BUILD/bin:$PATH
  : >"$work/page.cpp"
  while IFS= read -r -u 3 line; do
    number=$((number + 1))
    if [[ -z $kind && $line == '```'* ]]; then
      kind=${line#'```'} place=$page:$number
      [[ -n $kind ]] || fail "$place: the block does not say its kind"
      : >"$work/block"
    elif [[ -n $kind && $line != '```' ]]; then
      printf '%s\n' "$line" >>"$work/block"
      continue
    elif [[ -n $kind ]]; then
      check_block "$kind"
      cat "$work/block" >>"$work/updated"
      kind=""
    fi
    printf '%s\n' "$line" >>"$work/updated"
  done 3<"$page"
  cmp -s "$work/updated" "$page" || [[ ${UPDATE:-} != 1 ]] || cp "$work/updated" "$page"
  compile_page
  check_links
  [[ $page != */reference/tracing.md ]] || check_tracing_errors
}

for page in "${pages[@]}"; do
  work=$(mktemp -dp "$scratch")
  (follow_page)
done

# lists PAGE NAME...: the reference has each of these names from the headers.
lists() {
  (($# > 1)) || fail "no names were found for $1"
  for name in "${@:2}"; do grep -qE "[\`\"]$name[\`\"]" "$manual/reference/$1" || fail "reference/$1 does not list $name"; done
}
cd "$root/include/rafter"
lists describing.md $(grep -oP 'field\{"\K\w+' io/kernel_fields.hpp)
lists budgets.md $(grep -oP '\{"\Km(in|ax)_\w+' io/kernel_json.hpp)
lists prediction.md $(grep -oP 'case assumption::\K\w+' kernel/assumptions.hpp)
lists compiled.md $(grep -oP '\{"\K\w+(?=", &launch_counts)' analysis/counts.hpp)
lists findings.md $(grep -ohP '(\.id = |text\{|\{)"\K\w+(?=", ""|",$)' program/waves/*_faults.hpp)
lists findings.md $(cat analysis/rules/{launch,memory,work}.hpp | grep -oP '^struct \K\w+')

# The README's errors are those of the figures page.
while read -r figure; do
  tr -d ' %' <"$manual/figures.md" | grep -F -e "$figure" >/dev/null || fail "the README's $figure is not on the figures page"
done < <(grep -oP '[0-9.]+% / [0-9.]+%' "$root/README.md" | tr -d ' %')
