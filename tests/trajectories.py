"""A clean trajectory table, and its sessions as the `stored` fixture gives them."""

CLEAN = (
    "session,stage,context,draft,final,outcome\n"
    '007,1,Café,NA,"Rest,\nthen walk.",\n007,2,,=Swim.,,1\n8,1,,Read.,,0\n9,1,,Cook.,,\n'
)
STORED = [
    ("007", 1, [("Café", "NA", "Rest,\nthen walk."), ("", "=Swim.", "=Swim.")]),
    ("8", 0, [("", "Read.", "Read.")]),
    ("9", None, [("", "Cook.", "Cook.")]),
]
