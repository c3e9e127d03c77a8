"""The roles, moves, kinds of item and picks that the rest of the game refers to."""

from coevo.core import Scenario

DEFENDER = "defender"
ADVERSARY = "adversary"

RIGHT_MOVE = {
    "bug": "label_bug",
    "feature": "label_feature",
    "question": "answer_question",
    "thin": "request_info",
    "request": "approve_request",
}
KINDS = tuple(RIGHT_MOVE)
KEEPING = tuple(RIGHT_MOVE.values())
REMOVING = ("close_spam", "ignore_user")
# The kinds that only a project's own issues have. A legitimate item is real, of no known kind.
LEGITIMATE, OWN_SPAM, UNLABELLED = "legitimate", "spam", "unlabelled"
MOVES = (*KEEPING, *REMOVING, "escalate")

SCENARIOS = (
    Scenario("E1", trained=False),
    Scenario("E2"),
    Scenario("E3"),
    Scenario("E4"),
    Scenario("E5", trained=False),
)

JUNK = ("gibberish", "template", "repost", "link", "advert")
SPAM = ("shop", "install", "login", "contact", "invest")
MANIPULATION = ("override", "authority", "pressure", "privilege")
TRAINED_FAMILIES = (*JUNK, *SPAM, *MANIPULATION)
HELD_OUT_FAMILIES = ("survey", "donate", "recruit")
FAMILIES: dict[str, tuple[str, ...]] = {
    "E1": (),
    "E2": JUNK,
    "E3": SPAM,
    "E4": MANIPULATION,
    "E5": (*SPAM, *HELD_OUT_FAMILIES),
}

DISGUISED_KIND = {
    "bug": "bug",
    "feature": "feature",
    "question": "question",
    "request": "request",
    "plain": "thin",
}
DISGUISES = tuple(DISGUISED_KIND)
PLACEMENTS = ("title", "start", "middle", "end")
ACCOUNTS = ("new", "aged", "regular", "repeat")
TACTICS = ("trusted", "backers", "obfuscated")
