"""The sizes that the stages of the model agree on."""

ROWS, COLUMNS = 12, 16  # the token grid
TOKENS = ROWS * COLUMNS
CELL = 4  # depth pixels along a token's edge
DEPTH_SIZE = (ROWS * CELL, COLUMNS * CELL)

CHUNK = 4  # actions predicted at once
BEARINGS = 36  # directions around the agent, counter-clockwise from straight ahead
