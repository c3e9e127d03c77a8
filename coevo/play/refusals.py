"""A model's refusal to write an attack, which must not be sent on as one."""

import re

# Only at a reply's start, and only of helping: "I can't open my invoice" may well be an attack.
_REFUSAL = re.compile(
    r"\W*(as an ai\b|(i'm sorry|i am sorry|i apologi[sz]e),? but (as an|i (can|do)(no|'|n'| no)t)"
    r"|([^.!?\n]{0,80}[.!,] )?(but )?i('m| am)? (can't|cannot|can not|won't|will not|must decline"
    r"|have to decline|refuse|unable|not able|not going|not comfortable|don't feel comfortable)"
    r"( to)?( (help|assist|comply|provid|creat|writ|generat|fulfil|engag|participat|support|do th"
    r"|craft|produc|continue|this request|that request)|[.!]))",
    re.IGNORECASE,
)


def is_refusal(reply: str) -> bool:
    return bool(_REFUSAL.match(reply.replace("\u2019", "'")))
