#!/usr/bin/env bash
# Runs the `sh` blocks of the manual. tests/suite/manual.rs runs the others.
set -euo pipefail
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
export CARGO_INSTALL_ROOT=$work PATH=$work/bin:$PATH PROFILE=dev

for page in README.md docs/*.md; do
    # .ci/run has just run the tests, and the benchmarks take too long.
    commands=$(sed -n '/^```sh$/,/^```$/{/^```/!p}' "$page" | grep -v '^cargo \(test\|bench\)' || true)
    # Only the README's example needs speed, and embedding.sh has built the C library unoptimised.
    [[ $page == README.md ]] || export CARGO_PROFILE_DEV_OPT_LEVEL=0
    bash -euxo pipefail -c "$commands" > /dev/null
done
