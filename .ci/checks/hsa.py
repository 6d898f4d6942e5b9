"""Compares the metadata of kernels with LLVM's, and checks that objects read, link and run."""
import re
import subprocess
import sys
import tempfile
from itertools import zip_longest
from pathlib import Path

# These depend on the code.
OWN_KEYS = re.compile(r"gpr_|private_segment")
# What a kernel must name to have a user SGPR besides the address of its arguments.
USER_SGPRS = {
    "dispatch_ptr": "llvm.amdgcn.dispatch.ptr",
    "queue_ptr": "llvm.amdgcn.queue.ptr",
    "dispatch_id": "llvm.amdgcn.dispatch.id",
}
SCRATCH_SGPRS = ("private_segment_buffer", "flat_scratch_init", "private_segment_size")


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode or done.stderr:
        raise RuntimeError(f"{command[0]}: {done.stderr or done.stdout}")
    return done.stdout


def metadata(path: Path) -> list[str]:
    note = run("llvm-readelf-22", "--notes", path).partition("amdhsa.kernels")[2]
    return [line for line in note.splitlines() if not OWN_KEYS.search(line)]


def check_simple_loading(source: str, listing: str, path: Path) -> None:
    """A loader such as tinygrad's reads the unlinked object of one kernel, and relies on all of this."""
    if listing.count(".end_amdhsa_kernel") != 1:
        return
    dump = run("llvm-objdump-22", "--syms", "--reloc", path)
    kernel = re.search(r"^0{16} .* \.rodata\s.* (\S+)\.kd$", dump, re.M)
    if not kernel:
        raise RuntimeError("the descriptor is not at the start of .rodata")
    entry = re.search(rf"^(\w+) .* \.text\s.* {re.escape(kernel[1])}$", dump, re.M)
    if int(entry[1], 16) % 256 or not re.search(r"\] \.text .* 256$", run("llvm-readelf-22", "-SW", path), re.M):
        raise RuntimeError("the code is not aligned to 256 bytes")
    relocations = re.findall(r"^(\w+) (R_AMDGPU_\w+)", dump, re.M)
    has_globals = re.search(r"^@.*addrspace\([14]\) (global|constant)", source, re.M)
    if (f"{16:016x}", "R_AMDGPU_REL64") not in relocations or len(relocations) > 1 and not has_globals:
        raise RuntimeError(f"the relocations are {relocations}")
    has_scratch = ".amdhsa_private_segment_fixed_size 0\n" not in listing
    for name in re.findall(r"\.amdhsa_user_sgpr_(\w+) 1$", listing, re.M):
        if name in SCRATCH_SGPRS and not has_scratch or USER_SGPRS.get(name, "") not in source:
            raise RuntimeError(f"the kernel is given {name}, which it does not need")


def check(rgcn: str, source: Path, folder: Path) -> None:
    own, loadable, linked, reference = (folder / name for name in ("own.o", "own.so", "linked.so", "llc.o"))
    flags = [source, f"-mcpu={source.parent.name}"]
    run(rgcn, *flags, "-filetype=obj", "-o", own)
    run(rgcn, *flags, "-filetype=so", "-o", loadable)
    check_simple_loading(source.read_text(), run(rgcn, *flags, "-o", "-"), own)
    run("llc-22", *flags, "-O1", "-disable-promote-alloca-to-lds", "-filetype=obj", "-o", reference)
    for ours, theirs in zip_longest(metadata(own), metadata(reference), fillvalue=""):
        if ours != theirs:
            raise RuntimeError(f"the note has `{ours.strip()}` where llc-22's has `{theirs.strip()}`")
    run("llvm-readelf-22", "--all", own, loadable)
    run("ld.lld-22", "-shared", own, "-o", linked)
    verdicts = {subprocess.run([rgcn, "verify", *flags, "--trials", "1", "--object", path], capture_output=True).stdout for path in (own, loadable, linked)}
    if len({verdict.splitlines()[-1] for verdict in verdicts}) != 1:
        raise RuntimeError(f"the three files do not run alike: {verdicts}")


def main(rgcn: str, shared: Path, every: int, largest: int) -> int:
    sources = sorted(path for path in (shared / "corpus/compute").rglob("*.ll") if path.stat().st_size < largest)[::every]
    failures = 0
    for source in sources:
        with tempfile.TemporaryDirectory() as folder:
            try:
                check(rgcn, source, Path(folder))
            except RuntimeError as error:
                print(f"{source}: {error}", flush=True)
                failures += 1
    print(f"{len(sources) - failures} passed, {failures} failed")
    return 1 if failures or not sources else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3]), int(sys.argv[4])))
