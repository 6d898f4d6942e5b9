#!/bin/bash
# llc-22's code must verify too, which checks the simulator and the interpreter from outside.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT
for cpu in gfx600 gfx704 gfx803 gfx900 gfx1010 gfx1030 gfx1100; do
    inputs=(../shared/corpus/graphics/$cpu/{babylon,three,fsr2}-*.ll)
    mapfile -t inputs < <(ls -Sr "${inputs[@]}" 2> /dev/null | head -n 12)
    for input in "${inputs[@]}"; do
        llc-22 -mcpu="$cpu" -filetype=obj "$input" -o "$work/$(basename "$input" .ll).o" 2> /dev/null
    done
    target/release/rgcn verify --trials 2 --object "$work" "${inputs[@]}" | grep -v '^warning\|of the functions'
done
