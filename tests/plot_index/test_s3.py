"""s3:// paths. `fake` is a store in memory and `real` is MinIO; a test that takes `s3` meets both."""

import gzip
import itertools
import json
import os
import pty
import random
import re
import shlex
import ssl
import struct
import subprocess
import sys
import time
from collections import Counter
from contextlib import closing
from dataclasses import replace
from importlib.util import find_spec

import numpy as np
import pytest
from protos import message as proto
from stores import KEY_ID, MINIO, SECRET, Answer, MemoryStore, Minio, Proxy, refusal, sealed
from test_sagemaker import masked_checksum
from test_survival import hasty
from traces import note, op, save_run, save_trace, total_by
from watcher import Watcher

NO_KEYS = {"AWS_ACCESS_KEY_ID": "", "AWS_SECRET_ACCESS_KEY": ""}
TOKEN = "session/token+not-to-be-seen"
numbers = itertools.count()


class Bucket(Proxy):
    """A fresh bucket behind a proxy, which is all that the commands can reach."""

    def __init__(self, store, rls):
        super().__init__(store)
        self.name = f"bucket-{next(numbers)}"
        self.url = f"s3://{self.name}"
        store.make_bucket(self.name)
        rls.env = sealed(rls.env, rls.folder, self.port)

    def put(self, objects):
        self.store.put(self.name, objects)

    def put_folder(self, folder, prefix):
        files = (path for path in folder.rglob("*") if path.is_file())
        self.put({f"{prefix}{path.relative_to(folder)}": path.read_bytes() for path in files})


@pytest.fixture(scope="session")
def minio(tmp_path_factory):
    if not (MINIO.exists() and find_spec("boto3")):
        assert not os.environ.get("RLS_FULL"), "MinIO or boto3 is missing"
        pytest.skip("no MinIO: tests/run.sh --full installs it")
    with closing(Minio(tmp_path_factory.mktemp("minio"))) as server:
        yield server


@pytest.fixture
def fake(rls):
    with closing(Bucket(MemoryStore(), rls)) as bucket:
        yield bucket


@pytest.fixture
def real(rls, minio):
    with closing(Bucket(minio, rls)) as bucket:
        yield bucket


@pytest.fixture(params=["fake", pytest.param("real", marks=pytest.mark.slow)])
def s3(request):
    return request.getfixturevalue(request.param)


def trace(length=10):
    return json.dumps({"traceEvents": [note("work", 0, length), op(2, 5)]}).encode()


@pytest.fixture(scope="session")
def large():
    """Of three blocks and more. Its 1,000 events add up to 500,500 microseconds."""
    dice = random.Random(1)
    events = [note("work", 2000 * i, 2001 * i, pad=dice.randbytes(5000).hex()) for i in range(1, 1001)]
    return json.dumps({"traceEvents": events}).encode()


def work(rls, *words):
    rows = rls.table("breakdown", *words)
    return total_by([row for row in rows if row["operation"] == "work"], "run")


def write_aws(rls, name, text):
    (rls.folder / ".aws").mkdir(exist_ok=True)
    (rls.folder / ".aws" / name).write_text(text)


def signer(request):
    return re.search(r"Credential=(\w+)/\d{8}/([\w-]+)/s3/", request.headers["authorization"]).groups()


def test_1001_awkward_keys_index_as_from_disk(rls, s3):
    marks = [
        "a b",
        "a+b",
        "100%",
        "%20",
        "%2F",
        "é",
        "日本語",
        "a&b=c",
        "q?x#y",
        "<'\">",
        "~*()",
        "a;b,c:d@e",
        " x ",
    ]
    for i in range(1001):
        path = rls.folder / f"out/{marks[i % 13]}/{marks[i // 13 % 13]}{i}.json"
        save_trace(path, [note("work", 0, 10 + i), op(2, 5)])
    s3.put_folder(rls.folder / "out", "a prefix+/out/")
    assert "1,001 files read" in rls("rls-index", f"{s3.url}/a prefix+/out/").stderr
    assert set(Counter(request.key for request in s3.fetched()).values()) == {1}
    assert len(s3.connections) <= 40
    assert sorted(work(rls).values()) == list(range(10, 1011))
    for table in ("runs", "breakdown"):
        assert rls.table(table) == rls.table(table, "out")


