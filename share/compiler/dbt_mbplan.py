"""Makes `dbt compile` render incremental models as a run would, and report what went into them.

dbt 1.x imports every module on PYTHONPATH whose name starts with `dbt_`. mbplan puts this one in a
temporary folder, beside request.json, and reads answers.json from there afterwards. Both are
described in src/dbt/compile/format.h.

It rests on dbt's internals. Whatever goes wrong with a model becomes that model's refusal, and if
nothing here takes effect, dbt selects no model and mbplan finds no answers.
"""

from __future__ import annotations  # dbt 1.9 runs on Python 3.9.

import contextlib
import copy
import datetime
import importlib
import json
import re
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

FOLDER = Path(__file__).parent
REQUEST: dict[str, Any] = json.loads((FOLDER / "request.json").read_text(encoding="utf-8"))
START_MARK, END_MARK = "\x01", "\x02"

# Far apart, and unlike in each part that the size of a batch leaves.
SAMPLES = [
    datetime.datetime(1987, 3, 5, 7, tzinfo=datetime.timezone.utc),
    datetime.datetime(2083, 11, 23, 19, tzinfo=datetime.timezone.utc),
]

# The adapter's members that know nothing of the warehouse, and those that only read it.
PURE = re.compile(r"dispatch|type|quote\w*|Relation|Column|config|convert_\w+|render_\w+|execute")
READING = re.compile(r"(get|list|check|describe|is|has|parse)_\w+")
OF_INVOCATION = {"run_started_at", "invocation_id", "invocation_args_dict"}

NOT_CODE = re.compile(r"--[^\n]*|/\*.*?\*/|'(?:[^']|'')*'|\"[^\"]*\"|`[^`]*`", re.DOTALL)
QUERY = re.compile(r"[\s(]*(select|with|show|describe|desc|values|table)\b", re.IGNORECASE)
WRITING = re.compile(
    r"\b(insert|update|delete|merge|into|nextval|setval|set_config)\b|;\s*\S", re.IGNORECASE
)
ALL_COLUMNS = re.compile(
    r"(\b(select|distinct|all)|[,.])\s*\*|^\s*table\b|\bcolumns\s*\(|\bpivot\b", re.IGNORECASE
)
NUMBER = re.compile(r"\b\d\w*")

HOOK_OF_BATCH = "a hook depends on the batch that dbt runs it with"

Window = tuple[datetime.datetime, datetime.datetime]


class RefusedError(Exception):
    """Its text is a clause about the model."""


@dataclass
class Trace:
    """What the renderings of one model, or of its hooks, have gone by besides the project."""

    node: Any
    queries: dict[str, list[list[str | None]]] = field(default_factory=dict)
    is_fleeting: bool = False  # Some of it cannot be checked again without dbt.
    looks_up: bool = False
    looks_at_itself: bool = False
    lacks_table: bool = False
    refusal: str | None = None  # dbt may wrap or swallow the exception.

    def refuse(self, reason: str) -> RefusedError:
        self.refusal = self.refusal or reason
        return RefusedError(reason)


class State:
    trace: Trace | None = None
    in_is_incremental = False
    is_refresh = False
    in_lookup = False
    ephemerals: dict[str, Any] | None = None


def dbt(module: str) -> Any:
    return importlib.import_module(f"dbt.{module}")


# ---- Watching a rendering ----


def watch_queries(adapter: Any) -> None:
    """Only a query that reads is let through, since a diff must change nothing."""
    execute = adapter.execute

    def watched(sql: str, *args: Any, **kwargs: Any) -> Any:
        trace = State.trace
        if trace is None:
            return execute(sql, *args, **kwargs)
        code = NOT_CODE.sub(" ", sql)
        if not QUERY.match(code) or WRITING.search(code):
            raise trace.refuse("a macro sends more than a query to the warehouse while it compiles")
        if adapter.type() == "postgres":
            execute("set transaction read only")  # A query may call a function that writes.
        response, table = execute(sql, *args, **kwargs)
        # Rows can be compared later, but not the names of columns that the query leaves open.
        trace.is_fleeting |= not State.in_lookup and ALL_COLUMNS.search(code) is not None
        if not State.in_is_incremental:
            rows = [[None if cell is None else str(cell) for cell in row] for row in table.rows]
            trace.queries[sql] = rows
        return response, table

    adapter.execute = watched


def is_own_table(node: Any, arguments: list[Any]) -> bool:
    """The arguments are a relation, or the parts of its name."""
    parts = [[getattr(each, "schema", each), getattr(each, "identifier", "")] for each in arguments]
    names = {str(part).lower() for pair in parts for part in pair}
    return {node.schema.lower(), node.alias.lower()} <= names


