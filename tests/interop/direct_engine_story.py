"""--direct and a classic incremental model, on an engine for which no dbt runs here. The stand-in
for dbt gives the compiled SQL, and the statements around it are the engine's real ones."""

from dbt_artifacts import Manifest
from dbt_shop import Shop
from harness import march, pick

WINDOW = "created_at >= cast('\x01' as {0}) and created_at < cast('\x02' as {0})"
OVERWRITE = {"incremental_strategy": "insert_overwrite"}
ROWS = ", ".join(
    f"({day * 10 + number}, {day}, timestamp '2025-03-{day:02} {time}')"
    for day in range(1, 6)
    for number, time in enumerate(["00:00:00", "23:59:59"])
)


def lay_out(shop, spell, bound_type):
    """`spell(name)` is a table's name as dbt would write it."""
    query = f"select id, total, created_at as ordered_at from {spell('feed')}"
    source = shop.manifest.source("feed", event_time="created_at")
    shop.manifest.sources[source]["relation_name"] = spell("feed")
    code = "select {{ listed() }} from {{ source('raw', 'feed') }}"
    classic = {"incremental_strategy": "merge", "batch_size": None, "begin": None}
    merged = shop.manifest.model("merged", code, [source], unique_key="id", **classic)
    overwritten = shop.manifest.model("overwritten", code, [source], **classic | OVERWRITE)
    batched = shop.manifest.model("batched", code, [source])
    for unique_id in merged, overwritten, batched:
        node = shop.manifest.nodes[unique_id]
        node["relation_name"] = spell(node["name"])
    shop.parse()
    of_batch = f"{query} where {WINDOW.format(bound_type)}"
    shop.script(compiled={merged: query, overwritten: query, batched: of_batch})
    return query


def play(folder, monkeypatch, target, quote, sql, time_type="timestamp", bound_type="timestamp"):
    """`sql(text)` runs a statement, and returns the first column of its result."""
    database = target.get("database") or target.get("catalog") or target["project"]
    schema = target.get("schema") or target["dataset"]

    def spell(name):
        return ".".join(f"{quote}{part}{quote}" for part in (database, schema, name))

    (root := folder / "dbt" / "project").mkdir(parents=True)
    shop = Shop(root, monkeypatch)
    shop.profile(dev=target)
    shop.manifest = Manifest(database, schema, target["type"])
    shop.now = march(5, "12:00")
    query = lay_out(shop, spell, bound_type)
    feed = spell("feed")
    sql(f"create table {feed} (id integer, total integer, created_at {time_type})")
    sql(f"insert into {feed} values {ROWS}")
    for name in "merged", "overwritten", "batched":
        sql(f"create table {spell(name)} as {query}")

    sql(f"insert into {feed} values (12, 1, timestamp '2025-03-01 09:00:00')")
    sql(f"insert into {feed} values (52, 5, timestamp '2025-03-05 09:00:00')")
    sql(f"update {feed} set total = 7 where id = 30")
    sql(f"update {feed} set created_at = timestamp '2025-03-03 09:00:00' where id = 40")
    report = shop.json("diff --select merged", code=1)
    assert pick(report["differences"], "start") == [march(day) for day in (1, 3, 4)]
    (command,) = pick(report["backfills"], "command")
    seven = {"name": "seven", "sql": "select * from {{ this }} where total = 7"}
    shop.configure(models={"merged": {"audits": [seven]}})
    assert "audit seven found 1 row in 2025-03-03" in shop.paste(command, code=1).output
    assert sql(f"select id from {spell('merged')} where id = 12 or total = 7") == []
    shop.configure(models={"merged": {"audits": [{"unique": "id"}]}})
    shop.paste(command)
    shop.mbplan("diff --select merged")
    # With no key, the old form of a changed row may be history.
    report = shop.json("diff --select overwritten", code=1)
    assert pick(report["differences"], "start") == [march(day) for day in (1, 3, 4)]
    (command,) = pick(report["decisions"], "command")
    assert "--allow-shrink" in command
    shop.paste(command)
    shop.mbplan("diff --select overwritten")
    shop.mbplan("backfill --select batched --start 2025-03-01 --end 2025-03-06 --direct --execute")
    shop.mbplan("diff --select batched")

    def contents(rows):
        return sql(f"select id * 100 + total from {rows} order by 1")

    for name in "merged", "overwritten", "batched":
        assert contents(spell(name)) == contents(feed), name
