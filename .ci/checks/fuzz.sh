#!/bin/bash
# Generated programs must verify, on every generation and wave size, optimised or not.
set -euo pipefail
target/release/rgcn fuzz --seed 1000 --count 5100
target/release/rgcn fuzz --seed 10000 --count 1020 -O0
