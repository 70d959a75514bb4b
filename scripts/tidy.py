#!/usr/bin/env python3
"""Runs clang-tidy in parallel, skipping the files that have passed before in any checkout.

A pass is remembered under a hash of all that decides it: the tool, its configuration, the compiler
flags, and the name and content of the file and of every header that it includes.
"""
import argparse
import functools
import hashlib
import json
import os
import shlex
import shutil
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parent.parent
COMPILER = "clang++-19"
# From version 22 it does not look into system headers, which makes it three times as fast.
TIDY = shutil.which("clang-tidy-22") or "clang-tidy-19"
IGNORE_GCC_FLAGS = "-Wno-unknown-warning-option"
KEEP_SECONDS = 30 * 24 * 3600


@dataclass
class Compilation:
    directory: str
    flags: list[str]  # With the source file, without the compiler and the output.


def read_compilations(build_dir: Path) -> dict[Path, Compilation]:
    compilations = {}
    for entry in json.loads((build_dir / "compile_commands.json").read_text()):
        flags = shlex.split(entry["command"])[1:]
        output = flags.index("-o")
        del flags[output : output + 2]
        flags.remove("-c")
        compilations[Path(entry["file"]).resolve()] = Compilation(entry["directory"], flags)
    return compilations


def output_of(command: list[str], directory: str = ".") -> str:
    return subprocess.run(command, cwd=directory, check=True, capture_output=True, text=True).stdout


@functools.cache
def digest_of(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def tool_version() -> str:
    return next(line for line in output_of([TIDY, "--version"]).splitlines() if "version" in line)


def cache_key(source: Path, compilation: Compilation) -> str:
    rule = output_of([COMPILER, IGNORE_GCC_FLAGS, "-M", *compilation.flags], compilation.directory)
    inputs = [
        Path(compilation.directory, name) for name in shlex.split(rule.replace("\\\n", ""))[1:]
    ]
    configs = [folder / ".clang-tidy" for folder in source.parents]
    inputs += [config for config in configs if config.exists()]
    parts = [tool_version(), digest_of(Path(__file__)), *compilation.flags]
    parts += [f"{path} {digest_of(path)}" for path in inputs]
    return hashlib.sha256("\n".join(parts).replace(str(ROOT), "<root>").encode()).hexdigest()


@dataclass
class Checker:
    build_dir: Path
    cache_dir: Path
    compilations: dict[Path, Compilation]

    def mark_of(self, source: Path) -> Path | None:
        """None for a file that the build does not list or that does not preprocess."""
        compilation = self.compilations.get(source.resolve())
        if compilation is None:
            return None
        try:
            return self.cache_dir / cache_key(source.resolve(), compilation)
        except subprocess.CalledProcessError:
            return None

    def passes(self, source: Path) -> bool:
        mark = self.mark_of(source)
        if mark is None or not mark.exists():
            command = [TIDY, "--quiet", f"-p={self.build_dir}", f"--extra-arg={IGNORE_GCC_FLAGS}"]
            result = subprocess.run([*command, str(source)], capture_output=True, text=True)
            if result.returncode != 0:
                print(result.stdout + result.stderr, end="", flush=True)
                return False
        if mark is not None:
            mark.touch()
        return True


def forget_unused(cache_dir: Path) -> None:
    for mark in cache_dir.iterdir():
        if mark.stat().st_mtime < time.time() - KEEP_SECONDS:
            mark.unlink(missing_ok=True)


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--build-dir", type=Path, required=True)
    parser.add_argument("--cache-dir", type=Path, required=True)
    parser.add_argument("--jobs", type=int, default=len(os.sched_getaffinity(0)))
    parser.add_argument("sources", type=Path, nargs="+")
    args = parser.parse_args()

    args.cache_dir.mkdir(parents=True, exist_ok=True)
    checker = Checker(args.build_dir, args.cache_dir, read_compilations(args.build_dir))
    with ThreadPoolExecutor(args.jobs) as pool:
        results = list(pool.map(checker.passes, args.sources))
    forget_unused(args.cache_dir)
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
