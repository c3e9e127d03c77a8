import json

import pytest

from coevo.core import UserError
from coevo.models.loading import load_base
from coevo.models.settings import ModelSettings
from tests.tiny import TINY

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