def watch_lookup(trace: Trace, method: Callable[..., Any]) -> Callable[..., Any]:
    def watched(*args: Any, **kwargs: Any) -> Any:
        known = dict(trace.queries)
        trace.queries.clear()
        State.in_lookup = True
        try:
            result = method(*args, **kwargs)
        finally:
            State.in_lookup = False
        is_own = is_own_table(trace.node, [*args, *kwargs.values()])
        trace.looks_at_itself |= is_own and not State.in_is_incremental
        trace.lacks_table |= is_own and not result
        # Its own table is there whenever the SQL is used. Other answers may come from dbt's cache.
        is_settled = is_own and method.__name__ == "get_relation"
        trace.looks_up |= not is_settled and not trace.queries
        trace.queries.update(known)
        return result

    return watched


def watch_adapter() -> None:
    wrapper = dbt("context.providers").RuntimeDatabaseWrapper
    get_member = wrapper.__getattr__

    def watched(self: Any, name: str) -> Any:
        member, trace = get_member(self, name), State.trace
        if trace is None or PURE.fullmatch(name) or not callable(member):
            return member
        if not READING.fullmatch(name):
            raise trace.refuse(f"a macro calls adapter.{name}() while it compiles")
        return watch_lookup(trace, member)

    wrapper.__getattr__ = watched


def watch_commit() -> None:
    """The wrapper has this method itself, and does not look it up on the adapter."""
    wrapper = dbt("context.providers").RuntimeDatabaseWrapper
    commit = wrapper.commit

    def watched(self: Any) -> Any:
        if State.trace is not None:
            raise State.trace.refuse("a macro calls adapter.commit() while it compiles")
        return commit(self)

    wrapper.commit = watched


def watch_is_incremental() -> None:
    generator = dbt("clients.jinja").MacroGenerator
    call = generator.__call__

    def watched(self: Any, *args: Any, **kwargs: Any) -> Any:
        trace = State.trace
        if trace is None or self.macro.name != "is_incremental" or State.in_is_incremental:
            return call(self, *args, **kwargs)
        State.in_is_incremental = True
        try:
            is_incremental = call(self, *args, **kwargs)
        finally:
            State.in_is_incremental = False
        if is_incremental is True and State.is_refresh:
            raise trace.refuse("is_incremental() stays true for it in a full refresh")
        return is_incremental

    generator.__call__ = watched


def watch_names() -> None:
    context = importlib.import_module("jinja2.runtime").Context
    resolve = context.resolve_or_missing

    def watched(self: Any, key: str) -> Any:
        if State.trace is not None and key in OF_INVOCATION:
            State.trace.is_fleeting = True
        return resolve(self, key)

    context.resolve_or_missing = watched


def watch_clock(kind: Any, shift: datetime.timedelta) -> Any:
    """A stand-in for the class `datetime` or `date`, whose present is off by `shift`."""

    class Clock:
        def __call__(self, *args: Any, **kwargs: Any) -> Any:
            return kind(*args, **kwargs)

        def __getattr__(self, name: str) -> Any:
            member = getattr(kind, name)
            if name not in ("now", "utcnow", "today") or State.trace is None:
                return member
            State.trace.is_fleeting = True
            return lambda *args, **kwargs: member(*args, **kwargs) + shift

    return Clock()


class ModelOfHook(dict[str, Any]):
    """`model`, for a hook. dbt runs that with one of its batches, and mbplan with none."""

    def __getitem__(self, key: str) -> Any:
        if key == "batch" and key in self and State.trace is not None:
            raise State.trace.refuse(HOOK_OF_BATCH)
        return super().__getitem__(key)

    def get(self, key: str, default: Any = None) -> Any:
        return self[key] if key in self else default  # noqa: SIM401 - that is this method.


class Arguments(dict[str, Any]):
    """`invocation_args_dict`, with only what is known of the run that this stands in for."""

    def __missing__(self, key: str) -> Any:
        reason = f"it reads {key} of dbt's arguments, which only a run of dbt has"
        raise State.trace.refuse(reason) if State.trace is not None else KeyError(key)

    def get(self, key: str, default: Any = None) -> Any:  # noqa: ARG002 - no key is absent.
        return self[key]


# ---- Rendering ----


def is_microbatch(node: Any) -> bool:
    return bool(node.config.incremental_strategy == "microbatch")


