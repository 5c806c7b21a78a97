"""`gaps` in a large dbt project, the first time and again.

dbt parses a view, a microbatch model, their documentation and their tests. Copies of those nodes
then fill the manifest, so that it has the make-up of a real one.
"""

import json
import shutil

from measure import MBPLAN, Timing, call, compare, expect_equal, goal, peer, say, write

SIZE = 50 * 10**6
MARK = "xqxq"  # Stands for the copy's number.
COPIED = ["nodes", "sources", "parent_map", "child_map"]
COLUMNS = ["id", "created_at", *(f"measure_{number}" for number in range(18))]


def documented(name):
    columns = [
        {"name": column, "description": f"The {column} of the order, as the shop reported it."}
        for column in COLUMNS
    ]
    columns[0]["data_tests"] = ["unique", "not_null"]
    return {"name": name, "description": "One row for each order.", "columns": columns}


def parse_small_project(root, begin):
    target = {"type": "duckdb", "path": "shop.duckdb"}
    select = "select\n    " + ",\n    ".join(COLUMNS)
    properties = {
        "sources": [{"name": "raw", "tables": [{"name": f"orders_{MARK}"}]}],
        "models": [documented(f"stg_{MARK}"), documented(f"fact_{MARK}")],
    }
    write(root / "dbt_project.yml", "name: shop\nprofile: shop\n")
    write(root / "profiles.yml", json.dumps({"shop": {"target": "a", "outputs": {"a": target}}}))
    write(root / "models" / "schema.yml", json.dumps(properties))
    write(
        root / "models" / f"stg_{MARK}.sql",
        f"{{{{ config(event_time='created_at') }}}}\n"
        f"{select}\nfrom {{{{ source('raw', 'orders_{MARK}') }}}}",
    )
    write(
        root / "models" / f"fact_{MARK}.sql",
        "{{ config(materialized='incremental', incremental_strategy='microbatch',\n"
        f"    event_time='created_at', begin='{begin}', batch_size='day') }}}}\n"
        f"{select}\nfrom {{{{ ref('stg_{MARK}') }}}}",
    )
    call([peer("dbt", "dbt"), "parse"], root)


def copies_to_fill(path):
    manifest = json.loads(path.read_text())
    each = sum(len(json.dumps(manifest[part])) for part in COPIED)
    return (SIZE - path.stat().st_size) // each + 2


def multiply(path, copies):
    manifest = json.loads(path.read_text())
    originals = {part: json.dumps(manifest[part]) for part in COPIED}
    for part, text in originals.items():
        manifest[part] = {}
        for number in range(copies):
            manifest[part].update(json.loads(text.replace(MARK, f"{number:04}")))
    path.write_text(json.dumps(manifest))


def measure(options):
    say("a large manifest")
    root = options.work
    parse_small_project(root, "2025-01-01")
    manifest = root / "target" / "manifest.json"
    copies = copies_to_fill(manifest)
    multiply(manifest, copies)
    first, again = Timing("the first time"), Timing("again")
    argv = ["env", f"XDG_CACHE_HOME={root}/cache", MBPLAN, "gaps", "--format=json", "--now=2025-06"]
    for _ in range(min(options.runs, 5)):
        shutil.rmtree(root / "cache", ignore_errors=True)
        results = [json.load(timing.run(argv, root, code=1)) for timing in (first, again)]
        expect_equal("the two results", *results)
        expect_equal("the gaps and the models", len(results[0]["gaps"]), copies)
    megabytes = manifest.stat().st_size / 1e6
    compare(f"Gaps beside a manifest of {megabytes:.0f} MB, {2 * copies:,} models", [first, again])
    print()
    goal("seconds, the first time", first.seconds, most=1)
    goal("MiB at the peak, the first time", first.peak_mib, most=64)
