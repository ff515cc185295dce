"""Plant each fault in a copy of the sources, and expect the tests to fail.

Usage: plant_faults.py SOURCES BUILD JOBS [TURN]

With a TURN, only one test program's share is planted, and the next turn takes the next share.
"""

import subprocess
import sys
import time
import tomllib
from pathlib import Path

# A program with one subject leaves some suites unused, and the largest cases are slow unoptimised.
FILTER = "--gtest_filter=-GoogleTestVerification.*:*.Large*/complex*"
SHARE = 3

Fault = dict[str, str]


def time_to_pass(build: Path, jobs: str, program: str, limit: float | None = None) -> float | None:
    """None if it fails or runs past the limit. A failed build proves nothing, and ends the run."""
    built = subprocess.run(
        ["cmake", "--build", build, "--parallel", jobs, "--target", program],
        capture_output=True,
        text=True,
        check=False,
    )
    if built.returncode != 0:
        sys.exit(built.stdout)
    command = [
        str(next(build.rglob(program))),
        "--gtest_fail_fast",
        FILTER,
    ]
    start = time.monotonic()
    try:
        subprocess.run(command, capture_output=True, check=True, timeout=limit)
    except (subprocess.CalledProcessError, subprocess.TimeoutExpired):
        return None
    return time.monotonic() - start


def require_a_fault_in_each_folder(headers: Path, faults: dict[str, Fault]) -> None:
    planted = {(headers / fault["file"]).parent for fault in faults.values()}
    for family in ("banded", "dense", "iterative", "sparse"):
        for folder in sorted((headers / family).iterdir()):
            if folder.is_dir() and folder not in planted:
                sys.exit(f"no fault is planted in {folder.relative_to(headers)}")


def share_of(faults: dict[str, Fault], turn: int) -> dict[str, Fault]:
    """Faults of one program go together, since each program is first built without any."""
    shares = []
    for program in sorted({fault["program"] for fault in faults.values()}):
        names = [name for name, fault in faults.items() if fault["program"] == program]
        shares += [names[first : first + SHARE] for first in range(0, len(names), SHARE)]
    return {name: faults[name] for name in shares[turn % len(shares)]}


def main() -> None:
    sources, build, jobs = Path(sys.argv[1]), Path(sys.argv[2]), sys.argv[3]
    faults = tomllib.loads((sources / "unit_test/faults/faults.toml").read_text())
    headers = sources / "include/tessera"
    require_a_fault_in_each_folder(headers, faults)
    for fault in faults.values():
        if (headers / fault["file"]).read_text().count(fault["right"]) != 1:
            sys.exit(f"{fault['file']} must hold this exactly once: {fault['right']}")
    if turn := sys.argv[4:]:
        faults = share_of(faults, int(turn[0]))

    limits = {}  # A fault may make a kernel wait for ever.
    for program in sorted({fault["program"] for fault in faults.values()}):
        if (seconds := time_to_pass(build, jobs, program)) is None:
            sys.exit(f"{program} fails with no fault planted")
        limits[program] = 4 * seconds + 10

    missed = 0
    for name, fault in faults.items():
        path = headers / fault["file"]
        text = path.read_text()
        path.write_text(text.replace(fault["right"], fault["wrong"]))
        program = fault["program"]
        unnoticed = time_to_pass(build, jobs, program, limits[program]) is not None
        path.write_text(text)
        missed += unnoticed
        print("MISSED" if unnoticed else "caught", name, flush=True)
    print(f"{len(faults) - missed} of {len(faults)} faults caught")
    sys.exit(missed > 0)


if __name__ == "__main__":
    main()
