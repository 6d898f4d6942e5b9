"""Runs LLVM's tests with LLVM's tools, damages the output, and compares the two matchers' verdicts."""
import random
import re
import shlex
import subprocess
import sys
import tempfile
from pathlib import Path

DAMAGED_COPIES = 5


def damage(output: str, rng: random.Random) -> str:
    lines = output.splitlines(keepends=True)
    at = rng.randrange(len(lines))
    kind = rng.randrange(4)
    if kind == 0:
        del lines[at]
    elif kind == 1:
        lines.insert(at, rng.choice(lines))
    elif kind == 2:
        lines[at : at + 2] = reversed(lines[at : at + 2])
    else:
        lines[at] = re.sub(r"\d", lambda digit: str((int(digit[0]) + 1) % 10), lines[at], count=1)
    return "".join(lines)


def outputs(test: Path) -> list[tuple[str, list[str]]]:
    """The output of each RUN line's tool, with the arguments of its FileCheck."""
    found = []
    for tool, matcher in re.findall(r"RUN: (.*)\| *FileCheck (.*)", test.read_text()):
        words = [str(test) if word == "%s" else word for word in shlex.split(tool) if word != "<"]
        words = [word.replace("-march=", "-mtriple=") for word in words]
        if "-o" not in words:
            words += ["-o", "-"]
        done = subprocess.run([words[0] + "-22", *words[1:]], capture_output=True, text=True)
        if done.stdout:
            found.append((done.stdout, [str(test) if word == "%s" else word for word in shlex.split(matcher)]))
    return found


def main(rgcn: str, shared: Path) -> int:
    rng = random.Random(1)
    tests = sorted(p for folder in ("seeds", "corpus/llvm-mir") for p in (shared / folder).rglob("*") if p.suffix in (".ll", ".mir", ".s"))
    commands, expected = [], []
    with tempfile.TemporaryDirectory() as folder:
        for output, arguments in (each for test in tests for each in outputs(test.resolve())):
            for text in [output] + [damage(output, rng) for _ in range(DAMAGED_COPIES)]:
                path = Path(folder, f"{len(commands)}.txt")
                path.write_text(text)
                commands.append([*arguments, f"--input-file={path}"])
                expected.append(subprocess.run(["FileCheck-22", *commands[-1]], capture_output=True).returncode == 0)
        script = Path(folder, "all.ll")
        script.write_text("".join(f"; RUN: {'' if passes else 'not '}FileCheck {shlex.join(c)}\n" for c, passes in zip(commands, expected)))
        print(f"FileCheck-22 accepts {sum(expected)} of {len(expected)} inputs; agreement:", flush=True)
        return subprocess.run([rgcn, "check", "--no-skips", str(script)]).returncode


if __name__ == "__main__":
    sys.exit(main(sys.argv[1], Path(sys.argv[2])))
