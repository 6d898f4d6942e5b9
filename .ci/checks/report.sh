#!/usr/bin/env bash
# The report in a real browser: its script runs to the end, and a hostile name stays text.
set -euo pipefail
rgcn=${RGCN:-target/release/rgcn} work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
flags=(--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
    --disable-component-update --disable-sync --user-data-dir="$work/profile")
[[ $EUID != 0 ]] || flags+=(--no-sandbox)

# The page once its script has run, without that script.
rendered() {
    "$rgcn" report "$1" -mcpu=gfx1010 -o "$work/page.html"
    chromium "${flags[@]}" --dump-dom "$work/page.html" 2> /dev/null | sed '/<script/,$d' > "$work/dom.html"
    grep -q 'drag to zoom' "$work/dom.html"
}

sed 's|@tinted|@"</script><img src=x>"|' examples/tinted.ll > "$work/hostile.ll"
rendered "$work/hostile.ll"
grep -q '<option>&lt;/script&gt;&lt;img src=x&gt;</option>' "$work/dom.html"
grep -q 'Nothing in the code limits occupancy' "$work/dom.html"

rendered "${SHARED:-../shared}/corpus/graphics/gfx1010/three-pathtracer.frag.ll"
grep -q 'VGPRs limit occupancy' "$work/dom.html"
