#!/bin/sh
# Builds the C library and installs it: install.sh PREFIX [--features llvm]
# Set PROFILE=dev for a quick build with the verifiers on.
set -eu
prefix=$(realpath -m "${1:?usage: install.sh PREFIX [--features llvm]}")
shift
cd "$(dirname "$0")/.."
profile=${PROFILE:-release}
cargo build --profile "$profile" -p rgcn-capi "$@"
built=${CARGO_TARGET_DIR:-target}/$(echo "$profile" | sed 's/^dev$/debug/')
version=$(cargo pkgid -p rgcn-capi | sed 's/.*[#@]//')

mkdir -p "$prefix/include" "$prefix/lib/pkgconfig"
cp capi/include/rgcn.h "$prefix/include/"
install "$built/librgcn_capi.so" "$prefix/lib/librgcn.so"

# One object in which only rgcn_* is global, so that it cannot clash with another Rust library.
work=$(mktemp -d)
trap 'rm -r "$work"' EXIT
entries=$(nm -D --defined-only "$prefix/lib/librgcn.so" | awk '$3 ~ /^rgcn_/ { print "-u" $3 }')
# shellcheck disable=SC2086
ld -r --gc-sections --force-group-allocation $entries "$built/librgcn_capi.a" -o "$work/rgcn.o"
objcopy --wildcard --keep-global-symbol='rgcn_*' --remove-section='.llvm*' "$work/rgcn.o"
rm -f "$prefix/lib/librgcn.a"
ar rcs "$prefix/lib/librgcn.a" "$work/rgcn.o"

case "$*" in
*llvm*) cflags=" -DRGCN_LLVM" libraries=" -lLLVM-22 -lffi" ;;
*) cflags="" libraries="" ;;
esac
cat > "$prefix/lib/pkgconfig/rgcn.pc" <<END
prefix=$prefix

Name: rgcn
Description: A shader compiler back end for AMD GCN and RDNA
Version: $version
Cflags: -I\${prefix}/include$cflags
Libs: -L\${prefix}/lib -lrgcn
Libs.private: -lm -lpthread -ldl$libraries
END
