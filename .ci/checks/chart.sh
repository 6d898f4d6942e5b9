#!/usr/bin/env bash
# The chart must show the figures that the manual gives.
set -euo pipefail
committed=$(cat docs/speed.svg)
benches/chart.py
diff <(echo "$committed") docs/speed.svg
