import json

import pytest

from coevo.core import UserError
from coevo.runs.folder import LOG, MANIFEST, open_folder, read_config, read_manifest

CONFIG = {
    "settings_version": 2,
    "seed": 0,
    "rounds": 2,
    "model": {"name": "m", "revision": None},
    "lora": {"r": 16},
}


def begin(path, revision="abc", **changes):
    with open_folder(path, CONFIG | changes) as folder:
        return folder.begin(revision)


def contents(path):
    return {file.name: file.read_bytes() for file in path.iterdir()}


def refusal(path, **changes):
    before = contents(path)
    with pytest.raises(UserError) as error:
        begin(path, **changes)
    assert contents(path) == before
    return str(error.value)


def test_a_new_folder_records_its_config_and_what_it_ran_on(tmp_path):
    begin(tmp_path / "new" / "run")
    manifest = read_manifest(tmp_path / "new" / "run")
    assert read_config(tmp_path / "new" / "run") == CONFIG
    assert (manifest.format, manifest.base_model_revision, manifest.world_size) == (1, "abc", 1)
    assert {"torch", "trl", "coevo"} <= manifest.versions.keys()


def test_the_same_config_resumes_and_more_rounds_extend(tmp_path):
    assert begin(tmp_path) == begin(tmp_path) == begin(tmp_path, rounds=3)
    assert read_config(tmp_path)["rounds"] == 3
    assert "rounds: was 3, now 2" in refusal(tmp_path)


def test_a_changed_config_is_refused_with_the_keys_that_differ(tmp_path):
    begin(tmp_path)
    message = refusal(tmp_path, seed=1, lora={"r": 8}, rounds=5)
    assert "seed: was 0, now 1" in message
    assert "lora.r: was 16, now 8" in message
    assert "rounds:" not in message


def test_another_base_revision_is_refused_and_pinning_the_old_one_is_not(tmp_path):
    begin(tmp_path)
    assert "+model.revision=abc" in refusal(tmp_path, revision="def")
    begin(tmp_path, model={"name": "m", "revision": "abc"})


def test_a_folder_of_other_files_is_refused(tmp_path):
    (tmp_path / "config.yaml").write_text("mine: true")
    assert "is not a run" in refusal(tmp_path)


def test_a_file_is_refused(tmp_path):
    (tmp_path / "file").touch()
    with pytest.raises(UserError, match="is a file"):
        begin(tmp_path / "file")
    with pytest.raises(UserError, match="cannot write"):
        begin(tmp_path / "file" / "run")


@pytest.mark.parametrize(
    ("manifest", "words"), [(json.dumps({"format": 99}), "format 99"), ("{", "damaged")]
)
def test_a_manifest_that_cannot_be_read_is_refused(tmp_path, manifest, words):
    (tmp_path / MANIFEST).write_text(manifest)
    assert words in refusal(tmp_path)


def test_a_folder_in_use_is_refused_until_it_is_free(tmp_path):
    with open_folder(tmp_path, CONFIG):
        assert "another process" in refusal(tmp_path)
    begin(tmp_path)


def test_a_run_whose_model_never_loaded_does_not_block_the_corrected_command(tmp_path):
    with open_folder(tmp_path, CONFIG | {"model": {"name": "typo"}}):
        (tmp_path / LOG).write_text("no such model")
    begin(tmp_path)
