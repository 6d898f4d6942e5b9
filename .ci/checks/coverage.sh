#!/usr/bin/env bash
# Every real shader and kernel compiles, and LLVM reads and reassembles the result.
set -euo pipefail

checked=$(mktemp)
trap 'rm -f "$checked"' EXIT
printf '#!/bin/sh\nexec "%s" -verify-machineinstrs -verify-regalloc "$@"\n' "$PWD/target/release/rgcn" >"$checked"
chmod +x "$checked"

../shared/tools/score coverage graphics --rgcn "$checked"
../shared/tools/score coverage compute unoptimised --every 4 --rgcn "$checked"
