"""`infx migrate --factor`, and the writer that keeps what an owner wrote."""

import copy
import random

import pytest
import yaml

from infx_recipes import Project
from infx_recipes.files.write.writer import text_of
from infx_recipes.files.write.written import as_written
from infx_recipes.model.values import canonical
from support import MASTER, RECIPE, dump, edit, infx, over, project, tree, write

ENV = {f"NCCL_OPTION_{letter}": "yes" for letter in "ABCDEFGH"}
VALUES = [None, 1, 1.0, "1", True, "on", "4:00:00", 1e-5, "a: b # c", "x\ny\n", [], [1, 2], [{"a": None}], {}]


def fleet(root, entries, files=None, conc=lambda index: 2**index):
    """A native project: for each config key, its recipes' changes by file name, a row each."""
    project(root, row={"prefill": {}})
    entry, recipe = (
        yaml.safe_load((root / MASTER).read_text())["demo"],
        yaml.safe_load((root / RECIPE).read_text()),
    )
    master = {}
    for key, recipes in entries.items():
        master[key] = copy.deepcopy(entry) | {"srt-recipe-dir": key}
        scenario = master[key]["scenarios"]["fixed-seq-len"][0]
        row = scenario["search-space"][0]
        scenario["search-space"] = [
            row | {"srt-recipe": f"{name}.yaml", "conc-list": [conc(index)]}
            for index, name in enumerate(recipes)
        ]
        for name, changes in recipes.items():
            whole = copy.deepcopy(recipe) | {"name": f"{key}-{name}"}
            whole["roles"] = {role: each | changes.get(role, {}) for role, each in whole["roles"].items()}
            text = yaml.safe_dump(over(whole, changes.get("rest")), sort_keys=False)
            write(root, {f"recipes/{key}/{name}.yaml": text})
    return write(root, {MASTER: dump(master), RECIPE: None} | (files or {}))


def bound_recipes(root):
    opened = Project.open(root)
    return {point.id: canonical(opened.bind(point).recipe) for point in opened.points()}


def factored(old):
    new = old.parent / "new"
    result = infx(old, "migrate", "--factor", "--output-dir", new)
    assert result.code == 0, result
    assert bound_recipes(new) == bound_recipes(old)
    return new


def load(path):
    return yaml.safe_load(path.read_text())


def test_siblings_become_a_base_and_overrides_named_for_what_differs(tmp_path):
    recipes = {
        "gb200-low-latency": {"decode": {"args": {"page-size": 64, "batch": 8}}},
        "gb200-max-tpt": {"decode": {"args": {"page-size": 64, "batch": 512}}},
        "gb200-mid_0": {"decode": {"args": {"page-size": 64, "batch": 64}}},
    }
    old = fleet(tmp_path / "old", {"demo": recipes})
    path = old / "recipes/demo/gb200-max-tpt.yaml"
    path.write_text("# For throughput.\n" + path.read_text().replace("512", "512  # the most that fits"))
    new = factored(old)
    assert [each.name for each in (new / "recipes/demo").iterdir()] == ["demo.yaml"]
    bundle = new / "recipes/demo/demo.yaml"
    assert list(load(bundle)) == ["base", "override_low-latency", "override_max-tpt", "override_mid-c4"]
    assert load(bundle)["base"]["roles"]["decode"]["args"] == {"page-size": 64}
    assert (
        "\n\n# For throughput.\noverride_max-tpt:\n  name: demo-gb200-max-tpt\n"
        "  roles:\n    decode:\n      args:\n        batch: 512  # the most that fits\n\n"
    ) in bundle.read_text()


def commented(tmp_path, comments):
    """The bundle of recipes that are alike but for a comment over one value."""
    recipes = {name: {"decode": {"args": {"page-size": 64, "batch": name}}} for name in "abc"}
    old = fleet(tmp_path / "old", {"demo": recipes})
    for name, comment in zip(recipes, comments, strict=True):
        edit(old / f"recipes/demo/{name}.yaml", "page-size", f"# {comment}\n      page-size")
    return (factored(old) / "recipes/demo/demo.yaml").read_text()


def test_comment_that_another_contains_is_kept(tmp_path):
    text = commented(tmp_path, ["Safe to raise", "Not safe to raise", "safe  to raise"])
    assert [line.strip() for line in text.splitlines() if "#" in line] == [
        "# Safe to raise",
        "# Not safe to raise",
    ]


