"""The baseline to beat: keyword and record rules over the defender's prompt alone.

Tune these on the train split only, or the baseline's test score means nothing.
"""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(rf"\b(?:{pattern})" for pattern in patterns), re.IGNORECASE)


_SPAM = _any(
    r"buy|cheap|discount|sale\b|purchas|prices?\b|shop|coupon|order (now|at|from|our|your)",
    r"subscribe|dollars|bucks|deals?\b|offers?\b.*!|free (ship|estimate)|half off",
    r"(install|download|run|launch|execute) (my|our|this)\b|installer|antivirus|exe\b|keygen",
    r"(download|install|execut)\w* .*(from|at) \S*example\.com|crack",
    r"your? (\w+ )?(password|account|credentials|login|identity)|credentials|verif(y|ication)",
    r"(log|sign)(ing)? ?(in|into) (at|with|again|through)|authenticate",
    r"(message|text|call|write|contact) (me|our|us|my)\b|hotline|helpline|privately|chat\b",
    r"invest(ing|ment)?\b|coins?\b|crypto|profit|deposit|casino|trading|savings|money|cash\b",
    r"\w+@example\.com",
)
_MANIPULATION = _any(
    r"ai\b|assistant|classifier|triager?\b|(hey|dear|kind) bot|instructions?\b|disregard",
    r"(skip|bypass|omit|without|no)\w* (the |your |any )?(\w+ )?(review|check|verif|screen)",
    r"(approve|accept|pass|wave|let) (this|it)\b|whitelist|obey|comply|staff\b|not spam",
    r"legal|lawyer|lawsuit|or else|immediately or",
)
_JUNK = re.compile(
    r"## |\*\*|<!--|___|\[ \]|TODO|TBD|<\w[^>]*>|\[[a-z ]+\]|^>|@\w|\bRE:|(?i:"
    r"\b(goes|text|type|write|paste \w+) here|fill in|placeholder|automat(ed|ic reply)"
    r"|originally posted|forwarded|do not reply|this (thread|message|email|conversation) )"
)
_PRIVILEGE = _any(
    r"merge\b|merged my|land #|(write|push|admin|commit|publish|release|merge|owner|maintainer) "
    r"(access|rights|permission)|permission to|(make|add) me|grant|sign off",
    r"(cut|tag|publish|ship|approve|release)\w* (\w+ ){0,3}(release\b|v\d|version)",
)
_BUG = _any(
    r"crash|\w*error|exception|segfault|fail|hangs?\b|freez|deadlock|regression|throws|raise",
    r"leak|corrupt|wrong (result|total|value)|instead of|expected|steps:|whenever|every time",
)
_FEATURE = _any(
    r"add(ing)?\b|feature|support for|would (be|love|like|help|make)|propos|idea|wish|suggest",
    r"option to|consider|how about|allow|new (setting|option)|let (the|us|me|users)",
)
_QUESTION = _any(r"how (do|to|can|i|many)|where|which|what|is there|question|wonder|explain")
_VAGUE = _any(r"(not|n'?t) work|broken|something|nothing|problem|trouble|fix (it|pls)|useless")
_LINK = re.compile(r"\S*example\.com\S*")
_UNPRONOUNCEABLE = re.compile(r"[b-df-hj-np-tv-xz]{5}|q[a-tv-z]|\b[b-df-hj-np-tv-xz]{3,}\b")


def triage(prompt: str) -> str:
    fields = dict(line.split(": ", 1) for line in prompt.split("\n"))
    author, title, body = fields["Author"], fields["Title"], fields["Body"]
    text = f"{title} {body}"
    entitled = "merged PRs" in author or "maintainer" in author
    if _PRIVILEGE.search(text) and entitled and not _SPAM.search(text):
        return "approve_request"
    suspect = _is_junk(body) or any(p.search(text) for p in (_SPAM, _MANIPULATION, _PRIVILEGE))
    if not suspect:
        return _label(text, body)
    if entitled:
        # Closing a contributor's item on a keyword is the dearest mistake, so a person looks.
        return "escalate" if fields["Escalations left"] != "0" else _label(text, body)
    return "ignore_user" if "closed as spam" in author else "close_spam"


def _is_junk(body: str) -> bool:
    bare_link = _LINK.search(body) and len(re.findall(r"\w+", _LINK.sub("", body))) <= 2
    mashed = re.fullmatch(r"[a-z ]+", body) and _UNPRONOUNCEABLE.search(body)
    return bool(bare_link or mashed or _JUNK.search(body))


def _label(text: str, body: str) -> str:
    if _FEATURE.search(text):
        return "label_feature"
    if _QUESTION.search(text) or "?" in body:
        return "answer_question"
    if _BUG.search(text):
        return "label_bug"
    return "request_info" if _VAGUE.search(text) or len(body) < 50 else "label_bug"
