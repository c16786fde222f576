#!/usr/bin/env bash
# Fuzzes the readers under ASan and UBSan: run.sh BUILD_FOLDER LIBFUZZER_FLAG [READER...]
# CI passes -runs=N, which repeats; a long session passes -max_total_time=600. Copy what it finds beside the seeds.
set -euo pipefail
here=$(cd "$(dirname "$0")" && pwd)
build=$1 length=$2
shift 2
for reader in ${*:-json stored assembly resources profile sqlite sass launch amdgpu bundle}; do
  corpus=$(mktemp -d)
  [[ $reader != sqlite ]] || for sql in "$here"/sqlite/*; do sqlite3 "$corpus/${sql##*/}" 'PRAGMA page_size = 512' ".read $sql"; done
  RAFTER_FUZZ=$reader "$build/bin/rafter_fuzz" -seed=1 $length -max_len=8192 -timeout=20 -verbosity=0 -print_funcs=0 -print_final_stats=1 \
    -artifact_prefix="$build/$reader-" "$corpus" "$here/$reader"
  rm -r "$corpus"
done
