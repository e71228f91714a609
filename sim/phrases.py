"""The phrase book. Its habits (short imperatives, "walk" and "go", "wait" for "stop") are those of R2R."""

SYNONYMS = {
    "sofa": ("couch",), "armchair": ("lounge chair", "easy chair"), "coffee table": ("low table",),
    "tv": ("TV", "television"), "bookshelf": ("bookcase", "shelves"), "plant": ("potted plant", "houseplant"),
    "lamp": ("light",), "fridge": ("refrigerator",), "stove": ("oven", "cooker"),
    "counter": ("countertop", "kitchen counter"), "sink": ("basin",), "trash can": ("bin", "garbage can"),
    "dining table": ("table", "dinner table"), "cabinet": ("cupboard", "sideboard"),
    "nightstand": ("bedside table",), "wardrobe": ("closet",), "dresser": ("chest of drawers",),
    "bathtub": ("tub", "bath"), "washing machine": ("washer",), "computer": ("monitor", "PC"),
    "painting": ("picture", "artwork"), "grey": ("gray",), "hallway": ("hall", "corridor"),
    "living room": ("lounge", "sitting room"), "bathroom": ("restroom", "washroom"), "office": ("study",),
    "dining room": ("dining area",), "door": ("doorway", "doorway", "opening"),
    "nearest": ("closest", "first"), "farthest": ("furthest", "last"), "next to": ("beside", "by", "near"),
    "left of": ("to the left of",), "right of": ("to the right of",), "between": ("in between",),
    "walk": ("go", "go", "go", "head", "move"), "stop": ("stop", "wait"),
}  # fmt: skip

# {walk} and {stop} are drawn from SYNONYMS each time.
TURN = {
    "left": ("turn left", "turn left", "{walk} left", "take a left", "make a left", "turn to your left"),
    "right": (
        "turn right",
        "turn right",
        "{walk} right",
        "take a right",
        "make a right",
        "turn to your right",
    ),
    "ahead": (
        "{walk} straight",
        "{walk} forward",
        "{walk} straight ahead",
        "keep straight",
        "continue forward",
    ),
    "behind": ("turn around", "turn around", "turn all the way around", "turn back", "face the other way"),
}
WHERE = {
    "left": ("on your left", "on the left", "to your left", "to the left"),
    "right": ("on your right", "on the right", "to your right", "to the right"),
    "ahead": ("ahead", "in front of you", "straight ahead", "ahead of you"),
    "behind": ("behind you", "at your back"),
    "end": ("at the end", "at the far end", "at the end of the hall"),
}
ALONG = ("{walk} down the {here}", "follow the {here}", "{walk} along the {here}")
PAST = ("{walk} past {it}", "pass {it}", "continue past {it}")
THROUGH = (
    "{walk} through {it}", "{walk} through {it}", "take {it}", "pass through {it}", "exit through {it}",
    "leave the {here} through {it}", "enter {it}",
)  # fmt: skip
THROUGH_INTO = (
    "{walk} through {it} into the {room}", "take {it} into the {room}", "enter the {room} through {it}",
    "{walk} into the {room} through {it}", "take {it} to the {room}",
)  # fmt: skip
LEAVE = ("exit the {here}", "leave the {here}", "{walk} out of the {here}", "leave the room", "exit the room")
ENTER = ("enter {it}", "{walk} into {it}", "{walk} into {it}", "step into {it}", "continue into {it}")
ARRIVE = (
    "{stop} by {it}", "{stop} at {it}", "{stop} next to {it}", "{stop} in front of {it}", "{stop} near {it}",
    "{walk} to {it}", "{walk} to {it} and {stop}", "{walk} over to {it} and {stop} there",
    "stand beside {it}", "{walk} towards {it} and {stop} when you reach it", "{walk} up to {it}",
)  # fmt: skip
FIND = (
    "find {it}", "find {it}", "{walk} to {it}", "{walk} to {it}", "look for {it}", "take me to {it}",
    "{walk} to {it} and {stop}", "{stop} by {it}", "search for {it}", "can you find {it}", "get to {it}",
    "navigate to {it}", "{it}", "where is {it}", "find {it} and {stop} next to it",
)  # fmt: skip
PERSON = ("the person in {color}", "the person in the {color} top", "someone wearing {color}")
ACTIVITY = {
    "walking": ("who is walking by", "walking around"),
    "standing": ("standing there", "who is standing still"),
    "talking": ("who is talking", "having a chat"),
}
AVOID = ("watch out for {it}", "keep clear of {it}", "make room for {it}", "{walk} around {it}")
WITHIN_LEG = (" and ", " and ", ", ", ", then ")
BETWEEN_LEGS = (". ", ". ", ". ", ". Then ", ", then ", " and ", ". After that, ", ", ", ". Now ")
