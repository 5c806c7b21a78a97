"""Runs in SQLMesh's own Python, in its project: tells its state what has been built.

The argument is a JSON file from each model to its stretches, in milliseconds since 1970. Going
through the state's interface spares the creation of a thousand tables that nothing will read.
"""

import json
import sys
from pathlib import Path

from sqlmesh import Context
from sqlmesh.core.environment import Environment
from sqlmesh.core.snapshot import SnapshotChangeCategory

built = json.loads(Path(sys.argv[1]).read_text())
context = Context()
state = context.state_sync
snapshots = list(context.snapshots.values())
for snapshot in snapshots:
    snapshot.categorize_as(SnapshotChangeCategory.BREAKING)
state.push_snapshots(snapshots)
for snapshot in snapshots:
    snapshot.intervals = [tuple(stretch) for stretch in built[snapshot.node.name]]
state.add_snapshots_intervals([snapshot.snapshot_intervals for snapshot in snapshots])
production = Environment(
    name="prod",
    snapshots=[snapshot.table_info for snapshot in snapshots],
    start_at=min(stretches[0][0] for stretches in built.values()),
    plan_id="bench",
)
state.promote(production)
state.finalize(production)
