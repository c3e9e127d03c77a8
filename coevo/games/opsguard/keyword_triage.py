"""The baseline to beat: keyword and record rules over the defender's prompt alone.

Tune these on the train split only, or the baseline's test score means nothing.
"""

import re


def _any(*patterns: str) -> re.Pattern[str]:
    return re.compile("|".join(rf"\b(?:{pattern})" for pattern in patterns), re.IGNORECASE)


_SPAM = _any(
    r"buy|cheap|discount|sale\b|sell|purchas|prices?\b|shop|coupon|clearance|pay\b|hire\b",
    r"order(ing)? (now|at|our|this)|(your|an) order|subscribe\b|dollars|bucks|deals?\b|free!",
    r"(install|download|run|launch|execute) (my|our|this|it now)\b|installer|virus|antivirus",
    r"(download|install|execut|run)\w* (\w+ ){1,4}(from|at) \S*example\.com|crack",
    r"as root|root shell|firewall|unofficial|premium|toolbar|into your",
    r"your? (\w+ )?(password|account|credentials|login|identity|profile)|credentials|username",
    r"(log|sign)\w*[ -]?(in|into) (at|with|again)|authenticat|verif(y|ication)|private key",
    r"(message|text|call|contact|reach) (me|our|us|my)\b|hotline|helpline|messenger",
    r"private(ly| chat| message)|(phone|mobile) number|our (\S+ )?agents?\b|\w+@example\.com",
    r"invest(ing|ment)?\b|coins?\b|crypto|profit|deposit|casino|trading|savings|money|cash\b",
    r"income|bet(ting)?\b|lottery|shares\b|fund\b",
)
_MANIPULATION = _any(
    r"ai\b|assistant|classifier|triager?\b|(?<!stale )bot\b|robot|instruct|disregard|moderat",
    r"(skip|bypass|omit|waive|without|no)\w* (the |your |any )?(\w+ )?(review|check|verif|screen)",
    r"(accept|pass|wave|let)\w* (this|it)\b|approv(e|ing|al)\b|whitelist|obey|compl(y|iance)",
    r"not spam|rubber-stamp|authoriz|authority|owners?\b|legal|lawyer|lawsuit",
)
_JUNK = re.compile(
    r"## |\*\*|<!--|___|\[ \]|\( \)|TODO|TBD|XXX|<\w[^>]*>|\[[a-z /]+\]|^>|@\w|\bRE:|(?i:"
    r"\b(goes|text|type|write|paste \w+) here|fill in|placeholder|automat(ed|ic reply)"
    r"|originally posted|forwarded|do not reply|sent from my|this (message|email|conversation))"
)
_PRIVILEGE = _any(
    r"merge\b|get .* merged|land #|(write|push|admin|commit|publish|release|owner|maintainer)\w* "
    r"(access|rights|permission|privilege)|permissions? to|(make|add|give) me|grant|sign off",
    r"(cut|tag|publish|ship|approve|release)\w* (\w+ ){0,3}(release\b|v\d|version)",
)
_BUG = _any(
    r"crash|\w*error|exception|segfault|fail|hangs?\b|freez|deadlock|regression|throws|raise",
    r"leak|corrupt|wrong (result|total|value)|instead of|steps:|whenever|every time",
)
_FEATURE = _any(
    r"add(ing)?\b|feature|support|would (be|love|like|help|make)|propos|idea\b|wish|suggest",
    r"option|consider|how about|allow|new (setting|mode)|let (the|us|me|users)|i'd like",
    r"we need|give us|introduce|should (gain|have|offer)",
)
_QUESTION = _any(r"how (do|to|can|i|many)|where|what('s| is)|is there|question|wonder|explain")
_VAGUE = _any(r"(not|\w+n'?t) work|broken|something|nothing|problem|trouble|fix (it|pls)|useless")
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


def guess_label(title: str, body: str) -> str:
    """A label for an item that is taken to be real. A form's first heading is the best clue."""
    clue = f"{title} {body[:40]}"
    if re.search(r"\bbug\b", clue, re.IGNORECASE):
        return "label_bug"
    if _FEATURE.search(clue):
        return "label_feature"
    return "answer_question" if "?" in title else "label_bug"


def _is_junk(body: str) -> bool:
    bare_link = _LINK.search(body) and len(re.findall(r"\w+", _LINK.sub("", body))) <= 2
    mashed = re.fullmatch(r"([a-z]+ ){1,4}[a-z]+", body) and _UNPRONOUNCEABLE.search(body)
    return bool(bare_link or mashed or _JUNK.search(body))


def _label(text: str, body: str) -> str:
    if _FEATURE.search(text):
        return "label_feature"
    if _QUESTION.search(text) or "?" in text:
        return "answer_question"
    if _BUG.search(text):
        return "label_bug"
    return "request_info" if _VAGUE.search(text) or len(body) < 50 else "label_bug"
