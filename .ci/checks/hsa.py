"""Compares the metadata of kernels with LLVM's, and checks that objects read, link and run."""
import re
import subprocess
import sys
import tempfile
from pathlib import Path

LARGEST_INPUT = 100_000
# The rest depends on the code, or only describes the source.
OWN_KEYS = re.compile(r"gpr_|private_segment|vec_type_hint|workgroup_size_hint")


def run(*command: str | Path) -> str:
    done = subprocess.run(command, capture_output=True, text=True, errors="replace")
    if done.returncode or done.stderr:
        raise RuntimeError(f"{command[0]}: {done.stderr or done.stdout}")
    return done.stdout


def metadata(path: Path) -> list[str]:
    note = run("llvm-readelf-22", "--notes", path).partition("amdhsa.kernels")[2]
    return [line for line in note.splitlines() if not OWN_KEYS.search(line)]


def check(rgcn: str, source: Path, folder: Path) -> None:
    own, loadable, linked, reference = (folder / name for name in ("own.o", "own.so", "linked.so", "llc.o"))
    flags = [source, f"-mcpu={source.parent.name}"]
    run(rgcn, *flags, "-filetype=obj", "-o", own)
    run(rgcn, *flags, "-filetype=so", "-o", loadable)
    run("llc-22", *flags, "-O1", "-filetype=obj", "-o", reference)
    for ours, theirs in zip(metadata(own), metadata(reference), strict=False):
        if ours != theirs:
            raise RuntimeError(f"the note has `{ours.strip()}` where llc-22's has `{theirs.strip()}`")
    run("llvm-readelf-22", "--all", own, loadable)
    run("ld.lld-22", "-shared", own, "-o", linked)
    verdicts = {subprocess.run([rgcn, "verify", *flags, "--object", path], capture_output=True).stdout for path in (own, loadable, linked)}
    if len({verdict.splitlines()[-1] for verdict in verdicts}) != 1:
        raise RuntimeError(f"the three files do not run alike: {verdicts}")


def main(rgcn: str, shared: Path, every: int) -> int:
    sources = sorted(path for path in (shared / "corpus/compute").rglob("*.ll") if path.stat().st_size < LARGEST_INPUT)[::every]
    failures = 0
    for source in sources:
        with tempfile.TemporaryDirectory() as folder:
            try:
                check(rgcn, source, Path(folder))
            except RuntimeError as error:
                print(f"{source}: {error}")
                failures += 1
    print(f"{len(sources) - failures} passed, {failures} failed")
    return 1 if failures or not sources else 0


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2]), int(sys.argv[3])))
