#!/bin/sh
# usage: on_device.sh FERRY DEVICE PATTERN COMMAND...
# Runs COMMAND with FERRY_DEVICE=DEVICE, or exits with 77, which ctest reports as skipped, unless `ferry devices`
# prints PATTERN.
set -eu
ferry=$1 device=$2 pattern=$3
shift 3
if ! "$ferry" devices | grep -q "$pattern"; then
  echo "skipped: no device here has '$pattern'"
  exit 77
fi
FERRY_DEVICE=$device exec "$@"
