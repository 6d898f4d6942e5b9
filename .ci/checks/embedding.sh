#!/usr/bin/env bash
# The C library as its users get it, and LLVM's modules against the text reader.
set -euo pipefail
readonly SHARED=${SHARED:-../shared} EVERY=${EVERY:-16}
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
export PROFILE=dev PKG_CONFIG_PATH=$work/lib/pkgconfig LD_LIBRARY_PATH=$work/lib

# Unoptimised, because optimised Rust may compare a whole enum, padding and all, to test its tag.
# memcheck takes that for a use of undefined bytes.
CARGO_PROFILE_DEV_OPT_LEVEL=0 capi/install.sh "$work"
if ldd "$work/lib/librgcn.so" | grep LLVM; then exit 1; fi
if { nm -D --defined-only "$work/lib/librgcn.so"; nm -g --defined-only "$work/lib/librgcn.a"; } | grep ' [A-Z] ' | grep -v ' rgcn_'; then exit 1; fi
cc -Wall -Werror capi/examples/compile.c $(pkg-config --cflags --libs rgcn) -o "$work/shared"
cc capi/examples/compile.c $(pkg-config --cflags --libs --static rgcn | sed 's/-lrgcn/-l:librgcn.a/') -o "$work/static"
valgrind --quiet --leak-check=full --error-exitcode=1 "$work/shared" > "$work/shared.txt"
grep v_mul_f32 "$work/shared.txt"
"$work/static" | cmp - "$work/shared.txt"
python3 capi/examples/compile.py "$work/lib/librgcn.so" examples/tinted.ll gfx1010 | grep s_endpgm

capi/install.sh "$work" --features llvm
cc -Wall -Werror capi/examples/from_llvm.c $(pkg-config --cflags --libs rgcn) $(llvm-config-22 --cflags --ldflags --libs) -o "$work/from_llvm"
cargo build -p rgcn --features llvm
cargo test -p rgcn --features llvm --doc from_inkwell
count=0
for file in $(find "$SHARED"/corpus/{graphics,compute} -name '*.ll' -size -100k | sort | awk "NR % $EVERY == 0"); do
    cpu=$(basename "$(dirname "$file")")
    target/debug/rgcn "$file" -mcpu="$cpu" -filetype=obj -o "$work/text.o"
    "$work/from_llvm" "$file" "$cpu" | cmp - "$work/text.o" || { echo "in memory: $file"; exit 1; }
    llvm-as-22 < "$file" | target/debug/rgcn -mcpu="$cpu" -filetype=obj | cmp - "$work/text.o" || { echo "as bitcode: $file"; exit 1; }
    count=$((count + 1))
done
echo "$count files give the same object as text, as bitcode and in memory"
