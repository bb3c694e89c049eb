"""Each profile, `init`, and the check that runs first."""

import json
from pathlib import Path

import pytest
from support import run_stages

from eventcap.core.config import validate
from eventcap.core.errors import EventcapError
from eventcap.core.files import read_yaml
from eventcap.project.create import TEMPLATE, create_project, switch_profile
from eventcap.project.dependencies import missing_dependencies, update_dependencies, wrap_lists
from eventcap.project.profiles import overlay, profile_params, round_trip_yaml
from stages import check

PROFILES = sorted(path.stem for path in (TEMPLATE / "profiles").glob("*.yaml"))


def plain_params(profile, changes="{}"):
    data = None if profile in ("demo", "tiny") else Path("/data")
    params = profile_params(TEMPLATE / "profiles", profile, data)
    overlay(params, round_trip_yaml().load(changes))
    return json.loads(json.dumps(params))


def faults(profile, changes="{}"):
    try:
        return list(
            check.setting_faults(validate(check.Params, plain_params(profile, changes), ""))
        )
    except EventcapError as error:
        return [str(error)]


def run_check(folder):
    with pytest.raises(EventcapError) as error:
        run_stages(folder, "check")
    return str(error.value)


@pytest.mark.parametrize("profile", PROFILES)
def test_each_profile_is_valid(profile):
    assert faults(profile, "data: {train: [a.json], val: [b.json]}") == []


@pytest.mark.parametrize(
    ("changes", "message"),
    [
        ("codebook: {kk: 3}", "codebook.kk: unknown key; did you mean k?"),
        ("codebok: {k: 3}", "codebok: unknown key; did you mean codebook?"),
        ("codebook: {k: 0}", "codebook.k: Input should be greater than 0"),
        ("codebook: {k: true}", "codebook.k: Input should be a valid integer"),
        ("lstm: {model: {dropout: 1.5}}", "lstm.model.dropout: Input should be less than 1"),
        ("codebook: {stream: rbg}", "codebook.stream: there is no rbg"),
        ("captioner_sm: !drop [vanilla_v_sm]", "there is no captioner_sm/vanilla_v_sm"),
        ("anchors: {settings: {kernels: {rbg: [1]}}}", "kernels: there is no rbg"),
        ("caption: {ecg: {paper: woo}}", "caption.ecg.paper"),
        ("caption: {ecg: {proposals: data/proposals/wu/x.json}}", "ecg.proposals: there is no"),
        ("captioner_sm: {bmt_v_sm: {inputs: [sm]}}", "a bi-modal transformer takes two"),
        ("ablation: {likeliest: {proposer: finder/bets}}", "there is no finder/bets"),
        ("data: {word_vectors: ../glove.txt}", "word_vectors: ../glove.txt must lie within"),
        ("data: {synthetic: false}", "extract.streams.rgb.weights: random weights"),
    ],
)
def test_a_wrong_setting_is_named(changes, message):
    assert message in faults("demo", changes)[0]


def test_activitynet_has_the_papers_settings():
    params = plain_params("activitynet")
    bimodal, anchors = params["captioner"]["settings"]["bimodal"], params["anchors"]["settings"]
    assert (params["codebook"]["k"], params["glove"]["width"]) == (1500, 128)
    assert (bimodal["smoothing"], bimodal["train"]["lr"], bimodal["model"]["layers"]) == (
        0.7,
        5e-5,
        2,
    )
    assert (anchors["anchors"], anchors["kernels"]["rgb"][-1]) == ([128, 48], 79)


def test_dvc_s_exponents_are_numbers(tmp_path):
    (tmp_path / "params.yaml").write_text("lr: 1e-06")
    assert read_yaml(tmp_path / "params.yaml") == {"lr": 1e-6}


def test_the_code_dependencies_are_exactly_those_that_sync_writes():
    dag, synced = read_yaml(TEMPLATE / "dvc.yaml"), read_yaml(TEMPLATE / "dvc.yaml")
    update_dependencies(TEMPLATE, synced)
    assert dag == synced, "run `eventcap sync`"


