#!/usr/bin/env bash
# The packages alone, away from the checkout, must install an rgcn that compiles a shader.
set -euo pipefail
root=$PWD work=$(mktemp -d)
trap 'rm -r "$work"' EXIT

cargo package --workspace --no-verify --allow-dirty --quiet --target-dir "$work/target"
cd "$work"
patches=()
for package in target/package/*.crate; do
    tar -xf "$package"
    folder=$(basename "$package" .crate)
    test -s "$folder/LICENSE-MIT" -a -s "$folder/LICENSE-APACHE"
    # Nothing is published, so each package finds the others here.
    patches+=(--config "patch.crates-io.${folder%-*}.path='$work/$folder'")
done
CARGO_PROFILE_DEV_OPT_LEVEL=0 cargo install --debug --quiet --path rgcn-[0-9]* --root . "${patches[@]}" \
    --config profile.dev.package.rgcn-sim.opt-level=0
bin/rgcn -mcpu=gfx1010 < "$root/examples/tinted.ll" | grep image_sample
