"""`report --notify`, against servers on loopback."""

import html
import json
import re
import signal

import outage
import pytest
from harness import DAILY, march, pick, wait_until
from receivers import Http, Receiver, Smtp, certify

PATH = "/services/T0/B0/s3cr3tT0ken"
VERDICT = "1 gap in 1 of 1 model on default: 1 new, 0 still open"
MAIL = {"type": "email", "from": "etl@example.com", "to": "data@example.com"}


@pytest.fixture(autouse=True)
def no_proxy(monkeypatch):
    monkeypatch.setenv("no_proxy", "*")


@pytest.fixture(scope="module")
def authority(tmp_path_factory):
    return certify(tmp_path_factory.mktemp("tls"))


@pytest.fixture
def serve():
    started = []

    def start(scheme, *script, tls=None, starttls=None):
        started.append(Receiver(Http if scheme == "http" else Smtp, scheme, script, tls, starttls))
        return started[-1]

    yield start
    for server in started:
        server.close()


@pytest.fixture
def gappy(tracked):
    """`clicks` lacks 3 and 4 March."""
    tracked.record("clicks", 1, 3)
    return tracked


def hook(server, kind="webhook", **keys):
    return {"type": kind, "url": server.url + PATH, **keys}


def mail(server, **keys):
    return {**MAIL, "url": server.url, **keys}


def sections(post):
    return [block["text"]["text"] for block in post.json["blocks"]]


def test_a_webhook_gets_the_json_report(gappy, serve):
    server = serve("http")
    headers = {"Authorization": "Bearer {{ env_var('TOKEN') }}", "X-Target": "default"}
    gappy.configure(notify=[hook(server, url="{{ env_var('HOOK') }}", headers=headers)])
    env = {"HOOK": f"{server.url}{PATH}\n", "TOKEN": "abcdefghij"}
    report = gappy.json("report --notify", code=1, env=env)
    (post,) = server.received
    assert (post.path, post.json) == (PATH, report)
    assert report["backfills"][0]["command"].endswith("--target default")
    assert post.headers["Content-Type"] == "application/json"
    assert post.headers["Authorization"] == "Bearer abcdefghij"


def test_slack_gets_the_outline(gappy, serve):
    server = serve("http")
    gappy.configure(notify=[hook(server, "slack")])
    gappy.mbplan("report --notify", 1).complains("sent to slack (mbplan.yml:9)")
    (post,) = server.received
    assert post.json["text"] == VERDICT
    assert sections(post)[0].splitlines()[:8] == [
        f"*{VERDICT}*",
        "Row counts never checked (--verify); values never compared (mbplan diff).",
        "As of 2025-03-05 12:00 UTC. This is the first report.",
        "",
        "*clicks*",
        "• missing (new): 2025-03-03 through 2025-03-04, 2 batches: never built",
        "It is built elsewhere. After repairing 2025-03-03 through 2025-03-04, 2 batches, "
        "record that:",
        "```mbplan record clicks --start 2025-03-03 --end 2025-03-05 --status success "
        "--target default```",
    ]


def test_a_mail_has_the_text_and_the_page(gappy, serve):
    server = serve("smtp")
    people = {"from": "Données <etl@example.com>", "to": ["a@example.com", "B <b@example.com>"]}
    gappy.configure(notify=[mail(server, **people)])
    page = gappy.mbplan("report --peek --format html", 1).stdout
    printed = gappy.mbplan("report --notify", 1).stdout
    (got,) = server.received
    assert got.envelope == [
        "MAIL FROM:<etl@example.com>",
        "RCPT TO:<a@example.com>",
        "RCPT TO:<b@example.com>",
    ]
    assert got.message["From"] == "Données <etl@example.com>"
    assert got.message["To"] == "a@example.com, b@example.com"
    assert got.message["Subject"] == f"mbplan: {VERDICT}"
    assert got.message["Date"].datetime is not None
    assert got.text == printed
    (attachment,) = got.message.iter_attachments()
    assert (attachment.get_filename(), attachment.get_content()) == ("mbplan-report.html", page)
    assert max(map(len, got.raw.decode("ascii").split("\r\n"))) <= 78


