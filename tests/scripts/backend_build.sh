# A broken GPU compiler leaves its backend out; a broken source fails the build. The C++ compiler stands in for both.
source "$(dirname "$0")/common.sh"
build() { sh "$root/benchmarks/gpu/build_backend.sh" "$1" module.so "$CXX" -shared -x c++ "${@:2}"; }
echo 'int sound;' >sound.cu
echo 'faulty' >faulty.cu

run 0 build sound.cu -D__global__=
[[ -s module.so ]] || fail "no module was built"
run 1 build faulty.cu -D__global__=
says 'faulty.cu.*error'
run 0 build sound.cu --no-such-flag
says 'leaving out module.so' 'no-such-flag'
[[ ! -e module.so ]] || fail "a stale module is left"
