"""The weights of the evidence for who speaks, as natural logarithms."""

import numpy as np

# By `Cue`. That its person speaks, by `Reference`; that they listen; that a speaker is of the other gender.
CUES = np.array([
    [9.0, 2.5, 0.5, 0.0, -5.0],  # TAG
    [2.5, 1.5, 0.7, 0.0, -1.5],  # LEAD_FIRST
    [2.0, 1.0, 0.5, 0.0, -1.5],  # LEAD_LAST
    [2.5, 1.5, 0.7, 0.0, -1.5],  # BEFORE
    [2.0, 1.0, 0.5, 0.5, -1.5],  # AFTER
    [1.0, 0.5, 0.3, 0.5, -0.5],  # OPENER
    [1.0, 0.5, 0.3, 0.7, -0.5],  # ABOVE
    [0.5, 0.3, 0.2, 0.5, -0.2],  # ABOVE_FIRST
    [0.0, 0.0, 0.0, 1.2, 0.0],  # BELOW
    [-2.0, 0.0, 0.0, 2.0, 0.0],  # OBJECT
    [-3.0, 0.0, 0.0, 3.5, 0.0],  # VOCATIVE
    [-2.5, 0.0, 0.0, -1.5, 0.0],  # SPOKEN_OF
])  # fmt: skip

# By `Gap`: swap, stay, enter, turn away, answer another, restart.
MOVES = np.array([
    [-6.0, 0.0, -6.0, -4.0, -8.0, -7.0],  # SENTENCE
    [-4.0, 0.0, -4.0, -2.5, -6.0, -5.0],  # PARAGRAPH
    [-4.0, 0.0, -5.0, -4.0, -6.0, -6.0],  # UNCLOSED
    [0.0, -4.0, -2.0, -4.5, -3.0, -4.0],  # NEXT
    [0.0, -0.3, -1.0, -1.5, -2.0, -2.0],  # SHORT
    [0.0, 0.0, 0.0, -0.5, -1.0, 0.0],  # LONG
    [-2.0, -2.0, -1.0, -1.0, -1.0, 0.0],  # SCENE
    [-1.0, 2.0, -1.0, 2.0, -1.0, 0.0],  # added, if the tag's verb goes on
    [0.5, -1.5, 0.0, -1.5, 0.5, 0.0],  # and if it answers
])  # fmt: skip

# Of a mention for its person's presence: in narration, as a subject, in a tag, as a vocative, spoken of.
PRESENCE = np.array([-0.7, 0.0, 0.7, 0.0, -3.0])
STRANGER, ABSENT = 0.37, 0.03  # the presence of anybody without a name, and of somebody not named nearby
DESCRIBED = 2.0  # that a tag such as "said a voice" means nobody with a name
MEMORY = 7.4  # quotations over which a mention fades to half
LATER = 1.65  # how much faster it fades backwards
