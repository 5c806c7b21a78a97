"""Drawn projects live through drawn mishaps, and a judge checks what mbplan says of them.

models      the models: their SQL, and the same in Python
gates       their conditions and audits, and the same in Python
world       the clock, the sources and the tables
mishaps     what goes wrong with them
builds      the judge's own record of what each batch read and wrote
judge       what counts as a failure, and what is excused
gatekeeper  the same for what waits or fails an audit
failures    the kinds of failure
user        who runs mbplan, and does only what it proposes
play        one world from start to end
"""
