# idioms.sh COMPILER: the vendor's types and functions work, and the first error of a misuse names the remedy.
source "$(dirname "$0")/common.sh"
compiler=$1
needs "$compiler"
read -ra flags <<<"$(flags_for "$compiler")"
if [[ $compiler == nvcc ]]; then flags+=(-arch=sm_80 -ptx -o code); else flags+=(--cuda-device-only -fsyntax-only); fi
source=$root/tests/trace/idioms.cu

run 0 "$compiler" "${flags[@]}" "$source"
# As PyTorch builds its extensions.
[[ $compiler != nvcc ]] || run 0 nvcc "${flags[@]}" --Werror=all-warnings -D__CUDA_NO_HALF{,2}_OPERATORS__ -D__CUDA_NO_HALF_CONVERSIONS__ "$source"
while IFS=': ' read -r number pattern; do
  run fails "$compiler" "${flags[@]}" -DBREAK="$number" "$source"
  awk '/error:/ && ++errors == 2 { exit } errors' errors >output
  : >errors
  says "$pattern"
done < <(sed -nE 's|^// ([0-9]+: )|\1|p' "$source")
