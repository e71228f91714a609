"""A second phrase book, kept out of training, for scoring wording that the agent never saw.

It has the tables of `phrases`, with the same meanings, and shares none of its sentence forms or synonyms.
"""

SYNONYMS = {
    "sofa": ("settee",), "tv": ("telly",), "bookshelf": ("book rack",), "stove": ("range",),
    "counter": ("worktop",), "trash can": ("wastebasket",), "nightstand": ("night table",),
    "wardrobe": ("armoire",), "toilet": ("commode",), "hallway": ("passageway",),
    "living room": ("family room",), "walk": ("proceed",), "stop": ("halt",),
}  # fmt: skip

TURN = {
    "left": ("hang a left", "swing to the left", "rotate to your left", "veer off to the left"),
    "right": ("hang a right", "swing to the right", "rotate to your right", "veer off to the right"),
    "ahead": ("carry straight on", "{walk} directly onward", "stay on your current course", "press on ahead"),
    "behind": ("do a U-turn", "spin yourself round", "reverse your direction", "swivel to face backwards"),
}
WHERE = {
    "left": ("on your left-hand side", "off to the left", "over on the left side"),
    "right": ("on your right-hand side", "off to the right", "over on the right side"),
    "ahead": ("directly before you", "up front", "dead ahead"),
    "behind": ("to your rear", "in back of you", "back behind where you stand"),
    "end": ("at the very end", "all the way down", "where the hall ends"),
}
ALONG = ("travel the length of the {here}", "carry on up the {here}", "make your way along the {here}")
PAST = ("{walk} on beyond {it}", "carry on by {it}", "make your way past {it}")
THROUGH = ("use {it}", "slip through {it}", "{walk} out via {it}", "get out of the {here} by way of {it}")
THROUGH_INTO = (
    "use {it} to reach the {room}", "{walk} to the {room} via {it}", "cross into the {room} by way of {it}",
    "slip through {it} so that you are in the {room}",
)  # fmt: skip
LEAVE = (
    "find your way out of the {here}", "depart from the {here}", "get yourself out of this room",
    "step outside the {here}",
)  # fmt: skip
ENTER = ("make your way into {it}", "{walk} on inside {it}", "cross over into {it}", "pop into {it}")
ARRIVE = (
    "come to rest beside {it}", "finish up at {it}", "approach {it} and {stop} once you are close",
    "end your walk alongside {it}",
)  # fmt: skip
FIND = ("track down {it}", "make your way over to {it}", "seek out {it} and {stop} there", "guide me to {it}")
PERSON = ("the individual dressed in {color}", "whoever has the {color} shirt on", "somebody clad in {color}")
ACTIVITY = {
    "walking": ("who is on the move", "strolling about", "passing through"),
    "standing": ("who is not moving", "waiting on the spot", "staying put"),
    "talking": ("who is in conversation", "speaking with someone", "busy chatting"),
}
AVOID = ("steer around {it}", "take care not to bump into {it}", "give some space to {it}", "dodge {it}")
WITHIN_LEG = (", ", ", and next ", " and after this ", "; ")
BETWEEN_LEGS = (". ", ". ", ". From there, ", ". Once that is done, ", ". Following that, ", "; afterwards ")
