"""More ways to say things than the suites' phrase book has, for the reader to learn from."""

# fmt: off
SYNONYMS = {
    "sofa": ("couch", "settee", "loveseat", "sectional", "big couch", "davenport"),
    "armchair": ("arm chair", "recliner", "comfy chair", "reading chair", "soft chair", "club chair"),
    "coffee table": ("little table", "small table", "center table", "coffeetable", "sofa table"),
    "tv": ("telly", "tv set", "television set", "flat screen", "flatscreen", "big screen", "T.V."),
    "bookshelf": ("books", "book shelf", "shelf", "bookshelves", "book case", "shelving", "library shelf"),
    "fireplace": ("fire place", "fire", "hearth", "mantel", "mantelpiece", "chimney"),
    "piano": ("upright piano", "keyboard", "grand piano", "musical instrument"),
    "plant": (
        "pot plant", "house plant", "flowers", "flower pot", "fern", "ficus", "greenery", "tree", "plants",
    ),
    "lamp": ("floor lamp", "standing lamp", "reading lamp", "lampshade", "table lamp", "night light"),
    "fridge": ("freezer", "icebox", "fridge freezer", "frig", "cooler"),
    "stove": ("hob", "range", "cooktop", "stovetop", "stove top", "burners", "gas stove"),
    "counter": ("worktop", "counter top", "work surface", "kitchen island", "benchtop", "counters"),
    "sink": ("washbasin", "wash basin", "tap", "faucet", "hand basin", "vanity", "washstand"),
    "trash can": (
        "trash", "rubbish bin", "dustbin", "wastebasket", "waste bin", "garbage", "trashcan", "trash bin",
        "waste basket", "garbage bin", "rubbish",
    ),
    "dining table": ("big table", "eating table", "breakfast table", "supper table", "long table"),
    "chair": ("seat", "stool", "dining chair", "desk chair", "office chair", "chairs", "swivel chair"),
    "cabinet": ("cupboards", "cabinets", "credenza", "buffet", "console", "tv stand", "storage unit"),
    "bed": ("double bed", "mattress", "single bed", "bunk", "pillows", "queen bed", "cot"),
    "nightstand": ("night stand", "night table", "bedside cabinet", "side table", "bedside stand"),
    "wardrobe": ("armoire", "clothes closet", "clothes cupboard", "tall closet"),
    "dresser": ("drawers", "bureau", "chest", "commode", "set of drawers"),
    "toilet": ("loo", "WC", "toilet bowl", "john", "potty", "toilet seat"),
    "bathtub": ("bath tub", "shower", "soaking tub", "hot tub"),
    "washing machine": ("laundry machine", "laundry", "clothes washer", "dryer", "washer dryer"),
    "mirror": ("looking glass", "wall mirror", "big mirror"),
    "desk": ("writing desk", "work desk", "workstation", "work table", "writing table", "office desk"),
    "computer": ("laptop", "desktop", "computer screen", "pc", "computer monitor", "desktop computer"),
    "bench": ("ottoman", "long seat", "padded bench", "footstool", "pew"),
    "painting": (
        "art", "poster", "photo", "framed picture", "wall art", "portrait", "canvas", "print",
        "picture frame",
    ),
    "clock": ("wall clock", "timepiece", "round clock"),
    "rug": ("carpet", "mat", "area rug", "floor mat", "runner"),
    "red": ("crimson", "dark red", "scarlet", "maroon"),
    "orange": ("amber", "rust"),
    "yellow": ("mustard", "golden", "gold"),
    "green": ("olive", "dark green", "emerald", "lime"),
    "blue": ("navy", "light blue", "dark blue", "azure"),
    "purple": ("violet", "lilac", "lavender"),
    "pink": ("rose", "magenta"),
    "brown": ("wooden", "wood", "tan", "oak"),
    "white": ("cream", "ivory"),
    "grey": ("silver", "steel", "light grey"),
    "black": ("dark", "ebony"),
    "hallway": ("passage", "passageway", "entrance hall", "foyer", "landing", "entryway", "hall way"),
    "kitchen": ("kitchenette", "cooking area", "kitchen area", "galley"),
    "living room": (
        "livingroom", "front room", "den", "tv room", "living area", "lounge room", "parlor", "salon",
    ),
    "bedroom": ("bed room", "master bedroom", "guest room", "sleeping room", "guest bedroom"),
    "bathroom": ("bath room", "rest room", "lavatory", "powder room", "toilets", "shower room"),
    "office": ("home office", "study room", "workroom", "work room", "workspace", "computer room"),
    "dining room": ("diningroom", "dinner room", "eating area", "dinette", "dining hall"),
    "door": ("entrance", "open door", "archway", "exit", "entry", "gap", "door frame"),
    "nearest": ("nearer", "closer", "next", "1st", "nearby"),
    "second": ("2nd", "middle"),
    "farthest": ("far", "further", "most distant", "final"),
    "next to": ("close to", "alongside", "adjacent to", "right by", "right next to", "under", "above", "at"),
    "left of": ("on the left of", "just left of"),
    "right of": ("on the right of", "just right of"),
    "walk": (
        "travel", "run", "drive", "get", "come", "step", "make your way", "carry on", "stroll", "keep going",
        "roll", "wander", "hurry", "navigate", "advance",
    ),
    "stop": (
        "stand", "stay", "park", "finish", "pause", "end", "remain", "come to a stop", "stop there", "rest",
    ),
}
TURN = {
    side: (
        f"hang a {side}", f"turn to the {side}", f"rotate {side}", f"face {side}", f"look {side}",
        f"bear {side}", f"veer {side}", f"turn 90 degrees {side}", f"turn {side} 90 degrees", f"pivot {side}",
        f"swing {side}", f"do a {side} turn", f"make a {side} turn", f"{{walk}} to the {side}",
        f"{{walk}} to your {side}", side, f"look to your {side}", f"spin {side}",
        f"make a quarter turn to the {side}", f"turn {side} here", f"rotate ninety degrees to the {side}",
        f"face to your {side}", f"turn {clockwise}", f"take a sharp {side}",
    )
    for side, clockwise in (("left", "counterclockwise"), ("right", "clockwise"))
} | {
    "ahead": (
        "keep going straight", "{walk} ahead", "{walk} straight on", "continue straight", "straight ahead",
        "{walk} forwards", "forward", "{walk} onward", "keep walking", "{walk} directly ahead",
    ),
    "behind": (
        "spin around", "turn round", "do a 180", "make a u-turn", "turn 180 degrees", "about face",
        "look behind you", "face backwards", "reverse direction", "rotate 180", "turn yourself around",
        "face the opposite direction", "do a u turn", "flip around", "make a half turn", "turn about",
    ),
}
WHERE = {
    side: (
        f"on the {side} side", f"on your {side} hand side", f"at your {side}", f"off to the {side}",
        f"over on the {side}", f"that is on the {side}", f"you see on your {side}", f"towards the {side}",
        f"on the {side}-hand wall",
    )
    for side in ("left", "right")
} | {
    "ahead": (
        "in front", "up ahead", "right in front of you", "facing you", "before you", "across the room",
        "opposite you", "you are facing", "directly ahead",
    ),
    "behind": ("behind", "to your rear", "in back of you", "right behind you", "that is behind you"),
    "end": (
        "at the very end", "down at the end", "at the end of it", "where the hall ends", "at the other end",
    ),
}
ALONG = (
    "{walk} through the {here}", "{walk} up the {here}", "continue down the {here}", "stay in the {here}",
    "{walk} all the way down the {here}", "keep to the {here}",
)
PAST = (
    "{walk} by {it}", "passing {it}", "past {it}", "{walk} around {it}", "ignore {it}", "{walk} beyond {it}",
    "pass by {it}", "skip {it}", "you will pass {it}",
)
THROUGH = (
    "use {it}", "{walk} out {it}", "{walk} out through {it}", "{walk} in {it}", "through {it}",
    "exit via {it}", "cross {it}", "{walk} thru {it}", "leave by {it}", "exit {it}", "{walk} to {it}",
    "choose {it}", "cross the {here} and take {it}", "find {it} and {walk} through it",
    "{walk} to {it} and {walk} through",
)
THROUGH_INTO = (
    "use {it} to get to the {room}", "{walk} through {it} to the {room}",
    "take {it} that leads to the {room}", "{walk} out {it} into the {room}", "through {it} into the {room}",
    "get to the {room} via {it}", "reach the {room} by {it}",
    "{walk} through {it}, which opens onto the {room}",
)
LEAVE = (
    "get out of the {here}", "{walk} out", "{walk} out of this room", "leave this room", "exit",
    "get out of here", "{walk} out the door", "step outside the {here}", "{walk} into the next room",
    "depart the {here}",
)
ENTER = (
    "{walk} to {it}", "{walk} in {it}", "{walk} inside {it}", "{walk} through to {it}", "turn into {it}",
    "{walk} out into {it}", "into {it}", "{walk} out to {it}", "find {it}", "cross into {it}",
    "{walk} on to {it}",
)
ARRIVE = (
    "approach {it}", "find {it}", "{walk} toward {it}", "{stop} close to {it}", "{stop} when you get to {it}",
    "{walk} until you reach {it}", "end up at {it}", "you will see {it}, {stop} there", "reach {it}",
    "{stop} once you are at {it}", "{walk} right up to {it}", "{stop} facing {it}", "your goal is {it}",
    "{walk} stand by {it}", "look for {it}", "{walk} across the room to {it}", "{stop} right by {it}",
    "sit on {it}", "{walk} to {it}, that's it", "{it} is your destination",
)
FIND = (
    "{it}", "{it}", "{it}", "locate {it}", "show me {it}", "bring me to {it}", "lead me to {it}",
    "where's {it}", "i need {it}", "i want {it}", "i'm looking for {it}", "{walk} find {it}",
    "{walk} and find {it}", "to {it}", "check {it}", "{walk} check on {it}", "have a look at {it}",
    "{walk} look at {it}", "i want to see {it}", "guide me to {it}", "approach {it}", "visit {it}",
    "{walk} over to {it}", "head for {it}", "seek out {it}", "meet me at {it}", "is there {it} here? find it",
    "{walk} stand next to {it}", "{it}, {walk} there", "let's go to {it}", "i'd like to get to {it}",
    "help me find {it}", "hunt down {it}", "goto {it}", "{walk} back to {it}", "return to {it}",
    "{walk} back to {it} you saw earlier", "find {it} again", "remember {it}? {walk} back there",
    "{walk} to {it} we passed", "back to {it}", "take me back to {it}", "{walk} to {it} from before",
    "{walk} back to {it} that you walked past", "{stop} in front of {it}",
    "you saw {it} before, {walk} there", "do you know where {it} is", "{walk} towards {it}",
    "i need to use {it}",
)
PERSON = (
    "the man in {color}", "the woman in the {color} shirt", "the guy in {color}", "the lady wearing {color}",
    "the people", "anyone", "the person", "the one dressed in {color}",
)
ACTIVITY = {
    "walking": ("coming towards you", "who is moving about", "passing through", "", "crossing the room"),
    "standing": ("who is waiting", "in the way", "", "who is just standing around"),
    "talking": ("chatting", "in conversation", "who is speaking with someone", ""),
}
AVOID = (
    "avoid {it}", "don't bump into {it}", "mind {it}", "be careful of {it}", "stay away from {it}",
    "dodge {it}", "give way to {it}", "do not hit {it}", "look out for {it}", "let {it} pass",
)
WITHIN_LEG = (" then ", " and then ", ". ", " ", "; ")
BETWEEN_LEGS = (
    " then ", " and then ", ". Next, ", "; ", ". From there, ", ". Finally, ", ", and after that ", " -> ",
    ". Once there, ", ", afterwards ", ". When you get there, ", ", next ", " and from there ", ". And ",
)

