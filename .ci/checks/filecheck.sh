#!/bin/sh
# Holds the matcher of `rgcn check` against FileCheck-22, on matching and on damaged output.
exec python3 .ci/checks/filecheck.py "${RGCN:-target/release/rgcn}" "${SHARED:-../shared}"