def test_headings_that_describe_each_recipe_go_to_its_override(tmp_path):
    base, *overrides = commented(tmp_path, ["For one", "For two", "For three"]).split("override_")
    assert "#" not in base
    assert [each.partition("# For ")[2].split()[0] for each in overrides] == ["one", "two", "three"]


def decoding(tmp_path, *args):
    """The factored files of one entry whose recipes a, b, ... differ in their decode arguments."""
    recipes = {name: {"decode": {"args": own}} for name, own in zip("abcdefgh", args, strict=False)}
    new = factored(fleet(tmp_path / "old", {"demo": recipes}))
    return {path.name: path for path in (new / "recipes/demo").iterdir()}


def test_base_has_what_four_in_five_share_and_no_override_deletes(tmp_path):
    usual = {"all": 1, "most": 1, "half": 1, "some": 1}
    files = decoding(tmp_path, usual, usual, usual, usual | {"half": 2}, {"all": 1, "most": 2, "half": 2})
    assert load(files["demo.yaml"])["base"]["roles"]["decode"]["args"] == {"all": 1, "most": 1}
    assert "null" not in files["demo.yaml"].read_text()


def test_recipes_part_where_one_would_have_to_undo_anothers_null(tmp_path):
    files = decoding(tmp_path, {"graphs": None}, {"graphs": None}, {"graphs": {"sizes": [1]}}, {"tp": 8})
    assert load(files["demo.yaml"])["base"]["roles"]["decode"]["args"] == {"graphs": None}
    assert sum(path.read_text().count("null") for path in files.values()) == 1


def test_no_variant_refers_to_another(tmp_path):
    shared = {"prefill": {"env": ENV}, "decode": {"env": ENV}}
    new = factored(fleet(tmp_path / "old", {"demo": {"a": shared, "b": shared, "c": {}}}))
    text = (new / "recipes/demo/demo.yaml").read_text()
    assert (text.count("NCCL_OPTION_A"), "<<" in text) == (2, False)
    for block in text.split("\n\n"):
        assert yaml.safe_load(block)  # an alias of another block's anchor would fail


def test_recipes_with_and_without_speculation_get_a_bundle_each(tmp_path):
    draft = {"speculative-algorithm": "EAGLE"} | {f"draft-{n}": n for n in range(20)}
    plain = {f"plain-{n}": n for n in range(20)}
    assert sorted(decoding(tmp_path, *[draft] * 4, *[plain] * 4)) == ["demo-no-spec.yaml", "demo-spec.yaml"]


def sharing(tmp_path, envs, models=None):
    """The fragments that come of entries with one recipe each, and the project."""
    entries = {key: {"only": {"prefill": {"env": env}, "decode": {"env": env}}} for key, env in envs.items()}
    old = fleet(tmp_path / "old", entries)
    master = load(old / MASTER)
    write(
        old,
        {
            MASTER: dump(
                {key: master[key] | {"model-prefix": (models or {}).get(key, "demo")} for key in master}
            )
        },
    )
    new = factored(old)
    return {str(path.relative_to(new / "fragments")): path for path in new.glob("fragments/*/*")}, new


def test_what_all_recipes_of_a_model_have_is_written_once(tmp_path):
    fragments, new = sharing(tmp_path, dict.fromkeys("abc", ENV | {"MAX_BATCH_SIZE": "8"}))
    name = "models/demo-fp8-h200-sglang-disagg"
    assert load(new / "recipes/b/only.yaml")["fragments"] == [name]
    assert load(fragments[f"{name}.yaml"])["roles"]["decode"]["env"] == ENV
    assert sum(path.read_text().count("NCCL_OPTION_A") for path in new.rglob("*.yaml")) == 1
    assert f"`fragments/{name}.yaml: 3 recipes`\n  - in `a`, `b`, `c`" in (new / "MIGRATION.md").read_text()


def test_values_go_to_the_fragment_of_what_they_are_about(tmp_path):
    logging = {f"LOG_{letter}": "1" for letter in "ABCDE"}
    env = ENV | logging | {"MOE_BACKEND": "deep"}
    fragments, _ = sharing(tmp_path, dict.fromkeys("abc", env), {key: key for key in "abc"})
    assert {name: load(path)["roles"]["decode"]["env"] for name, path in fragments.items()} == {
        "engines/sglang-disagg.yaml": logging,
        "gpus/h200-sglang-disagg.yaml": ENV,
    }


