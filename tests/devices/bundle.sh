#!/bin/sh
# usage: run [DEVICE]
# The one command of the archive that `./dev bundle` makes. Runs the device tests, the sanitizer if there is one,
# and the benchmark, on DEVICE: cuda by default. It ends within eight minutes, and keeps all output in logs/.
set -u
cd "$(dirname "$0")" || exit
export FERRY_DEVICE="${1:-cuda}" LD_LIBRARY_PATH="$PWD/lib${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}"
bin/ferry devices || exit
rm -rf logs
mkdir logs || exit

# step NAME SECONDS COMMAND...
step() {
  name=$1 seconds=$2 start=$(date +%s)
  shift 2
  timeout -k 5 "$seconds" "$@" >"logs/$name" 2>&1 </dev/null
  case $? in
  0) verdict=passed ;;
  124 | 137) verdict="FAILED by running out of time" ;;
  *) verdict=FAILED ;;
  esac
  echo "$name: $verdict, $(($(date +%s) - start)) s" | tee -a logs/summary
  [ "$verdict" = passed ] || tail -n 40 "logs/$name"
}

# Most of their time is compiling, which takes one core each.
for shard in 0 1 2 3; do
  step "kernels.$shard" 190 env GTEST_TOTAL_SHARDS=4 GTEST_SHARD_INDEX=$shard tests/kernels --gtest_brief=1 &
done
step errors 190 tests/errors --gtest_brief=1 '--gtest_filter=-rival.*' &
step data 190 tests/data --gtest_brief=1 &
step groups 190 tests/groups --gtest_brief=1 &
step fuzz 190 tests/fuzz_kernels --parallel &
wait

if [ "$FERRY_DEVICE" = cuda ] && command -v compute-sanitizer >/dev/null; then
  sanitize="compute-sanitizer --error-exitcode 1 --report-api-errors no"
  # shellcheck disable=SC2086 # it has options
  {
    step memcheck.kernels 80 $sanitize tests/kernels --gtest_brief=1 \
      '--gtest_filter=atomics.*:memory.*:masked_lanes.*:private_arrays.*:stencils.*' &
    step memcheck.errors 80 $sanitize tests/errors --gtest_brief=1 '--gtest_filter=checks.*' &
    step racecheck 80 $sanitize --tool racecheck tests/kernels --gtest_brief=1 '--gtest_filter=reductions.operands*' &
    step racecheck.groups 80 $sanitize --tool racecheck tests/groups --gtest_brief=1 '--gtest_filter=barriers.*:collectives.*' &
  }
  wait
else
  echo "sanitizer: skipped, since it needs CUDA and compute-sanitizer" | tee -a logs/summary
fi

if [ "${FERRY_DEVICE%:*}" = hip ]; then
  echo "benchmark: skipped, since it has no peers for HIP" | tee -a logs/summary
else
  step benchmark 190 bench/compare --device "${FERRY_DEVICE%:*}" --limit 150
  grep -v '^timing' logs/benchmark
fi
! grep -q FAILED logs/summary
