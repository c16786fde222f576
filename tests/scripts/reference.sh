# The tests that read third parties' data.
source "$(dirname "$0")/common.sh"
[[ -d $1/gpu/check && -d $1/occupancy && -d $1/profiles ]] || { echo "skipped: no reference data in $1"; exit 77; }
"$BUILD/bin/rafter_io_tests" '[reference]'
