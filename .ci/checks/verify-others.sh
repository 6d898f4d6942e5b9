#!/bin/bash
# Every other processor's shaders and all the kernels must verify, on one input each.
set -euo pipefail
for folder in ../shared/corpus/graphics/gfx{600,704,803,900,1030,1100} ../shared/corpus/compute/gfx*; do
    echo "$folder"
    target/release/rgcn verify --trials 1 -mcpu="${folder##*/}" "$folder"/*.ll | grep -v ^SKIP
done
target/release/rgcn verify --trials 1 -mcpu=gfx1100 -mtriple=amdgcn-amd-amdhsa ../shared/corpus/unoptimised/gfx1100/*.ll