def circumstances(node: Any, is_another_run: bool, is_refresh: bool) -> dict[str, Any]:
    """The context of a `dbt run` now, or of a `dbt build` of other models at another time."""
    command = "build" if is_another_run else "run"
    shift = datetime.timedelta(days=400, hours=5, minutes=7) * is_another_run
    flags = dbt("flags").get_flag_obj()
    flags.WHICH, flags.FULL_REFRESH = command, is_refresh
    State.is_refresh = is_refresh
    given = dbt("flags").get_flags().VARS
    modules = dbt("context.base").get_context_modules()
    for name in "datetime", "date":
        modules["datetime"][name] = watch_clock(getattr(datetime, name), shift)
    context = {
        "flags": flags,
        "modules": modules,
        "run_started_at": datetime.datetime.now(datetime.timezone.utc) + shift,
        "invocation_args_dict": Arguments(which=command, full_refresh=is_refresh, vars=given),
        "selected_resources": list(State.ephemerals or ()) if is_another_run else [node.unique_id],
    }
    return {**context, "invocation_id": "another"} if is_another_run else context


@dataclass
class Renderer:
    compiler: Any
    manifest: Any
    node: Any

    def forget_ephemerals(self) -> None:
        """dbt renders each once, which would hide from the next trace what it goes by."""
        nodes = self.manifest.nodes
        if State.ephemerals is None:
            State.ephemerals = {key: each for key, each in nodes.items() if each.is_ephemeral_model}
        waiting = list(self.node.depends_on.nodes)
        for key in waiting:
            if key in State.ephemerals:
                nodes[key] = copy.deepcopy(State.ephemerals[key])
                waiting += set(nodes[key].depends_on.nodes) - set(waiting)

    def in_window(self, window: Window | None) -> Any:
        node = copy.deepcopy(self.node)
        if window is not None:
            builder = dbt("materializations.incremental.microbatch").MicrobatchBuilder
            batch_id = builder.batch_id(window[0], node.config.batch_size)
            node.batch = dbt("contracts.graph.nodes").BatchContext(batch_id, *window)
            node.config["__dbt_internal_microbatch_event_time_start"] = window[0]
            node.config["__dbt_internal_microbatch_event_time_end"] = window[1]
        return node

    def query(self, window: Window | None, is_another_run: bool = False) -> str:
        node = self.in_window(window)
        context = circumstances(node, is_another_run, is_refresh=not is_microbatch(node))
        self.compiler.compile_node(node, self.manifest, context, write=False)
        if node.config.get("sql_header"):
            raise RefusedError("only dbt applies its sql_header")
        return with_marks(node.compiled_code, window)

    def hooks(self, window: Window | None) -> dict[str, list[str]]:
        """As in an incremental run, since the table stays."""
        node = self.in_window(window)
        context = self.compiler._create_node_context(
            node, self.manifest, circumstances(node, is_another_run=False, is_refresh=False)
        )
        context["model"] = ModelOfHook(context["model"])
        render = dbt("clients.jinja").get_rendered
        # dbt runs those outside its transaction first, and last.
        in_order = {
            "pre_hooks": sorted(node.config.pre_hook, key=lambda hook: hook.transaction),
            "post_hooks": sorted(node.config.post_hook, key=lambda hook: not hook.transaction),
        }
        return {
            kind: [with_marks(render(hook.sql, context, node), window) for hook in hooks]
            for kind, hooks in in_order.items()
        }


def with_marks(sql: str, window: Window | None) -> str:
    if START_MARK in sql or END_MARK in sql:
        raise RefusedError("its SQL holds a control character")
    if window is None:
        return sql
    return sql.replace(str(window[0]), START_MARK).replace(str(window[1]), END_MARK)


def batch_from(node: Any, time: datetime.datetime) -> Window:
    builder = dbt("materializations.incremental.microbatch").MicrobatchBuilder
    start = builder.truncate_timestamp(time, node.config.batch_size)
    return start, builder.offset_timestamp(start, node.config.batch_size, 1)


def sample_windows(node: Any) -> list[Window | None]:
    return [batch_from(node, start) for start in SAMPLES] if is_microbatch(node) else [None]


def check_queries(trace: Trace, window: Window | None) -> None:
    if window and any(str(window[0]) in sql or str(window[1]) in sql for sql in trace.queries):
        raise RefusedError("a macro queries the rows of each batch while it compiles")


