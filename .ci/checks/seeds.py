#!/usr/bin/env python3
"""Holds rgcn against the two image tests with 16-bit addresses, whose checks spell out older code.

The mode switches must be where the checks have them, the image instruction must be the same but
for its registers, there must be no more instructions, and the code must verify.
"""
import re
import subprocess
import sys
from pathlib import Path

RGCN = sys.argv[1] if len(sys.argv) > 1 else "target/release/rgcn"
SEEDS = sorted(Path("../shared/seeds").glob("*.a16.dim.ll"))


def outline(lines: list[str]) -> list[str]:
    """The writes and reads of exec and the image instruction, without its vector registers."""
    marks = []
    for line in lines:
        if line.startswith("image_"):
            marks.append(re.sub(r" +(\[?v[^ ]*,? )+", " ", line))
        elif "exec" in line:
            marks.append(line)
    return marks


def instructions(lines: list[str]) -> list[str]:
    return [line for line in lines if re.match(r"(?!s_delay_alu)[a-z]\w+( |$)", line)]


def functions(text: str, label: str, line: str) -> dict[str, list[str]]:
    parts = re.split(label, text, flags=re.M)
    return {name: instructions(re.findall(line, body, re.M)) for name, body in zip(parts[1::2], parts[2::2])}


passed = failed = 0
for seed in SEEDS:
    source = seed.read_text()
    for cpu, prefix in re.findall(r"RUN: .*-mcpu=(\w+).*check-prefix(?:es)?=(\w+)", source):
        listing = subprocess.run([RGCN, f"-mcpu={cpu}", seed], capture_output=True, text=True, check=True).stdout
        subprocess.run([RGCN, "verify", f"-mcpu={cpu}", seed], stdout=subprocess.DEVNULL, check=True)
        got = functions(listing, r"^(\w+): +; @", r"^\t(.*)")
        for name, wanted in functions(source, rf"^; {prefix}-LABEL: (\w+):", rf"^; {prefix}-NEXT: +(.*)").items():
            if outline(got[name]) == outline(wanted) and len(got[name]) <= len(wanted):
                passed += 1
            else:
                failed += 1
                print(f"{seed.name} {cpu} {name}:\n  wanted {wanted}\n  got    {got[name]}")
print(f"{passed} passed, {failed} failed")
sys.exit(failed > 0 or passed == 0)
