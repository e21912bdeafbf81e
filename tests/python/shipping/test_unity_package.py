"""The Unity package's files, as Unity's Package Manager wants them."""

import json
import re

from shipping.mono import PACKAGE, ROOT, SAMPLES

import needsim as ns


def test_each_asset_has_a_meta_and_each_meta_an_asset():
    metas = {*PACKAGE.rglob("*.meta")}
    assets = {*PACKAGE.rglob("[!.]*")} - metas - {*SAMPLES, PACKAGE / "Samples~"}
    assert {meta.with_suffix("") for meta in metas} == assets


def test_no_guid_is_used_twice():
    plugins = [*PACKAGE.rglob(".import-settings")]
    metas = [meta for meta in PACKAGE.rglob("*.meta") if "needsim." not in meta.name] + plugins
    guids = {re.search(r"^guid: ([0-9a-f]{32})$", meta.read_text(), re.M)[1] for meta in metas}
    assert (len(plugins), len(guids)) == (3, len(metas))


def test_the_manifest_licence_and_sample_follow_the_project():
    manifest = json.loads((PACKAGE / "package.json").read_text())
    assert manifest["version"] == ns.__version__
    assert [PACKAGE / sample["path"] for sample in manifest["samples"]] == SAMPLES
    assert (PACKAGE / "LICENSE.md").read_text() == (ROOT / "LICENSE").read_text()
    household = ns.Model.load(SAMPLES[0] / "household.json")
    assert household.to_dict() == ns.example("household").to_dict()


def test_csharp_declares_and_uses_every_c_function():
    header = (ROOT / "cpp/bindings/c/needsim.h").read_text()
    code = "".join(file.read_text() for file in PACKAGE.glob("Runtime/Core/*.cs"))
    signature = r" (ns_\w+)\((?:void)?([^)]*)\);"
    declared = re.findall(rf"extern \w+{signature}", code)
    assert {name: rest.count(",") for name, rest in declared} == {
        name: rest.count(",")
        for name, rest in re.findall(signature, header)
        if name not in ("ns_agent_add", "ns_agent_move")  # It calls the forms that take a zone.
    }
    assert [name for name, _ in declared if code.count(f"{name}(") < 2] == []