def render_each_batch(renderer: Renderer, starts: list[int]) -> dict[str, Any]:
    """Only numbers may differ, so that every batch has the same columns."""
    texts: dict[str, int] = {}
    batches = {}
    for start in starts:
        time = datetime.datetime.fromtimestamp(start, datetime.timezone.utc)
        text = renderer.query(batch_from(renderer.node, time))
        batches[str(start)] = texts.setdefault(text, len(texts))
    if len({NUMBER.sub("0", text) for text in texts}) > 1:
        raise RefusedError("its SQL differs from batch to batch in more than its times")
    return {"texts": list(texts), "batches": batches}


def render_query(renderer: Renderer, trace: Trace, wish: dict[str, Any]) -> dict[str, Any]:
    first, *others = sample_windows(renderer.node)
    renderer.forget_ephemerals()
    text = renderer.query(first)
    check_queries(trace, first)
    queries = set(trace.queries)

    renderer.forget_ephemerals()
    answer: dict[str, Any] = {"is_stamped": renderer.query(first, is_another_run=True) != text}
    trace.is_fleeting |= answer["is_stamped"]
    if set(trace.queries) != queries:
        raise RefusedError("a macro sends other queries each time that it compiles")

    renderer.forget_ephemerals()
    if not others or not (wish["names_batch"] or renderer.query(others[0]) != text):
        return {**answer, "texts": [text]}
    answer.update(render_each_batch(renderer, wish["starts"]))
    if set(trace.queries) != queries:
        raise RefusedError("a macro queries the rows of each batch while it compiles")
    return answer


def render_hooks(renderer: Renderer, trace: Trace, _: dict[str, Any]) -> dict[str, Any]:
    first, *others = sample_windows(renderer.node)
    hooks = renderer.hooks(first)
    check_queries(trace, first)
    # One that reads the clock differs anyway.
    if others and not trace.is_fleeting and renderer.hooks(others[0]) != hooks:
        raise RefusedError(HOOK_OF_BATCH)
    return hooks


Render = Callable[[Renderer, Trace, dict[str, Any]], dict[str, Any]]


def traced(render: Render, renderer: Renderer, wish: dict[str, Any]) -> dict[str, Any]:
    State.trace = trace = Trace(renderer.node)
    try:
        answer = render(renderer, trace, wish)
    except RefusedError as refusal:
        answer = {"refusal": str(refusal)}
    except Exception as error:  # noqa: BLE001 - one model must not cost the others.
        cause = " ".join(str(getattr(error, "msg", error)).split())
        answer = {"refusal": trace.refusal or f"dbt cannot compile it: {cause}"}
    finally:
        State.trace = None
    return {
        **answer,
        "queries": trace.queries,
        "is_fleeting": any(
            [trace.is_fleeting, trace.looks_up, trace.lacks_table, "refusal" in answer]
        ),
        "looks_up": trace.looks_up,
        "looks_at_itself": trace.looks_at_itself,
        "lacks_table": trace.lacks_table,
    }


# ---- Taking over `dbt compile` ----

ANSWERS: dict[str, Any] = {}


def compile_for_mbplan(runner: Any, manifest: Any) -> Any:
    """Nothing else is compiled: not even a test or an ephemeral model that dbt selects too."""
    node = runner.node
    wish = REQUEST.get(node.unique_id)
    if wish is None:
        return node
    if not ANSWERS:
        watch_queries(runner.adapter)
    if runner.config.args.empty or getattr(runner.config.args, "sample", None):
        ANSWERS[node.unique_id] = {"query": {"refusal": "dbt is set to read only some rows"}}
    else:
        renderer = Renderer(runner.compiler, manifest, node)
        ANSWERS[node.unique_id] = {
            "query": traced(render_query, renderer, wish),
            "hooks": traced(render_hooks, renderer, wish),
        }
    return node


def write_answers(_task: Any, _results: Any) -> None:
    (FOLDER / "answers.json").write_text(json.dumps(ANSWERS), encoding="utf-8")


def replace(owner: Any, name: str, member: Any) -> None:
    """Raises if dbt has no such member, where an assignment would add one that nothing calls."""
    getattr(owner, name)
    setattr(owner, name, member)


def take_over() -> None:
    """The models are selected last, so that no macro runs unless all else is in place."""
    tasks = dbt("task.compile")
    watch_adapter()
    watch_commit()
    watch_is_incremental()
    watch_names()
    replace(tasks.CompileRunner, "compile", compile_for_mbplan)
    replace(tasks.CompileTask, "task_end_messages", write_answers)
    selectors = tuple(wish["selector"] for wish in REQUEST.values())
    replace(tasks.CompileTask, "selection_arg", property(lambda _: selectors))


# A dbt with other internals is left as it is, and mbplan then goes by its flags.
with contextlib.suppress(ImportError, AttributeError):
    take_over()
