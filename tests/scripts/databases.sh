# Profilers' SQLite files.
source "$(dirname "$0")/common.sh"
needs jq sqlite3
for tool in nsys rocpd; do sqlite3 $tool.db <"$root/tests/fuzz/sqlite/$tool.sql"; done
if "$rafter" profile nsys.db 2>&1 | grep 'built without libsqlite3'; then exit 77; fi

cp nsys.db kept.db
run 0 "$rafter" profile nsys.db --json
gives '. == [{kernel: "blur(float *, int)", time_s: 4.125e-5, grid: [400, 2, 1], block: [256, 1, 1], registers: 32, dram_read_bytes: null, dram_write_bytes: null}]'
cmp nsys.db kept.db
run 0 "$rafter" profile rocpd.db --json
gives '(.[0] | .grid == [400, 1, 1] and .accumulation_registers == 160 and .dram_read_bytes == 10752 and .dram_bytes == 12800) and .[1].time_s == 1e-6'
says 'not used: SQ_WAVES$'

sqlite3 other.db 'CREATE TABLE notes (text)'
run 2 "$rafter" profile other.db
says 'other.db: .* no table of kernels'
head -c 5000 rocpd.db >cut.db
run 2 "$rafter" profile cut.db
says 'cut.db: cannot be read'
sqlite3 endless.db 'CREATE VIEW kernels AS WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n) SELECT i AS name, i AS duration FROM n WHERE i < 0'
run 2 "$rafter" profile endless.db
says 'more work than a file of its size'