# The tables below have no counterpart in the suites.
FORWARD = (
    "take a few steps forward", "{walk} forward a bit", "{walk} forward a little", "step forward",
    "{walk} ahead a few steps", "{walk} forward one meter", "{walk} straight for a bit", "advance", "walk",
    "come closer", "{walk} a couple of steps", "take 5 steps", "{walk} forward 2 meters", "move up a little",
)
STAY = (
    "stop", "stay", "stay here", "wait", "don't move", "stay where you are", "do nothing", "stand still",
    "hold on", "stop right there", "freeze", "hello", "hi", "thanks", "good job", "that's enough",
    "wait here",
)
ORIGIN = (
    "{walk} back to where you started", "return to the start", "{walk} back to the start", "{walk} home",
    "{walk} back to the beginning", "return to your starting point", "back to where we began", "{walk} back",
    "{walk} back to your original position", "return to where you were at first", "retrace your steps",
    "come back", "{walk} back to where you came from", "return to base", "back to start", "return",
    "take me back to where we started", "{walk} to the starting position", "{walk} all the way back",
    "{walk} back to the spot you began at", "find your way back", "return to your initial location",
)
RETURN = (
    "come back", "come back here", "return here", "come back to me", "{walk} back", "return to this spot",
    "come right back", "return", "back again", "{walk} back to where you are now",
)
NEEDS = {
    "sofa": ("somewhere to sit", "a place to relax"),
    "bed": ("somewhere to sleep", "a place to lie down"),
    "fridge": ("something cold to drink", "where the milk is kept"),
    "stove": ("where i can cook", "a place to boil water"),
    "sink": ("somewhere to wash my hands", "where the dishes get washed"),
    "bookshelf": ("something to read",),
    "trash can": ("somewhere to throw this away",),
    "tv": ("something to watch",),
    "bathtub": ("a place to take a bath",),
    "clock": ("something that tells the time",),
    "washing machine": ("where i can wash my clothes",),
}
UNKNOWN = (
    "elephant", "car", "bicycle", "dog", "cat", "swimming pool", "garage", "garden", "stairs", "elevator",
    "balcony", "basement", "attic", "roof", "guitar", "drum kit", "treadmill", "pool table", "aquarium",
    "unicorn", "dragon", "spaceship", "banana", "pizza", "keys", "phone", "wallet", "umbrella", "backpack",
    "suitcase", "shoes", "ball", "teddy bear", "vacuum cleaner", "toaster", "microwave", "printer", "ladder",
    "statue", "motorcycle", "boat", "horse", "beach", "moon", "airport", "gym", "sauna", "fire extinguisher",
    "vending machine", "christmas tree", "skateboard", "trampoline", "hammock", "dinosaur", "robot", "tent",
    "fountain", "mailbox", "safe", "crib", "window", "barbecue", "tractor", "giraffe", "telescope",
    "wine cellar", "patio", "staircase", "ping pong table", "fish tank",
)
OPENERS = (
    "please", "please", "can you", "could you", "could you please", "would you kindly", "hey,", "hi!", "ok",
    "okay, now", "now", "first", "first,", "hey robot,", "i want you to", "i'd like you to", "alright,",
    "just", "go ahead and", "great, now", "thanks! now", "hello there, can you", "um,", "quickly", "try to",
    "you should", "pls", "next,", "if you don't mind,", "sorry to bother you, but", "good morning! please",
    "actually,", "be a dear and", "i have a job for you:", "it's been a long day, so", "would you be able to",
    "nice. now", "my friend is waiting, so",
)
CLOSERS = (
    "please", "please", "for me", "thanks", "thank you", "now", "and stop", "and wait there", "if you can",
    "ok?", "and stay there", "pls", "thx", "right now", "quickly", "when you get a chance", "that's all",
    "cheers", "i'm tired", "i left my phone there", "i'm in a hurry", "thanks a lot", "and you're done",
    "would you", "asap",
)
# fmt: on
