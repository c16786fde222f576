# run.sh COMPILER: the cases of cases.cpp, and 200 budgets within the default limits of constant evaluation.
source "$(dirname "$0")/../scripts/common.sh"
compiler=$1
needs "$compiler"
read -ra flags <<<"$(flags_for "$compiler")"
case $compiler in
  nvcc) flags+=(-ptx -o code) ;;
  hipcc) flags+=(--cuda-host-only -fsyntax-only) ;;
  *) flags+=(-fsyntax-only) ;;
esac
cp "$root/tests/compile_fail/cases.cpp" cases.cu

run 0 "$compiler" "${flags[@]}" cases.cu
while IFS=': ' read -r number pattern; do
  run fails "$compiler" "${flags[@]}" -DBREAK="$number" cases.cu
  cat errors >>output
  # The reason must be in the first error, or in the one with which g++ explains a failed static_assert.
  awk '/error:/ && !/non-constant condition/ && ++errors == 2 { exit } errors' output | tr '\n' ' ' >errors
  : >output
  says "$pattern"
done < <(sed -nE 's|^// ([0-9]+: )|\1|p' cases.cu)

bash "$root/benchmarks/figures/budgets.sh" 200 >many.cu
run 0 "$compiler" "${flags[@]}" many.cu
