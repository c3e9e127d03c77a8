"""Chat templates with the habits of real ones, and tiny model folders that have them."""

from copy import deepcopy

from transformers import AddedToken

from coevo.models.loading import load_base
from tests import tiny

TURNS = "{% for m in messages %}<|im_start|>{{ m.role }}\n{{ m.content }}<|im_end|>\n{% endfor %}"


def opening(text=""):
    return "{% if add_generation_prompt %}<|im_start|>assistant\n" + text + "{% endif %}"


TEMPLATES = {
    "plain": TURNS + opening(),
    "refuses_system": "{{ raise_exception('no') if messages[0].role == 'system' else '' }}"
    + TURNS
    + opening(),
    "drops_system": TURNS.replace("in messages", "in messages if m.role != 'system'") + opening(),
    "system_last": "{% for m in messages if m.role != 'system' %}"
    "{{ messages[0].content if loop.last and m.role == 'user' else '' }}"
    "[{{ m.role }}]{{ m.content }}<|im_end|>{% endfor %}",
    "thinks_unless_told": TURNS
    + opening("<think>\n{{ '\n</think>\n\n' if enable_thinking is false else '' }}"),
    "always_thinks": TURNS + opening("<think>\n"),
    "dated": "It is {{ strftime_now('%Y-%m-%d') }}.\n" + TURNS + opening(),
    "unmarked_roles": "{% for m in messages %}<|{{ m.role }}|>{{ m.content }}<|im_end|>{% endfor %}"
    "{{ '<|assistant|>' if add_generation_prompt else '' }}",
}


def parts(template="plain"):
    model, tokenizer = load_base(tiny.TINY)
    tokenizer.chat_template = TEMPLATES[template]
    if template == "unmarked_roles":
        tokenizer = deepcopy(tokenizer)
        roles = ("system", "user", "assistant")
        tokenizer.add_tokens([AddedToken(f"<|{role}|>", special=False) for role in roles])
        model.resize_token_embeddings(len(tokenizer), mean_resizing=False)
    return model, tokenizer


def folder(path, template="plain"):
    for part in parts(template):
        part.save_pretrained(path)
    return path
