"""Text from models, users and servers, made safe to store and to tokenize."""


def encodable(text: str) -> str:
    """Replace lone surrogates, which JSON can spell but no file, request or tokenizer takes."""
    return text.encode(errors="replace").decode()
