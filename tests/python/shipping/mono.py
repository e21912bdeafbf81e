"""Compiles the Unity package and its tests with Mono, and runs them."""

import json
import os
import re
import shutil
import subprocess
from pathlib import Path

from shipping import library

ROOT = Path(__file__).parents[3]
PACKAGE = ROOT / "cpp/bindings/unity"
TESTS = ROOT / "tests/csharp"
SAMPLES = [PACKAGE / "Samples~/MoodMeter", PACKAGE / "Samples~/Walker"]
LIBRARY = library.PATH.resolve()


def call(*command, **options):
    done = subprocess.run(command, capture_output=True, encoding="utf-8", timeout=120, **options)
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout


def compile_csharp(output, sources, references=(), unsafe=False):
    call(
        "mcs",
        "-langversion:7.2",
        "-warnaserror",
        "-optimize",
        "-debug",
        "-unsafe+" if unsafe else "-unsafe-",
        "-target:exe" if output.suffix == ".exe" else "-target:library",
        f"-out:{output}",
        *(f"-r:{output.parent / name}.dll" for name in references),
        *sources,
    )


def compile_assembly(folder, source):
    """As Unity would: the folder's scripts, with only what its .asmdef allows."""
    (definition,) = source.glob("*.asmdef")
    settings = json.loads(definition.read_text())
    references = settings.get("references", [])
    if not settings.get("noEngineReferences"):
        references.append("UnityEngine")
    if settings.get("includePlatforms") == ["Editor"]:
        references.append("UnityEditor")
    output = folder / f"{settings['name']}.dll"
    compile_csharp(output, source.glob("*.cs"), references, settings.get("allowUnsafeCode"))


def build(folder):
    """Fills the folder with tests.exe, frame.exe and all that they load."""
    stand_ins = TESTS / "StandIns"
    engine = [*stand_ins.glob("UnityEngine*.cs"), stand_ins / "Stage.cs"]
    compile_csharp(folder / "UnityEngine.dll", engine)
    compile_csharp(folder / "UnityEditor.dll", [stand_ins / "UnityEditor.cs"], ["UnityEngine"])
    for source in ("Runtime/Core", "Runtime/Unity", "Editor"):
        compile_assembly(folder, PACKAGE / source)

    page = (ROOT / "docs/guides/unity-package.md").read_text(encoding="utf-8")
    (folder / "Manual.cs").write_text("".join(re.findall(r"```csharp\n(.*?)```", page, re.S)))
    references = ["UnityEngine", "Needsim.Core", "Needsim.Unity"]
    scripts = [folder / "Manual.cs", *PACKAGE.glob("Samples~/*/*.cs")]
    compile_csharp(folder / "Game.dll", scripts, references)
    references += ["UnityEditor", "Game"]
    compile_csharp(folder / "tests.exe", TESTS.glob("*.cs"), references, unsafe=True)
    compile_csharp(folder / "frame.exe", [ROOT / "tests/benchmarks/frame.cs"], ["Needsim.Core"])
    for model in PACKAGE.glob("Samples~/*/*.json"):
        shutil.copy(model, folder)
    (folder / "libneedsim.so").symlink_to(LIBRARY)


def run(folder, program, *arguments, script="", **environment):
    environment = os.environ | {"LC_ALL": "C.UTF-8"} | environment
    return call("mono", "--debug", program, *arguments, cwd=folder, input=script, env=environment)