def test_when(gappy, serve):
    servers = {when: serve("http") for when in ("always", None, "changed")}
    gappy.configure(notify=[hook(server, when=when) for when, server in servers.items()])

    def sent(code, flags="", now=None):
        gappy.mbplan(f"report --notify {flags}", code, now)
        return [
            when for when, server in servers.items() if server.received and server.received.pop()
        ]

    assert sent(1, "--peek") == ["always", None, "changed"]
    assert sent(1) == ["always", None, "changed"]
    assert sent(1, now=march(5, "23:00")) == ["always", None]  # It is only older.
    gappy.record("clicks", 3, 5, "failed")
    gappy.mbplan("report", 1)  # No channel saw this one.
    assert sent(1) == ["always", None, "changed"]
    gappy.record("clicks", 3, 5)
    assert sent(0) == ["always", "changed"]
    assert sent(0) == ["always"]
    assert sent(3, "--verify") == ["always", None, "changed"]  # There is no warehouse to ask.
    assert sent(3, "--verify") == ["always", None]


def test_changed_outlasts_a_selection_a_reordering_and_an_export(gappy, serve):
    server, other = serve("http"), serve("http")
    gappy.track("views")
    gappy.configure(notify=[hook(server, when="changed")])
    gappy.mbplan("report --notify", 1)
    gappy.mbplan("report --notify --select views", 1)
    gappy.configure(notify=[hook(other, when="changed"), hook(server, when="changed")])
    gappy.mbplan("import --ledger other.db", stdin=gappy.mbplan("export").stdout)
    gappy.mbplan("report --notify --ledger other.db", 1).complains("nothing has changed")
    assert (len(server.received), len(other.received)) == (1, 1)


def test_retry_after_is_honoured(gappy, serve):
    server = serve("http", (429, {"Retry-After": "2"}, ""))
    gappy.configure(notify=[hook(server)])
    gappy.mbplan("report --notify", 1)
    first, second = server.received
    assert second.at - first.at >= 2
    assert first.json == second.json


def test_a_long_retry_after_is_capped_and_can_be_interrupted(gappy, serve):
    gappy.configure(notify=[hook(serve("http", (429, {"Retry-After": "86400"}, "")))])
    with gappy.background("report --notify") as process:
        assert "answered 429; trying again in 1 min" in process.stderr.readline()
        process.send_signal(signal.SIGTERM)
        process.finish(3)
    assert gappy.json("report", code=1)["previous"] is None


@pytest.mark.parametrize(
    ("scheme", "script", "words"),
    [
        ("http", [500] * 3, "the server answered 500 after 3 tries"),
        ("http", [(410, {}, "channel_is_archived")], "answered 410 (channel_is_archived)"),
        ("http", [(404, {}, f"no route for {PATH}")], "the server answered 404\n"),
        ("http", [(302, {"Location": "/elsewhere"}, "")], "302, a redirect"),
        ("http", ["hang"], "Timeout was reached"),
        ("http", ["drop"], "Server returned nothing"),
        ("http", [(503, {"Retry-After": "1"}, ""), "drop"], "Server returned nothing"),
        ("smtp", ["554 no"], "the mail server answered 554"),
        ("smtp", ["451 later"], "the mail server answered 451"),
        ("smtp", ["hang"], "Timeout was reached"),
        ("smtp", ["drop"], "Failure when receiving data"),
    ],
)
def test_a_failed_delivery_stops_no_other_and_is_sent_again(gappy, serve, scheme, script, words):
    bad, good = serve(scheme, *script), serve("http")
    channel = hook if scheme == "http" else mail
    patience = {"timeout": 5} if "hang" in script else {}
    gappy.configure(notify=[channel(bad, when="changed", **patience), hook(good, when="changed")])
    result = gappy.mbplan("report --notify", 3)
    result.complains("cannot deliver to", "(mbplan.yml:9)", words, "1 of 2 channels failed")
    assert result.stdout.startswith(VERDICT)
    assert "s3cr3t" not in result.output
    assert (len(bad.received), len(good.received)) == (len(script), 1)

    assert pick(gappy.json("report --notify", code=1)["gaps"], "new") == [True]
    assert (len(bad.received), len(good.received)) == (len(script) + 1, 1)


