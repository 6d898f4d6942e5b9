#!/bin/bash
# The graphics corpus must verify on gfx1010, with few skips and most blocks run.
set -euo pipefail
report=$(target/release/rgcn verify -mcpu=gfx1010 ../shared/corpus/graphics/gfx1010/*.ll) || status=$?
echo "$report"
awk '/blocks ran/ { enough = $1 >= 0.8 * $3 }
     /passed,/ { few_skips = $5 <= 0.05 * ($1 + $3 + $5) }
     END { exit !(enough && few_skips) }' <<< "$report"
exit "${status:-0}"
