#!/bin/sh
# Holds the HSA objects of the compute corpus against llc-22's, llvm-readelf-22 and ld.lld-22.
exec python3 .ci/checks/hsa.py "${RGCN:-target/release/rgcn}" "${SHARED:-../shared}" "${EVERY:-8}" "${LARGEST_INPUT:-100000}"
