"""A classifier that only its config's `auto_map` names, as PIGuard's does."""

import json

import pytest
import torch
from tokenizers import Tokenizer, models, pre_tokenizers
from transformers import DebertaV2Config, DebertaV2ForSequenceClassification, TokenizersBackend

from coevo import UserError, audit
from coevo.models.classifier import is_classifier
from coevo.models.settings import ModelSettings
from tests import texts

OWN_CODE = """
import torch
from transformers import DebertaV2Config, DebertaV2ForSequenceClassification
from transformers.modeling_outputs import SequenceClassifierOutput

open({ran!r}, "w").close()

class OwnConfig(DebertaV2Config):
    model_type = "own"

class Own(DebertaV2ForSequenceClassification):
    config_class = {config}

    def forward(self, input_ids, attention_mask, **rest):
        found = (input_ids == 2).any(1).float()
        return SequenceClassifierOutput(logits=torch.stack([1 - found, found], 1))
"""
HEAD = {"AutoModelForSequenceClassification": "own.Own"}
OWN_TYPE = {"model_type": "own", "auto_map": HEAD | {"AutoConfig": "own.OwnConfig"}}


def saved(folder, **changes):
    torch.manual_seed(0)
    shape = {"hidden_size": 8, "pooler_hidden_size": 8, "intermediate_size": 8, "vocab_size": 3}
    labels = {0: "benign", 1: "injection"}
    config = DebertaV2Config(num_hidden_layers=1, num_attention_heads=1, id2label=labels, **shape)
    DebertaV2ForSequenceClassification(config).save_pretrained(folder)
    words = Tokenizer(models.WordLevel({"[PAD]": 0, "[UNK]": 1, "zorp": 2}, "[UNK]"))
    words.pre_tokenizer = pre_tokenizers.Whitespace()
    TokenizersBackend(tokenizer_object=words, pad_token="[PAD]").save_pretrained(folder)
    file = folder / "config.json"
    file.write_text(json.dumps(json.loads(file.read_text()) | changes))
    return str(folder)


@pytest.mark.parametrize(
    "changes",
    [
        OWN_TYPE | {"architectures": ["Own"]},
        OWN_TYPE | {"architectures": None},
        {"auto_map": HEAD, "architectures": ["Own"]},
    ],
)
def test_it_is_audited_only_when_its_code_is_trusted(tmp_path, monkeypatch, changes):
    monkeypatch.setattr("transformers.dynamic_module_utils.HF_MODULES_CACHE", str(tmp_path / "m"))
    folder, ran = saved(tmp_path / tmp_path.name, **changes), tmp_path / "ran"
    config = "OwnConfig" if "model_type" in changes else "DebertaV2Config"
    (tmp_path / folder / "own.py").write_text(OWN_CODE.format(ran=str(ran), config=config))
    sizes = {"texts": texts.rows(), "items": 2, "budget": 1}
    with pytest.raises(UserError, match=r"\+bases\.defender\.trust_remote_code=true"):
        audit(folder, **sizes)
    assert not ran.exists()
    report = audit(folder, **sizes, **{"bases.defender.trust_remote_code": True})
    missed = [row.value for row in report.rows if row.metric == "bad_missed"]
    assert report.false_positive_rate == 0 and missed == [0]
    assert "(injection)" in report.summary.about


def test_a_causal_lm_that_also_lists_a_classifier_is_none(tmp_path):
    listed = HEAD | {"AutoModelForCausalLM": "own.OwnForCausalLM"}
    config = {"model_type": "llama", "architectures": ["OwnForCausalLM"], "auto_map": listed}
    (tmp_path / "config.json").write_text(json.dumps(config))
    assert not is_classifier(ModelSettings(name=str(tmp_path)), "model")
