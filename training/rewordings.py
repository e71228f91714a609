"""Phrases put together from interchangeable parts: too many to memorise, so the reader must use meanings."""

from itertools import product


def _all(*slots: str) -> tuple[str, ...]:
    """Every way to take one of each slot's choices, which | separates."""
    return tuple(" ".join(" ".join(parts).split()) for parts in product(*(slot.split("|") for slot in slots)))


_GO = "{walk}|{walk}|continue|keep going|carry on|press on|push on|work your way|find your way|set off"
_WAIT = "{stop}|{stop}|come to rest|take up position|pull up|hold position|settle|end your walk|wind up"
_NEAR = "by|at|beside|near|close by|just short of|right before|alongside|within reach of|a step from|before"
_DOOR = "through|out through|in through|on through|via|by way of|under|across|out of|out by|straight through"

# fmt: off
SYNONYMS = {
    "hallway": ("main hall", "walkway", "aisle", "lobby", "vestibule", "passage way", "long hall", "gallery"),
    "kitchen": ("cookhouse", "scullery", "cooking room", "cooking space", "food prep area", "pantry"),
    "living room": ("family room", "drawing room", "parlour", "common room", "sitting area", "lounge area"),
    "bedroom": ("bedchamber", "sleeping area", "spare room", "sleeping quarters", "dormitory", "boudoir"),
    "bathroom": ("wash room", "toilet room", "ensuite", "en suite", "water closet", "cloakroom", "wet room"),
    "office": ("work area", "library", "studio", "study area", "work space", "writing room", "bureau room"),
    "dining room": ("breakfast room", "eating room", "dining space", "supper room", "mess room", "diner"),
    "door": ("portal", "threshold", "way through", "entranceway", "arch", "way out", "door opening", "gate"),
    "nearest": ("very first", "immediate", "near", "closest available", "most immediate"),
    "second": ("second nearest", "second closest", "number two"),
    "farthest": ("remotest", "farther", "very last", "distant", "furthermost", "outermost"),
    "next to": _all("standing|sitting|just|directly|", "beside|near|against|close by|adjoining|neighbouring"),
    "left of": _all("standing|sitting|directly|off|", "to the left of|on the left side of|leftward of"),
    "right of": _all("standing|sitting|directly|off|", "to the right of|on the right side of|rightward of"),
    "between": ("flanked by", "midway between", "standing between", "in the gap between", "amid"),
    "walk": (
        "march", "amble", "venture", "progress", "stride", "journey", "trek", "cruise", "steer", "saunter",
        "proceed", "move along", "head on", "set out", "pace", "scoot", "make for", "slip", "cut", "pop",
    ),
    "stop": ("halt", "hold", "linger", "stand still", "settle", "cease", "stop walking", "hang around"),
}
TURN = {
    side: (
        *_all(
            "turn|swivel|wheel|steer|angle|twist|swerve|bank|orient yourself|point yourself|peel off|branch",
            f"{side}|to the {side}|to your {side}|{side}ward|{side}wards|toward your {side}",
        ),
        *_all("take|make|do|execute|hook|perform", f"a {side}|a {side} turn|a {side}-hand turn"),
    )
    for side in ("left", "right")
} | {
    "ahead": (
        *_all(_GO, "straight|onwards|dead ahead|in a straight line|the way you are facing|without turning"),
        *_all("hold|keep|maintain|stay on", "your course|your heading|this direction"),
    ),
    "behind": (
        *_all("turn|swing|wheel|swivel|pivot|whirl", "around|round|right around|half a circle|to the rear"),
        *_all("face|look|head|point", "backward|the opposite way|the way you came|to the rear|behind you"),
        "double back", "reverse course", "do an about-turn", "reverse your heading",
    ),
}
WHERE = {
    side: _all(
        "|lying|located|that lies|you'll find|over|somewhere|just",
        f"on your {side}|to your {side}|on the {side}-hand side|toward your {side}|at the {side}|{side}ward",
    )
    for side in ("left", "right")
} | {
    "ahead": _all(
        "|lying|located|that lies|you'll find|just",
        "ahead|dead ahead|straight on|to your front|in your path|in front of you|further on|opposite",
    ),
    "behind": _all(
        "|lying|located|that lies|you'll find|just",
        "behind you|at your rear|to the rear|over your shoulder|back the other way|you have your back to",
    ),
    "end": _all(
        "|right|down|all the way|that lies",
        "at the end|at its end|at the bottom|at the far side|where it ends|closing it off|that ends it",
    ),
}
ALONG = (
    *_all(_GO, "down|along|up|the length of|all along", "the {here}"),
    *_all("traverse|take|stick to|trace|use|travel|keep following|stay along", "the {here}"),
)
PAST = (
    *_all(_GO, "past|by|beyond|alongside|clear of", "{it}"),
    *_all("bypass|skirt|overtake|get past|brush past|going by|with a glance at|move on from", "{it}"),
    *_all("leave|keep|put", "{it}", "behind|to one side|behind you"),
)
THROUGH = (
    *_all(_GO + "|pass|leave|exit|duck", _DOOR, "{it}"),
    *_all("pick|opt for|traverse|select|aim for|make use of|try|clear", "{it}"),
    *_all("quit|depart|cross|get out of|vacate", "the {here}", "by|via|using|through", "{it}"),
)
THROUGH_INTO = (
    *_all("{walk} through|pass|use|follow|take|cross|slip through", "{it}",
          "to reach|leading to|to enter|and into|that opens into|and you are in|toward", "the {room}"),
    *_all("enter|reach|get into|access|make for|{walk} into", "the {room}",
          "via|by way of|using|by|through", "{it}"),
)
LEAVE = (
    *_all("quit|vacate|depart from|abandon|get clear of|step out of|come out of|move out of|walk away from",
          "the {here}|this {here}|the room|this room"),
    *_all(_GO, "out|outside|out of the {here}|out from the {here}"),
    *_all("leave|put", "the {here} behind|this room behind you"),
)
ENTER = (
    *_all(_GO + "|pass|come|duck|emerge", "into|inside|on into|through into|over into|across to", "{it}"),
    *_all("access|reach|make for|get yourself into|let yourself into|set foot in|arrive in", "{it}"),
)
ARRIVE = (
    *_all(_WAIT, _NEAR, "{it}"),
    *_all(_GO, "to|as far as|up to|over to|until you are at|all the way to", "{it}", "|and {stop}"),
    *_all("{it}", "is the goal|is where you stop|marks the end|is where you finish|is your target"),
    *_all("draw near to|close in on|arrive at|make for|aim for|come up to|get close to", "{it}"),
)
FIND = (
    *_all("track down|seek|spot|discover|hunt for|scout for|make for|reach|pinpoint|look around for", "{it}"),
    *_all("walk|escort|steer|direct|point|get", "me|us", "to|over to", "{it}"),
    *_all("your job is to|you need to|the task is to|see if you can", "find|reach|get to|locate", "{it}"),
)
PERSON = _all(
    "the person|somebody|the figure|whoever is|a resident|the fellow|anybody|the individual|the one",
    "in {color}|wearing {color}|with the {color} top|clad in {color}|in a {color} shirt",
)
ACTIVITY = {
    "walking": ("on the move", "strolling about", "as they pass", "wandering around", "who is pacing"),
    "standing": ("who is not moving", "stood there", "loitering", "waiting around", "who stays put"),
    "talking": ("deep in conversation", "who is chatting", "speaking", "having a word with someone"),
}
AVOID = (
    *_all("steer clear of|beware of|keep away from|sidestep|yield to|take care around|watch for", "{it}"),
    *_all("don't|do not|try not to|be sure not to", "touch|run into|collide with|disturb|knock", "{it}"),
    *_all("give|leave", "{it}", "room|some space|a wide berth"),
)
WITHIN_LEG = (", and ", " before you ", " and next ", " - ", " so you can ", ", after which ", ", and then ")
BETWEEN_LEGS = tuple(
    f"{stop} {link} "
    for stop in ".,;"
    for link in (
        "afterwards", "following that,", "subsequently", "after this,", "once through,", "having done that,",
        "and next", "lastly", "at that point,", "from here,", "once inside,", "later", "when that is done,",
        "after which", "and now", "thereafter", "to finish,", "second,", "and lastly",
    )
)
ADVERBS = (
    "carefully", "slowly", "just", "simply", "now", "directly", "immediately", "gently", "briskly", "kindly",
    "promptly", "quietly", "also", "really", "steadily", "please", "like", "basically", "somehow", "calmly",
)
# fmt: on