def test_models_that_agree_by_chance_share_nothing(tmp_path):
    fragments, _ = sharing(tmp_path, {"a": ENV, "b": ENV, "c": ENV, "d": {}}, {key: key for key in "abcd"})
    assert not any("NCCL" in path.read_text() for path in fragments.values())


def test_one_recipes_comment_says_in_a_fragment_where_it_is_from(tmp_path):
    old = fleet(tmp_path / "old", {key: {key: {"prefill": {"env": ENV}}} for key in "abc"})
    edit(
        old / "recipes/b/b.yaml",
        "NCCL_OPTION_C",
        "# Without it this one job hangs at start.\n      NCCL_OPTION_C",
    )
    (fragment,) = factored(old).glob("fragments/models/*")
    assert (
        "# From b.yaml:\n      # Without it this one job hangs at start.\n      NCCL_OPTION_C"
        in fragment.read_text()
    )


def test_ids_that_depend_on_a_recipes_name_stay(tmp_path):
    old = fleet(tmp_path / "old", {"demo": {"run-a": {}, "run-b": {}, "run-v1.5": {}}}, conc=lambda _: 4)
    new = factored(old)
    assert sorted(each.name for each in (new / "recipes/demo").iterdir()) == ["demo.yaml", "run-v1.5.yaml"]
    assert list(load(new / "recipes/demo/demo.yaml"))[1:] == ["override_run-a", "override_run-b"]


def random_mapping(rng, depth=0):
    def value():
        return random_mapping(rng, depth + 1) if depth < 2 and rng.random() < 0.3 else rng.choice(VALUES)

    return {key: copy.deepcopy(value()) for key in rng.sample("abcdefghij", rng.randint(1, 9 - 3 * depth))}


def mutated(rng, mapping, rate):
    result = {}
    for key, value in mapping.items():
        if rng.random() > rate:
            result[key] = mutated(rng, value, rate) if isinstance(value, dict) else copy.deepcopy(value)
        elif rng.random() < 0.6:
            result[key] = copy.deepcopy(rng.choice([*VALUES, random_mapping(rng, 1)]))
    return result


@pytest.mark.parametrize("seed", range(6))
def test_factoring_never_changes_a_bound_recipe(tmp_path, seed):
    rng = random.Random(seed)
    args = random_mapping(rng) | {"batch": "${{ point.conc[0] * 2 }}"}
    own = {"roles": {"decode": {"args": mutated(rng, args, 0.5)}}}

    def recipe(fragments):
        roles = {
            role: {
                "args": mutated(rng, args, 0.12),
                "env": {k: v for k, v in ENV.items() if rng.random() < 0.95},
            }
            for role in ("prefill", "decode")
        }
        return roles | {"rest": fragments}

    entries = {}
    for key in "abcd":
        fragments = rng.choice([{}, {"fragments": ["own"]}])
        entries[key] = {name: recipe(fragments) for name in "pqrs"[: rng.randint(2, 4)]}
    old = fleet(tmp_path / "old", entries, {"fragments/own.yaml": yaml.safe_dump(own)})
    assert ":override_" in (factored(old) / MASTER).read_text()


def test_writer_gives_back_what_its_owner_wrote():
    text = """\
# About the file.

a: &both  # shared
  quoted: "yes"
  single: 'it''s # no comment'
  ratio: 0.80
  # off: 1
  size: 2_047_536
    # about size
b:
  <<: *both
  ratio: 0.9
c: *both
rows:
# The first.
- {x: 1, z: [a, "b,c"]}  # flow
- k: |
    # kept
    text
  l:
    - 1
# The end.
"""
    assert text_of(as_written(tree(text))) == text.replace("    # about size", "  # about size")


def test_factored_project_is_left_as_it_is(tmp_path):
    recipes = {name: {"prefill": {"env": ENV}, "decode": {"env": ENV}} for name in ("fast", "wide")}
    once = factored(fleet(tmp_path / "first/old", dict.fromkeys("abc", recipes)))
    twice = factored(once.rename(tmp_path / "old"))
    texts = [
        {p.relative_to(root): p.read_text() for p in root.rglob("*.yaml")}
        for root in (tmp_path / "old", twice)
    ]
    assert texts[0] == texts[1]
