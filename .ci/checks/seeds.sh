#!/usr/bin/env bash
# LLVM's tests that rgcn must pass as they are, and the two that it must match in outline.
set -euo pipefail

target/release/rgcn check --no-skips ../shared/seeds/{amdgpu-nsa-threshold.ll,gfx7_asm_sopc.s,partial-forwarding-hazards.mir}
python3 .ci/checks/seeds.py
