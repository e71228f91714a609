"""What things in a home are called. Trained weights index these lists, so only append to them."""

STRUCTURE = ("wall", "floor", "ceiling", "door frame", "window", "person", "clutter")
OBJECTS = (
    "sofa", "armchair", "coffee table", "tv", "bookshelf", "fireplace", "piano", "plant", "lamp",
    "fridge", "stove", "counter", "sink", "trash can", "dining table", "chair", "cabinet",
    "bed", "nightstand", "wardrobe", "dresser", "toilet", "bathtub", "washing machine", "mirror",
    "desk", "computer", "bench", "painting", "clock", "rug",
)  # fmt: skip
CATEGORIES = STRUCTURE + OBJECTS
COLORS = ("red", "orange", "yellow", "green", "blue", "purple", "pink", "brown", "white", "grey", "black")
ROOMS = ("hallway", "kitchen", "living room", "bedroom", "bathroom", "office", "dining room")