@pytest.mark.parametrize("place", ["out", ""])
def test_runs_are_named_as_on_disk(rls, fake, place):
    root = rls.folder / (place or fake.name)
    for config, wall in (("uninstrumented", 100), ("trace", 130)):
        save_run(root / f"config_{config}_repetition_01/ppo/Pong", wall)
        save_run(root / f"study/config_{config}/process/p/phase/train", wall)
    for name in ("before/t.json", "after/t.json", "only.pt.trace.json", ".hidden/t.json", "t.json.tmp"):
        save_trace(root / name, [note("work", 0, 10), op(2, 5)])
    for rank in (0, 1):
        save_trace(root / f"ddp/r{rank}.json", [op(2, 5)], rank=rank)
    fake.put_folder(root, place and f"{place}/")
    if place:
        fake.put({"out/": b"", "out/marker/": b"", "out2/sibling.json": trace()})
    for table in ("runs", "breakdown", "overhead"):
        assert rls.table(table, f"{fake.url}/{place}") == rls.table(table, root)


@pytest.mark.slow
def test_the_corpus_indexes_as_from_disk(rls, fake, corpus):
    fake.put_folder(corpus, "corpus/")
    assert rls.table("breakdown", f"{fake.url}/corpus") == rls.table("breakdown", corpus)


def test_every_command_takes_a_url(rls, fake):
    fake.put({"out/a.json": trace()})
    rls("rls-plot", "breakdown", f"{fake.url}/out", "--out", "figure.svg")
    rls("rls-export", "venn", f"{fake.url}/out", "--out", "venn")
    rls("rls-export", "timeline", f"{fake.url}/out", "--out", "timeline.json")
    assert "work" in (rls.folder / "figure.csv").read_text()
    assert "work" in (rls.folder / "timeline.json").read_text()
    assert list((rls.folder / "venn").rglob("*.json"))
    assert work(rls, f"{fake.url}/out", "--to", "4us") == {"a": 4}
    assert "local file" in rls("rls-index", "--index", f"{fake.url}/i.db", status=2).stderr


def test_a_tensor_is_fetched_by_its_range(rls, s3):
    def record(name, values):
        tensor = proto(f1=1, f2=proto(f2=proto(f1=len(values))), f4=values.tobytes())
        event = proto(f2=0, f5=proto(f1=proto(f1=name, f8=tensor)))
        size = struct.pack("<Q", len(event))
        return size + masked_checksum(size) + event + masked_checksum(event)

    values = np.arange(70_000, dtype="<f4")
    other, wanted = record("other", values[:9]), record("w", values)
    index = {
        "meta": {"mode": "TRAIN", "mode_step": 0, "event_file_name": "events/0/0_w.tfevents"},
        "tensor_payload": [{"tensorname": "w", "start_idx": len(other), "length": len(wanted)}],
    }
    s3.put({"job/index/000000000/000000000000_w.json": json.dumps(index).encode()})
    s3.put({"job/events/0/0_w.tfevents": other + wanted + other})
    rls("rls-export", "tensor", f"{s3.url}/job", "--out", "w.npy")
    assert (np.load(rls.folder / "w.npy") == values).all()
    ranges = [request.headers["range"] for request in s3.fetched() if "events" in request.key]
    assert ranges[0].startswith(f"bytes={len(other)}-")
    assert ranges[-1].endswith(f"-{len(other + wanted) - 1}")


def test_only_what_changed_is_fetched(rls, s3):
    s3.put({"o/a.json": trace(), "o/b.json": trace(), "o/c.json": trace(), "o/notes": b"hi", "o/empty": b""})
    assert "3 files read, 2 files passed over" in rls("rls-index", f"{s3.url}/o").stderr
    s3.fetched()
    rls("rls-index")
    rls("rls-index", f"{s3.url}/o/a.json")
    assert s3.fetched() == []
    s3.put({"o/b.json": trace(20)})
    s3.store.delete(s3.name, "o/c.json")
    rls("rls-index")
    assert [request.key for request in s3.fetched()] == ["o/b.json"]
    assert work(rls) == {"a": 10, "b": 20}