def test_a_new_import_stops_the_run_until_it_is_synced(tmp_path, shell):
    create_project(tmp_path, "tiny", None)
    with (tmp_path / "eventcap/semantics/glove.py").open("a") as file:
        file.write("def later():\n    from ..captioning import search\n")
    message = "glove imports eventcap/captioning/search.py; run `eventcap sync`"
    assert message in run_check(tmp_path)
    shell(tmp_path, "eventcap", "sync")
    assert missing_dependencies(tmp_path, read_yaml(tmp_path / "dvc.yaml")) == {}


def test_an_ablation_may_not_read_a_part_that_dvc_does_not_watch(tmp_path):
    create_project(tmp_path, "tiny", None)
    params = plain_params("tiny", "ablation: {likeliest: {proposer: student/kdpg}}")
    (tmp_path / "params.yaml").write_text(json.dumps(params))
    assert "add models/parts/student/kdpg to the deps of ablation" in run_check(tmp_path)


def test_missing_java_stops_the_run(tmp_path, monkeypatch):
    create_project(tmp_path, "tiny", None)
    monkeypatch.setenv("PATH", "")
    monkeypatch.delenv("JAVA_HOME", raising=False)
    assert "install" in run_check(tmp_path).lower()


def test_the_check_lists_all_that_a_data_folder_lacks(tmp_path):
    (tmp_path / "data").mkdir()
    create_project(tmp_path / "run", "activitynet", tmp_path / "data")
    message = run_check(tmp_path / "run")
    for lacking in ("train.json", "val_2.json", "glove.840B", "thumos14", "qvhighlights", "vggish"):
        assert lacking in message


def test_the_demo_too_needs_its_supplied_files():
    params = plain_params("demo", "supplied: {mine: {paper: wu, file: absent.json}}")
    found = check.missing_data(validate(check.Params, params, ""))
    assert list(found) == ["absent.json: no such file"]


def test_init_finds_a_folder_s_annotations(tmp_path):
    (tmp_path / "mine" / "Videos").mkdir(parents=True)
    for name in ("train_2.json", "train.json", "Val.JSON", "notes.json"):
        (tmp_path / "mine" / name).touch()
    create_project(tmp_path / "run", "videos", tmp_path / "mine")
    params = read_yaml(tmp_path / "run" / "params.yaml")
    assert params["data"]["root"] == str(tmp_path / "mine")
    assert params["data"]["train"] + params["data"]["val"] == [
        "train.json",
        "train_2.json",
        "Val.JSON",
    ]
    assert params["extract"]["videos"] == "Videos"


def test_init_destroys_nothing(tmp_path):
    (tmp_path / "thesis.tex").touch()
    with pytest.raises(EventcapError, match="not empty"):
        create_project(tmp_path, "demo", None)
    create_project(tmp_path / "run", "demo", None)
    assert switch_profile(tmp_path / "run", "tiny", None) is None
    (tmp_path / "run" / "params.yaml").write_text("my: edits")
    assert switch_profile(tmp_path / "run", "demo", None).read_text() == "my: edits"
    assert read_yaml(tmp_path / "run" / "params.yaml") == plain_params("demo")


def test_meteor_may_not_choose_the_epoch_for_text_that_it_cannot_read(tmp_path):
    (tmp_path / "a.csv").write_text("".join(f"{n},0,1,Собака\n" for n in range(20)), "utf-8")
    changes = f"""
    data: {{root: {tmp_path}, train: [a.csv], split: {{val: 0.5, seed: 0}}}}
    captioner: {{settings: {{vanilla: {{early_stop: meteor}}}}}}
    """
    found = check.missing_data(validate(check.Params, plain_params("videos", changes), ""))
    assert sum("vanilla.early_stop: METEOR reads only ASCII" in line for line in found) == 1


def test_sync_wraps_no_comment():
    line = f"    params: [seed]  # {'a long note ' * 10}[1]"
    assert wrap_lists(line) == line