def test_a_mail_server_that_hangs_can_be_interrupted(gappy, serve):
    server = serve("smtp", "hang")
    gappy.configure(notify=[mail(server, timeout=3600)])
    with gappy.background("report --notify") as process:
        wait_until(lambda: server.received)
        process.send_signal(signal.SIGINT)
        process.finish(3).complains("cancelled")


def test_an_output_that_cannot_be_written_stops_no_channel(gappy, serve):
    server = serve("http")
    gappy.configure(notify=[hook(server)])
    gappy.mbplan("report --notify --output nowhere/report.md", 3).complains("cannot write")
    assert len(server.received) == 1


def test_tls_is_verified(gappy, serve, authority):
    certificate, context = authority
    gappy.write("ca.pem", certificate.read_text())
    web = serve("http", tls=context)
    posts = [serve("smtp", tls=context), serve("smtp", starttls=context)]
    channels = [hook(web), *(mail(post, user="etl", password="pa{#ss") for post in posts)]
    gappy.configure(notify=channels)
    assert gappy.mbplan("report --notify", 3).stderr.count("certificate") == 3
    assert [server.received + server.logins for server in (web, *posts)] == [[], [], []]

    gappy.configure(notify=[{**channel, "ca_file": "ca.pem"} for channel in channels])
    gappy.mbplan("report --notify", 1)
    assert [len(server.received) for server in (web, *posts)] == [1, 1, 1]
    assert [post.logins for post in posts] == [[[b"etl", b"pa{#ss"]]] * 2


def test_a_password_is_not_sent_without_tls(gappy, serve):
    server = serve("smtp")
    gappy.configure(notify=[mail(server, user="etl", password="hunter22")])
    gappy.mbplan("report --notify", 3).complains("offers no TLS")
    assert server.logins == server.received == []


def test_urls_are_secrets(gappy, serve):
    server = serve("http")
    gappy.configure(notify=[hook(server), hook(server, "slack")])
    gappy.mbplan("report --notify --debug", 1)
    assert b"s3cr3t" not in gappy.ledger.read_bytes()
    assert gappy.mbplan("export").stdout.count('"delivery"') == 2

    gappy.record("clicks", 3, 5, "failed", f"--error 'POST {PATH} to {server.url}{PATH}'")
    result = gappy.mbplan("report --notify --debug", 1)
    assert "POST ***** to *****" in result.stdout
    assert "s3cr3t" not in result.output + json.dumps([post.json for post in server.received])


def test_users_text_stays_text(gappy, serve):
    slack, post = serve("http"), serve("smtp")
    target = "é\r\nBcc: <!here>"
    gappy.configure(targets={target: {"type": "sqlite", "path": "w.db"}})
    gappy.configure(notify=[hook(slack, "slack"), mail(post)])
    gappy.track("a`b")
    error = "<!channel> & *bold* _it_ snake_case ```\n.\nBcc: x@example.com"
    gappy.record("clicks", 1, 5, "failed", f"--error '{error}'")
    gappy.mbplan("report --notify", 1)

    assert not set("<>") & set(json.dumps(slack.received[0].json))
    assert all(block["text"]["verbatim"] for block in slack.received[0].json["blocks"])
    (text,) = sections(slack.received[0])
    assert "&lt;!channel&gt; &amp; \u2217bold\u2217 \uff3fit_ snake_case \u02cb\u02cb\u02cb" in text
    assert "Slack cannot show this command" in text
    message = post.received[0].message
    assert "on é  Bcc: <!here>: 2 new" in message["Subject"]
    assert "Bcc" not in message
    assert "<!channel> & *bold*" in post.received[0].text


