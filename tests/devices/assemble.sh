#!/bin/sh
# usage: assemble.sh FERRY TARGET [--no-spills] PROGRAM...
# Emits every kernel of the programs for TARGET, and gives each to that target's own checker. Exits with 77, which
# ctest reports as skipped, if the checker is missing.
set -eu
ferry=$1 target=$2
shift 2
spills=""
if [ "$1" = --no-spills ]; then
  spills="--warn-on-spills --warning-as-error"
  shift
fi
case $target in
cuda:*) checker="ptxas -arch=${target#cuda:} $spills -o /dev/null" ;;
hip:*) checker="llvm-nm-22 --dynamic --undefined-only" ;;
spirv) checker="spirv-val --target-env spv1.0" ;;
esac
if ! command -v "${checker%% *}" >/dev/null; then
  echo "skipped: ${checker%% *} is not installed"
  exit 77
fi

folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
for program; do
  "$ferry" emit "$program" --target "$target" -o "$folder/$(basename "$program")" >/dev/null
done
count=0
for file in "$folder"/*/*; do
  # shellcheck disable=SC2086 # the checker has options
  if ! complaints=$($checker "$file" 2>&1) || [ -n "$complaints" ]; then
    echo "${file#"$folder"/}: $complaints"
    exit 1
  fi
  count=$((count + 1))
done
echo "$count kernels"
