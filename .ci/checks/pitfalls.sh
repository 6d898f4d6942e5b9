#!/bin/bash
# Each pitfall kernel must give its expected values, on every generation and in both wave sizes.
set -euo pipefail
rgcn=${RGCN:-target/release/rgcn}
corpus=${SHARED:-../shared}/corpus/pitfalls
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

python3 -c 'import struct, sys
sys.stdout.buffer.write(struct.pack("<1024I", *((i * 2654435761 + 12345) % 2**32 for i in range(1024))))' > "$work/in"

status=0
for target in gfx600:64 gfx704:64 gfx803:64 gfx900:64 gfx906:64 gfx{1010,1030,1100,1150,1200}:{32,64}; do
    for kernel in "$corpus"/*.ll; do
        # gfx6 has no flat addresses.
        [[ $target == gfx600:* && $kernel == */offset_folding.ll ]] && continue
        if ! "$rgcn" run "$kernel" -mcpu="${target%:*}" -mattr="+wavefrontsize${target#*:}" --group-size 64 \
            --arg out:256:- --arg "in:$work/in" | od -An -v -tu4 -w4 | tr -d ' ' | cmp -s - "${kernel%.ll}.expected"; then
            echo "$kernel gives wrong values on $target"
            status=1
        fi
    done
done
exit $status
