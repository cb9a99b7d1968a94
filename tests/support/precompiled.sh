#!/bin/sh
# usage: precompiled.sh PREFIX TARGETS PROGRAM ARGUMENT...
# Runs a copy of PROGRAM that is precompiled for TARGETS, on a copy of Ferry's libraries that lacks the compiler.
set -eu
prefix=$1 targets=$2 program=$3
shift 3
folder=$(mktemp -d)
trap 'rm -r "$folder"' EXIT
cp -P "$prefix"/lib/libferry.so* "$prefix"/lib/libferry-cuda.so "$prefix"/lib/libferry-opencl.so "$folder"
"$prefix/bin/ferry" precompile "$program" --target "$targets" -o "$folder/program"
TEST_IS_PRECOMPILED=1 LD_LIBRARY_PATH="$folder${LD_LIBRARY_PATH:+:$LD_LIBRARY_PATH}" "$folder/program" "$@"
