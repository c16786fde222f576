# build_backend.sh SOURCE MODULE COMPILER FLAGS...
# A compiler that is too old or half installed must not break the rest of the build, but a fault in the source
# must. An empty kernel tells the two apart, and takes seconds, so it is tried only after a failure.
set -eu
source=$1 module=$2
shift 2
scratch=$(mktemp -d)
trap 'rm -rf "$scratch"' EXIT

if "$@" "$source" -o "$module" >"$scratch/log" 2>&1; then
  cat "$scratch/log"
  exit 0
fi
rm -f "$module"
printf '#ifdef __HIPCC__\n#include <hip/hip_runtime.h>\n#endif\n__global__ void probe() {}\n' >"$scratch/probe.cu"
if "$@" "$scratch/probe.cu" -o "$scratch/probe.so" >"$scratch/probe.log" 2>&1; then
  cat "$scratch/log"
  exit 1
fi
echo "warning: leaving out $(basename "$module"), since $1 cannot build even an empty kernel:"
cat "$scratch/probe.log"
