#!/bin/bash
# The assembler and the disassembler against LLVM's encodings, and against llc-22's listings.
set -euo pipefail
rgcn=target/release/rgcn
work=$(mktemp -d)
trap 'rm -rf "$work"' EXIT

../shared/tools/score encodings --every 2 | tail -1

seed=../shared/seeds/gfx7_asm_sopc.s
$rgcn as -arch=amdgcn -mcpu=bonaire -show-encoding $seed | FileCheck-22 $seed

# A listing from llc-22 must give the code, the descriptors and the metadata that llvm-mc-22 makes of it.
for cpu in gfx900 gfx1010 gfx1100 gfx1200; do
    for kernel in ../shared/corpus/compute/$cpu/clblast-X{dot,gemv}*.ll; do
        [ -f "$kernel" ] || continue
        llc-22 -mcpu=$cpu "$kernel" -o "$work/kernel.s"
        llvm-mc-22 -triple=amdgcn-amd-amdhsa -mcpu=$cpu -filetype=obj "$work/kernel.s" -o "$work/llvm.o"
        $rgcn as -filetype=obj "$work/kernel.s" -o "$work/rgcn.o"
        for section in .text .rodata .note; do
            cmp <(llvm-readelf-22 -x $section "$work/llvm.o") <(llvm-readelf-22 -x $section "$work/rgcn.o")
        done
    done
done
