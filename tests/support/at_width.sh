#!/bin/sh
# usage: at_width.sh WIDTH COMMAND...
# Runs COMMAND with FERRY_CPU=WIDTH, or exits with 77, which ctest reports as skipped, if the CPU lacks it.
set -eu
width=$1
shift
case $width in
avx512) features="avx512bw avx512dq avx512vl" ;;
avx2) features="avx2 fma" ;;
*) features="" ;;
esac
for feature in $features; do
  if ! grep -qw "$feature" /proc/cpuinfo; then
    echo "skipped: FERRY_CPU=$width needs $feature, which this CPU lacks"
    exit 77
  fi
done
FERRY_CPU=$width exec "$@"
