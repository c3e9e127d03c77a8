import json

import pytest

from coevo.core import UserError
from coevo.models.loading import load_base
from coevo.models.settings import ModelSettings
from tests import templates
from tests.tiny import TINY

POINTER = "version https://git-lfs.github.com/spec/v1\noid sha256:00\nsize 9\n"
OWN_CODE = """
from transformers import LlamaConfig, LlamaForCausalLM

open({ran!r}, "w").close()

class OwnConfig(LlamaConfig):
    model_type = "own"

class OwnModel(LlamaForCausalLM):
    config_class = OwnConfig
"""


def test_a_models_own_code_runs_only_when_it_is_trusted(tmp_path, monkeypatch):
    folder = tmp_path / "model"
    for part in load_base(TINY):
        part.save_pretrained(folder)
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "m"))
    ran, config = tmp_path / "ran", folder / "config.json"
    (folder / "own.py").write_text(OWN_CODE.format(ran=str(ran)))
    classes = {"AutoConfig": "own.OwnConfig", "AutoModelForCausalLM": "own.OwnModel"}
    own = {"model_type": "own", "auto_map": classes}
    config.write_text(json.dumps(json.loads(config.read_text()) | own))
    with pytest.raises(UserError, match=r"\+model\.trust_remote_code=true"):
        load_base(ModelSettings(name=str(folder)))
    assert not ran.exists()
    load_base(ModelSettings(name=str(folder), trust_remote_code=True))
    assert ran.exists()


def test_a_missing_model_is_named(tmp_path):
    with pytest.raises(UserError, match=r"model\.name: cannot load"):
        load_base(ModelSettings(name=str(tmp_path / "nothing")))


@pytest.mark.parametrize(
    ("file", "content", "message"),
    [
        ("chat_template.jinja", "", "no chat template"),
        ("model.safetensors", POINTER, r"model\.safetensors is only a Git LFS pointer"),
        ("tokenizer.json", POINTER, r"tokenizer\.json is only a Git LFS pointer"),
        ("model.safetensors", "cut short", "weights of .* are damaged"),
    ],
)
def test_a_damaged_folder_is_named(file, content, message, tmp_path):
    (templates.folder(tmp_path) / file).write_text(content)
    with pytest.raises(UserError, match=message):
        load_base(ModelSettings(name=str(tmp_path)))
