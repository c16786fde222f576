# The five examples print these figures.
source "$(dirname "$0")/common.sh"

run 0 "$BUILD/bin/physics_step"
says 'step on rx-7900-xtx.*bound by dram' '4\.3 times the footprint' 'factorisation .* 54 KB +3\.6 KB' 'Jacobian pass .* 1\.6 KB' \
  '563 to 838 GB/s, 59 to 87%' 'survives.*1.17 times the 50%' 'before any cache' 'predicted reads overshoot the counted by [23]\.[0-9]% to 1[23]%' ' 7 to 10 ms' \
  '86\.2 ms: not worth it' '70\.6 ms: better' '1024 bodies: a thread each 2[0-9]{2} us, a wave each 6[0-9]\.[0-9] us' \
  '65536 bodies: a thread each 1\.[12][0-9] ms, a wave each 2\.[23][0-9] ms' '^  crossover at bodies [23][0-9]{4}: a wave a body is faster below it' '4\.7% occupancy'

run 0 "$BUILD/bin/hamming_ledger"
says 'by the ledger on zen5.*bound by dispatch' '9\.88 cycles, 79 uops' '1\.23 cycles a comparison' 'popcount +#+ +20%' '58 of 79 uops \(73%\)' \
  'gathers declared on zen5.*bound by gather' '39\.9 cycles, 79 uops' '2\.75 cycles, 21 uops' "floor is 2 cycles a document, so 0\.5" 'above_floor: it takes 1\.38'

run 0 "$BUILD/bin/lattice_boltzmann"
says 'step on v100-sxm2: 78 us.*bound by launch' 'idles for 8[0-9]% of the' 'curved boundary .*underfilled' 'sensor .*underfilled' \
  '5\.31 MB in 0\.8 of a wave, with 25% of its threads idle; [0-9](\.[0-9])?% of it reach DRAM' 'flushes caches' '3000 by 300: .*64\.8 MB take (7[5-9]|8[0-5])' \
  '6000 by 600: .*bound by dram' 'fused into one launch 26 us'

run 0 "$BUILD/bin/four_verdicts"
verdicts="at_roof uncoalesced divergent underfilled"
[[ $(sed -n 's/^  findings: //p' output | xargs) == "$verdicts $verdicts" ]] || fail "$(cat output)"
says '0\.25 FLOP/B' '1/32 of each line: 32 sectors per request, not 4' '1/16 of each line' '4\.64% of the lanes' '4096 threads' 'gamma on mi210.*bound by fp32' \
  "takes 1\.000 times alpha's time" VALUUtilization MemUnitStalled L2CacheHit MeanOccupancyPerCU 'branch efficiency' 'achieved occupancy' \
  'as alpha: .*the blamed counter moved' 'as beta, in smaller blocks: .*did not move'

run 0 "$BUILD/bin/lz4_decoder"
says 'decode on gtx-1660-ti.*bound by latency' 'decodes 5[0-9]\.[0-9] GB/s where a stream moves 27[0-9] GB/s' dependent_loads '[0-9]{3} cycles through global memory, and [0-9]{2}(\.[0-9])? cycles through shared' 'from 238 MB to 94 MB' \
  '64 KiB an SM, 16384 bytes a block: 4 resident, room for 0 ' '64 KiB an SM, 16432 bytes a block: 3 resident' '96 KiB an SM, 16432 bytes a block: 5 resident' '28% at most'
