"""Compiles LLVM IR through the C library: python3 compile.py PREFIX/lib/librgcn.so shader.ll gfx1010"""
import ctypes
import sys
from ctypes import POINTER, byref, c_bool, c_char_p, c_size_t, c_uint32, c_void_p
from pathlib import Path

OBJECT, ASSEMBLY, SHARED_OBJECT, BINARY = range(4)


class Options(ctypes.Structure):
    _fields_ = [
        ("cpu", c_char_p),
        ("triple", c_char_p),
        ("features", c_char_p),
        ("format", c_uint32),
        ("no_optimisation", c_bool),
        ("fast_contraction", c_bool),
        ("verify", c_bool),
    ]


class Error(ctypes.Structure):
    _fields_ = [("message", c_char_p), ("line", c_size_t), ("column", c_size_t)]


def compile_ir(rgcn: ctypes.CDLL, source: bytes, options: Options) -> bytes:
    rgcn.rgcn_compiler_new.restype = rgcn.rgcn_output_bytes.restype = c_void_p
    compiler = c_void_p(rgcn.rgcn_compiler_new())
    output, error, size = c_void_p(), POINTER(Error)(), c_size_t()
    try:
        if rgcn.rgcn_compile(compiler, byref(options), source, c_size_t(len(source)), byref(output), byref(error)):
            raise ValueError(f"{error[0].line}:{error[0].column}: {error[0].message.decode()}")
        start = rgcn.rgcn_output_bytes(output, byref(size))
        return ctypes.string_at(start, size.value)
    finally:
        rgcn.rgcn_error_free(error)
        rgcn.rgcn_output_free(output)
        rgcn.rgcn_compiler_free(compiler)


if __name__ == "__main__":
    library, file, cpu = sys.argv[1:]
    listing = compile_ir(ctypes.CDLL(library), Path(file).read_bytes(), Options(cpu=cpu.encode(), format=ASSEMBLY))
    print(listing.decode(), end="")