def test_a_large_object_is_fetched_once_in_ranges(rls, s3, large):
    objects = {"plain.json": large, "packed.json.gz": gzip.compress(large, 1), "weights": bytes(5 << 20)}
    s3.put(objects)
    rls("rls-index", s3.url)
    assert work(rls) == {"plain": 500500, "packed": 500500}
    requests = s3.fetched()
    assert len({(request.key, request.first) for request in requests}) == len(requests)
    assert Counter(request.key for request in requests) == {
        "plain.json": 4,
        "packed.json.gz": 3,
        "weights": 1,
    }
    assert all("if-match" in request.headers for request in requests if request.first)


def test_more_small_objects_than_memory_holds_are_fetched_once(rls, fake):
    fake.put({f"{i}.json": trace(10 + i).ljust(250_000) for i in range(300)})
    assert work(rls, fake.url) == {str(i): 10 + i for i in range(300)}
    assert len(fake.fetched()) == 300


def test_errors_and_cut_connections_are_overcome(rls, s3, large):
    s3.put({"big.json": large, "small.json": trace()})
    tries = Counter()

    def meddle(request):
        end = request.headers.get("range", "").split("-")[-1]
        tries[request.target, end] += 1
        step = tries[request.target, end]
        if step == 1:
            return refusal(503, "SlowDown")
        if step == 2:
            return Answer(0)
        if step in (3, 4):
            answer = s3.store.ask(request)
            if request.query and step == 4:
                return Answer(200, answer.body[:-30])
            return replace(answer, cut_at=len(answer.body) // 3)
        return None

    s3.meddle = meddle
    rls("rls-index", "--strict", s3.url, env=hasty(rls))
    assert work(rls) == {"big": 500500, "small": 10}
    last = [request for request in s3.fetched() if request.key == "small.json"][-1]
    assert last.first > len(trace()) // 2 and "if-match" in last.headers


def test_a_broken_transfer_is_an_error_and_is_tried_again(rls, fake, large):
    fake.put({"big.json": large})
    fake.meddle = lambda request: request.first > 1 << 20 and refusal(500, "InternalError")
    message = rls("rls-index", fake.url, status=1, env={"AWS_MAX_ATTEMPTS": "2"}).stderr
    assert "big.json" in message and "HTTP 500 InternalError; gave up after 2 attempts" in message
    fake.meddle = lambda request: None
    rls("rls-index", fake.url)
    assert work(rls) == {"big": 500500}


def test_two_versions_are_never_mixed(rls, s3, large):
    s3.put({"big.json": large})
    s3.meddle = lambda request: request.first and s3.put({"big.json": large.replace(b"work", b"play")})
    assert "replaced while being read" in rls("rls-index", s3.url, status=1).stderr


def test_an_object_that_shrinks_in_a_store_without_etags(rls, fake, large):
    def meddle(request):
        if request.first:
            fake.put({"big.json": large[: 1 << 20]})
        answer = fake.store.ask(request)
        answer.headers.pop("etag", None)
        return answer

    fake.put({"big.json": large})
    fake.meddle = meddle
    assert "replaced while being read" in rls("rls-index", fake.url, status=1).stderr


def test_a_store_that_ignores_ranges(rls, fake, large):
    fake.put({"big.json": large, "small.json": trace()})
    fake.meddle = lambda request: fake.store.ask(replace(request, headers={}))
    assert re.search("big.json: .*must support Range", rls("rls-index", fake.url, status=1).stderr)
    assert work(rls) == {"small": 10}


def test_a_range_that_starts_at_the_largest_number(rls, fake):
    fake.put({"a.json": trace()})
    fake.meddle = lambda request: (
        request.key and Answer(206, b"{", {"content-range": f"bytes {2**63 - 1}-5/6"})
    )
    assert re.search("a.json: .*must support Range", rls("rls-index", fake.url, status=1).stderr)


def test_a_store_that_is_down_is_given_up_on_soon(rls, fake):
    fake.put({f"{i}.json": trace() for i in range(300)})
    fake.meddle = lambda request: request.key and refusal(503, "ServiceUnavailable")
    rls("rls-index", fake.url, status=1, env=hasty(rls) | {"AWS_MAX_ATTEMPTS": "3"})
    assert len(fake.fetched()) < 450


def test_a_failed_listing_forgets_nothing(rls, fake):
    fake.put({f"{i}.json": trace() for i in range(401)})
    rls("rls-index", fake.url)
    fake.meddle = lambda request: "continuation-token" in request.query and refusal(403, "AccessDenied")
    rls("rls-index", fake.url, status=1)
    assert len(work(rls)) == 401


@pytest.mark.parametrize(
    "body, message",
    [
        (b"<html><body>Sign in</body></html>", "no S3 listing"),
        (b"<ListBucketResult><Contents/></ListBucketResult>", "no S3 listing"),
        (b"<ListBucketResult><IsTruncated>true</IsTruncated></ListBucketResult>", "ListObjectsV2"),
    ],
)
def test_what_is_no_listing_is_refused(rls, fake, body, message):
    fake.meddle = lambda request: Answer(200, body)
    assert message in rls("rls-index", fake.url, status=1, env={"AWS_MAX_ATTEMPTS": "1"}).stderr


def test_an_object_removed_after_the_listing_is_skipped(rls, s3):
    s3.put({"a.json": trace(), "b.json": trace()})
    s3.meddle = lambda request: request.key == "b.json" and s3.store.delete(s3.name, "b.json")
    assert "b.json: was moved or removed" in rls("rls-index", s3.url).stderr


def test_denied_missing_and_empty_differ(rls, s3):
    def message(path):
        return rls("rls-index", path, status=1).stderr

    assert f"{s3.url}: is empty" in message(s3.url)
    s3.put({"out/a.json": trace()})
    assert f"{s3.url}/ou: is empty" in message(f"{s3.url}/ou")
    assert "there is no bucket 'nowhere'" in message("s3://nowhere/out")
    assert "no bucket's name" in message("s3://")
    s3.meddle = lambda request: refusal(403, "AccessDenied")
    assert re.search("access denied.*s3:ListBucket.*AWS_ACCESS_KEY_ID", message(s3.url))
    s3.meddle = lambda request: request.key and refusal(403, "AccessDenied")
    assert re.search("a.json: access denied.*s3:GetObject", message(s3.url))


def test_one_object_needs_no_permission_to_list(rls, s3):
    s3.put({"out/a.json": trace()})
    s3.meddle = lambda request: request.query and refusal(403, "AccessDenied")
    assert work(rls, f"{s3.url}/out/a.json") == {"a": 10}


@pytest.mark.slow
def test_wrong_keys_and_anonymous_access(rls, real):
    real.put({"a.json": trace()})
    for name, code in (
        ("SECRET_ACCESS_KEY", "SignatureDoesNotMatch"),
        ("ACCESS_KEY_ID", "InvalidAccessKeyId"),
    ):
        assert code in rls("rls-index", real.url, status=1, env={f"AWS_{name}": "wrong"}).stderr
    assert re.search("access denied.*no keys", rls("rls-index", real.url, status=1, env=NO_KEYS).stderr)
    rule = {
        "Effect": "Allow",
        "Principal": "*",
        "Action": ["s3:GetObject", "s3:ListBucket"],
        "Resource": [f"arn:aws:s3:::{real.name}", f"arn:aws:s3:::{real.name}/*"],
    }
    policy = json.dumps({"Version": "2012-10-17", "Statement": [rule]})
    real.store.client.put_bucket_policy(Bucket=real.name, Policy=policy)
    rls("rls-index", real.url, env=NO_KEYS)
    rls("rls-index", real.url, env={"AWS_SECRET_ACCESS_KEY": "wrong", "RLS_S3_ANONYMOUS": "1"})


@pytest.mark.parametrize(
    "answer",
    [
        refusal(301, "PermanentRedirect", **{"x-amz-bucket-region": "eu-west-1"}),
        refusal(400, "AuthorizationHeaderMalformed", "<Region>eu-west-1</Region>"),
    ],
)
def test_the_region_is_learnt_once(rls, fake, answer):
    fake.put({"a.json": trace()})
    fake.meddle = lambda request: signer(request)[1] != "eu-west-1" and answer
    rls("rls-index", fake.url)
    assert [signer(request)[1] for request in fake.requests].count("us-east-1") == 1


@pytest.mark.slow
def test_ever_new_regions_are_not_hoarded(rls, fake):
    """LeakSanitizer sees it once GLib's table of 2,048 interned strings has to grow."""
    fake.put({f"{number}.json": trace() for number in range(700)})
    asked = Counter()

    def move(request):
        asked[request.target] += 1
        region = {"x-amz-bucket-region": f"region-{next(numbers)}"}
        return asked[request.target] <= 3 and refusal(301, "PermanentRedirect", **region)

    fake.meddle = move
    assert "700 files read" in rls("rls-index", fake.url).stderr


def test_slow_work_shows_a_bar_on_a_terminal_alone(rls, fake):
    fake.put({"a.json": trace(), "b.json": trace()})
    fake.meddle = lambda request: time.sleep(1) if "b.json" in request.target else None
    ours, theirs = pty.openpty()
    words = [rls.bin / "rls-index", fake.url]
    with subprocess.Popen(
        words, cwd=rls.folder, env=rls.env | {"TERM": "xterm"}, stderr=theirs
    ) as on_terminal:
        assert "[" not in rls("rls-index", "--index", "piped.db", fake.url).stderr
    assert on_terminal.returncode == 0
    os.close(theirs)
    shown = b""
    with pytest.raises(OSError):  # how a terminal ends
        while True:
            shown += os.read(ours, 65536)
    os.close(ours)
    assert re.search(rb"\r\w+ \[[#.]{24}\] \d/2.*\r\x1b\[Krls-index: 2 files read", shown), shown


def test_keys_do_not_follow_a_redirect(rls, fake):
    with closing(Proxy(fake.store)) as other:
        fake.meddle = lambda request: refusal(
            307, "TemporaryRedirect", location=f"http://127.0.0.1:{other.port}/"
        )
        assert "redirects elsewhere" in rls("rls-index", fake.url, status=1).stderr
        assert other.requests == []


def test_https_checks_the_certificate(rls, fake):
    fake.put({"a.json": trace()})
    words = "req -x509 -newkey ec -pkeyopt ec_paramgen_curve:P-256 -nodes -keyout key.pem -out cert.pem"
    rls("openssl", *words.split(), "-subj", "/CN=test", "-addext", "subjectAltName=IP:127.0.0.1")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain(rls.folder / "cert.pem", rls.folder / "key.pem")
    with closing(Proxy(fake.store, tls)) as secure:
        rls.env["AWS_ENDPOINT_URL"] = f"https://127.0.0.1:{secure.port}"
        assert "certificate" in rls("rls-index", fake.url, status=1).stderr
        assert secure.requests == []
        rls("rls-index", fake.url, env={"AWS_CA_BUNDLE": "cert.pem"})
    assert work(rls) == {"a": 10}


def test_a_window_is_not_made_from_half_a_transfer(rls, fake, large):
    fake.put({"big.json": large})
    rls("rls-index", fake.url)
    fake.meddle = lambda request: request.first > 1 << 20 and refusal(403, "AccessDenied")
    assert "access denied" in rls("rls-report", "--table", "breakdown", "--from", "1ms", status=1).stderr


def test_profiles(rls, fake):
    fake.put({"a.json": trace()})
    write_aws(
        rls,
        "credentials",
        "\ufeff[default]\r\naws_access_key_id=FIRST\r\naws_secret_access_key=x\r\n\r\n; the lab's\r\n"
        "[lab]\r\n  AWS_ACCESS_KEY_ID = LAB \r\n  aws_secret_access_key: y\r\n"
        f"  aws_session_token = {TOKEN}==\r\n",
    )
    write_aws(
        rls,
        "config",
        "[default]\nregion = us-west-2\n"
        "[profile lab] # remark\ns3 =\n  region = nested\nregion = eu-north-1\n"
        "aws_access_key_id = OUTRANKED\n[profile 'my other']\naws_access_key_id = OTHER\n"
        "aws_secret_access_key = z\n[profile sso]\nsso_session = s\n"
        "[profile half]\naws_access_key_id = HALF\n",
    )

    def used(**env):
        rls("rls-index", fake.url, env=env)
        return signer(fake.requests[-1])

    assert used() == (KEY_ID, "us-west-2")
    assert used(**NO_KEYS) == ("FIRST", "us-west-2")
    assert used(**NO_KEYS, AWS_PROFILE="my other", AWS_REGION="ca-central-1") == ("OTHER", "ca-central-1")
    assert used(**NO_KEYS, AWS_PROFILE="lab") == ("LAB", "eu-north-1")
    assert fake.requests[-1].headers["x-amz-security-token"] == f"{TOKEN}=="
    assert ";x-amz-security-token," in fake.requests[-1].headers["authorization"]
    for name, cause in (("typo", "in neither"), ("sso", "uses sso_session"), ("half", "lack the secret")):
        assert cause in rls("rls-index", fake.url, status=1, env=NO_KEYS | {"AWS_PROFILE": name}).stderr


def write_process(rls, code):
    (rls.folder / "get keys.py").write_text(f"import json, sys\n{code}")
    write_aws(rls, "config", f'[default]\ncredential_process = {shlex.quote(sys.executable)} "get keys.py"\n')


def test_credential_process_runs_once_and_again_on_expiry(rls, s3):
    s3.put({f"{i}.json": trace() for i in range(40)})
    keys = dict(Version=1, AccessKeyId=KEY_ID, SecretAccessKey=SECRET, Expiration="2999-01-01T00:00:00Z")
    write_process(rls, f"open('calls', 'a').write('x')\nprint(json.dumps({keys}))")
    s3.meddle = lambda request: len(s3.requests) == 2 and refusal(400, "ExpiredToken")
    assert "40 files read" in rls("rls-index", s3.url, env=NO_KEYS).stderr
    assert (rls.folder / "calls").read_text() == "xx"


@pytest.mark.parametrize(
    "code, cause",
    [
        (f"print({SECRET!r}); sys.exit({SECRET!r})", "failed"),
        (f"print({SECRET!r})", "did not print JSON"),
        ("print(json.dumps(dict(Version=1, Expiration='2001-01-01T00:00:00Z')))", "have expired"),
    ],
)
def test_a_bad_credential_process_is_named(rls, fake, code, cause):
    write_process(rls, code)
    message = rls("rls-index", fake.url, status=1, env=NO_KEYS).stderr
    assert "credential_process" in message and cause in message and SECRET not in message


def test_no_secret_reaches_a_message_or_the_index(rls, fake):
    fake.put({"a.json": trace(), "b.json": trace()})
    fake.meddle = lambda request: (
        request.key == "b.json" and refusal(400, "InvalidArgument", f"<Message>{request.headers}</Message>")
    )
    seen = ""
    for path, env in (
        (fake.url, {"AWS_SESSION_TOKEN": TOKEN}),
        (fake.url, {"AWS_SESSION_TOKEN": f"{TOKEN}\r\nx-injected: 1"}),
        (fake.url, {"AWS_ENDPOINT_URL": f"http://{KEY_ID}:not-to-be-seen@127.0.0.1:{fake.port}"}),
        (f"s3://{KEY_ID}:not-to-be-seen@{fake.name}/", {}),
        (f"s3://{KEY_ID}:{SECRET}@{fake.name}/", {}),
    ):
        seen += rls("rls-index", path, status=1, env=env).stderr
        seen += (rls.folder / "plot_index.db").read_text("latin-1")
    assert "InvalidArgument" in seen and "not-to-be-seen" not in seen and KEY_ID not in seen
    assert not any("x-injected" in request.headers for request in fake.requests)


def test_an_index_in_the_bucket_is_merged(rls, fake):
    save_trace(rls.folder / "out/a.json", [note("work", 0, 10)])
    rls("rls-index", "out", "--index", "theirs.db")
    fake.put({"theirs.db": (rls.folder / "theirs.db").read_bytes()})
    assert work(rls, f"{fake.url}/theirs.db") == {"a": 10}


def test_watch_takes_each_object_once(rls, s3):
    with Watcher(rls, f"{s3.url}/job") as watcher:
        watcher.await_message("waiting for it")
        s3.put({"job/b.json": trace(), "job/c.json.tmp": trace()})
        watcher.await_runs("b")
        s3.put({"job/a.json": trace(), "job/c.json": trace()})
        s3.store.delete(s3.name, "job/c.json.tmp")
        watcher.await_runs("a", "b", "c")
        watcher.stop()
    assert sorted(request.key for request in s3.fetched()) == ["job/a.json", "job/b.json", "job/c.json"]


def test_watch_outlasts_an_outage(rls, fake):
    fake.put({"a.json": trace()})
    rls.env["AWS_MAX_ATTEMPTS"] = "1"
    fake.meddle = lambda request: len(fake.requests) < 6 and refusal(503, "SlowDown")
    with Watcher(rls, fake.url) as watcher:
        watcher.await_runs("a")
        assert watcher.stop().count("SlowDown") == 1