def test_long_reports_are_cut_with_a_count(tracked, serve):
    slack, post = serve("http"), serve("smtp")
    models = {f"m{number}&é": {**DAILY, "batch_size": "hour"} for number in range(10)}
    tracked.configure(models=models, notify=[hook(slack, "slack"), mail(post)])
    hours = [f"2025-03-{1 + hour // 24:02}T{hour % 24:02}:00Z" for hour in range(109)]
    lines = [
        {"model": name, "start": start, "end": end, "status": "success", "as_of": tracked.now}
        for name in models
        for start, end in zip(hours[1::2], hours[2::2], strict=True)
    ]
    lines.append({**lines[0], "start": hours[0], "end": hours[1], "status": "failed"})
    lines[-1]["error"] = "<" * 4000
    tracked.mbplan("import", stdin="".join(json.dumps(line) + "\n" for line in lines))
    printed = tracked.mbplan("report --notify", 1).stdout.splitlines()

    *shown, last = sections(slack.received[0])
    assert max(map(len, shown)) <= 3000
    assert len(shown) < 50
    assert len("".join(shown) + last) < 40000
    left_out = int(re.match(r"Left out for length: (\d+) gaps and", last)[1])
    assert "".join(shown).count("•") + left_out == 540
    commands = [html.unescape(part) for text in shown for part in text.split("```")[1::2]]
    assert len(commands) > 50
    assert set(commands) <= {line.strip() for line in printed}

    kept, count = re.match(
        r"(?s)(.*)\nLeft out for length: ([\d,]+)", post.received[0].text
    ).groups()
    assert kept.splitlines() == printed[: -int(count.replace(",", ""))]


def test_slack_and_mail_lead_with_the_incidents(root, serve):
    slack, post = serve("http"), serve("smtp")
    project = outage.make(root)
    project.configure(notify=[hook(slack, "slack"), mail(post)])
    incidents = project.json("report --notify", code=1)["incidents"]

    (message,) = sections(slack.received[0])
    assert re.findall(r"^\*(.*)\*: ", message, re.MULTILINE) == pick(incidents, "title")
    assert message.split("```")[1::2][:3] == pick(incidents, "command")
    assert "200 models with gaps; `mbplan report --peek --details` lists them." in message
    assert "Not verified now" in message
    assert slack.received[0].json["text"].startswith("3 incidents, 405 gaps")
    assert post.received[0].message["Subject"].startswith("mbplan: 3 incidents, 405 gaps")
    first_screen = "\n".join(post.received[0].text.splitlines()[:24])
    assert all(each["title"] in first_screen for each in incidents)


def test_only_notify_needs_the_channels(gappy):
    gappy.refuses("report --notify", "no channel")
    gappy.configure(notify=[{"type": "slack", "url": "{{ env_var('UNSET_HOOK') }}"}])
    gappy.refuses("report --notify", "mbplan.yml:11", "UNSET_HOOK")
    gappy.refuses("report --notify", "mbplan.yml:11", "url is empty", env={"UNSET_HOOK": ""})
    gappy.mbplan("report", 1)


HOOK = "type: webhook, url: 'http://127.0.0.1/s3cr3t'"
POST = "type: email, url: 'smtp://127.0.0.1', from: a@example.com"


@pytest.mark.parametrize(
    ("channel", "words"),
    [
        ("http://127.0.0.1/s3cr3t", "must be a mapping"),
        ("{url: x}", "no `type`"),
        ("{type: slak}", "did you mean 'slack'"),
        ("{type: slack}", "no `url`"),
        ("{type: slack, url: hooks/s3cr3t}", "https://HOST"),
        ("{type: slack, url: [s3cr3t]}", "url must be text"),
        ("{type: email, url: 'http://127.0.0.1/s3cr3t'}", "smtps://HOST"),
        (f"{{{HOOK}, wen: gaps}}", "did you mean 'when'"),
        (f"{{{HOOK}, when: change}}", "did you mean 'changed'"),
        (f"{{{HOOK}, timeout: 0}}", "timeout, in seconds,"),
        (f'{{{HOOK}, headers: {{A: "s3cr3t\\nB: c"}}}}', "one line"),
        (f"{{{HOOK}, headers: {{'A: b': c}}}}", "a header's name"),
        (f"{{{POST}, to: []}}", "no `to`"),
        (f"{{{POST}, to: 'a@example.com, b@example.com'}}", "go in a list"),
        (f'{{{POST}, to: "a@example.com\\nBcc: b"}}', "not one address"),
        (f"{{{POST}, to: a@example.com, password: s3cr3t}}", "no `user`"),
    ],
)
def test_a_bad_channel_is_refused_at_load(tracked, channel, words):
    tracked.write("mbplan.yml", f"notify:\n  - {channel}\n")
    assert "s3cr3t" not in tracked.refuses("gaps", "mbplan.yml:2:", words).output
