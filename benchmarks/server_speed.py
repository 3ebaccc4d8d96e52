"""Time each view of the page on a large store, then load the server with clients that read and write.

    python benchmarks/server_speed.py STORE

STORE is a SQLite store, such as the one that `erstwhile bench speed --keep` builds. A copy of it is served. A view is
timed in Chromium, from the change of address to the frame after it is drawn. The exit status is 1 if a view's 95th
percentile is over 300 ms or any request fails.
"""

import argparse
import random
import re
import shutil
import sqlite3
import subprocess
import sys
import time
from collections import Counter, defaultdict
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from datetime import datetime, timedelta
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlencode

import httpx
from playwright.sync_api import sync_playwright

from erstwhile.bench.speed.timing import Latency, hardware

BAR = 300
QUIET = ["--disable-gpu", "--disable-quic", "--no-first-run", "--disable-background-networking"]
QUIET += ["--disable-component-update", "--disable-sync"]
SHOW = """address => new Promise((resolve) => {
  const main = document.querySelector("main");
  const start = performance.now();
  new MutationObserver((_, observer) => {
    observer.disconnect();
    const done = () => resolve([performance.now() - start, main.querySelector(".error")?.textContent]);
    requestAnimationFrame(() => setTimeout(done));
  }).observe(main, { childList: true });
  location.hash = address;
})"""


@contextmanager
def served(store):
    """The printed link of a server on a copy of `store`."""
    with TemporaryDirectory() as folder:
        copy = Path(folder, "copy.db")
        with closing(sqlite3.connect(store)) as source, closing(sqlite3.connect(copy)) as target:
            source.backup(target)
        command = [sys.executable, "-m", "erstwhile", "serve", "--db", copy, "--port", "0"]
        with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
            try:
                yield next(found[0] for line in server.stdout if (found := re.search(r"http\S+#token=\S+", line)))
            finally:
                server.terminate()


def client(link):
    url, token = link.split("/#token=")
    return httpx.Client(base_url=f"{url}/api", headers={"Authorization": f"Bearer {token}"}, timeout=120)


def get(http, path, **query):
    return http.get(path, params=query).raise_for_status().json()


def sample(http, count):
    """Records from all over the store's time."""
    busy = [bucket for bucket in get(http, "/activity")["buckets"] if bucket["records"]]
    days = [busy[place * len(busy) // count]["last"] for place in range(count)]
    pages = [get(http, "/records", until=day, limit=100, excerpt=200)["items"] for day in days]
    return [random.choice(page) for page in pages]


def question(record):
    return f"What was said about {' '.join(record['text'].split()[:8])}?"


def furnish(http, records):
    """Give every view something to draw: facts, links, an agenda and logged turns."""
    for place, record in enumerate(records):
        linked = {"supersedes": record["id"], "caused_by": record["id"], "scope": record["scope"]}
        for path, body in (
            ("/records", {"text": f"That changed for reason {place}.", **linked}),
            ("/facts", {"key": f"setting.{place % 5}", "value": place, "at": record["at"]}),
            ("/intentions", {"text": f"Follow up on {place}", "due": f"in {place + 1} days"}),
            ("/context", {"prompt": question(record), "session": f"timed-{place}"}),
        ):
            http.post(path, json=body).raise_for_status()


def addresses(records, names):
    """Each view's name, route and parameters, with other parameters on each round."""
    for place, record in enumerate(records):
        day = datetime.fromisoformat(record["at"]).date()
        yield "search, no question", "search", {}
        yield "search", "search", {"q": f"Who mentioned {' '.join(record['text'].split()[-8:])}?"}
        yield "search as of a day", "search", {"q": question(record), "day": day, "then": "on"}
        yield "conversation", "record", {"id": record["id"]}
        yield "timeline of a month", "timeline", {"since": day - timedelta(days=30), "until": day}
        yield "a fact's history", "facts", {"key": f"setting.{place % 5}"}
        yield "a common name", "names", {"name": names[place % len(names)]}
        yield "disputes", "review", {"tab": "Disputes"}
        yield from ((view, view, {}) for view in ("timeline", "facts", "names", "review", "agenda", "turns", "health"))


def time_views(link, records, names):
    times, errors = defaultdict(list), Counter()
    with sync_playwright() as driver:
        page = driver.chromium.launch(executable_path=shutil.which("chromium"), args=QUIET).new_page()
        start = time.perf_counter()
        page.goto(link)
        page.wait_for_selector("main[aria-busy=false]")
        print(f"First load of the page: {1000 * (time.perf_counter() - start):.0f} ms")
        for name, view, parameters in addresses(records, names):
            took, error = page.evaluate(SHOW, f"#/{view}?{urlencode(parameters)}")
            times[name].append(took)
            errors.update([f"{name}: {error}"] if error else [])
    return times, errors


def keep_busy(link, records, seconds, seed):
    """One client's requests, each with its time and any failure. Three in ten are writes."""
    chance, done, end = random.Random(seed), [], time.monotonic() + seconds
    with client(link) as http:
        while time.monotonic() < end:
            record, own = chance.choice(records), f"client {seed}, request {len(done)}"
            choices = [
                ("recall", "POST", "/recall", {"question": question(record)}),
                ("around", "GET", f"/records/{record['id']}/around", None),
                ("list", "GET", "/records", None),
                ("remember", "POST", "/records", {"text": f"{record['text']} ({own})", "session": f"load-{seed}"}),
                ("set a fact", "POST", "/facts", {"key": f"load.{seed}", "value": own}),
            ]
            name, method, path, body = chance.choices(choices, (4, 2, 1, 2, 1))[0]
            start, failure = time.perf_counter(), None
            try:
                http.request(method, path, json=body).raise_for_status()
            except httpx.HTTPError as error:
                failure = f"{name}: {error!r:.120}"
            done.append((name, 1000 * (time.perf_counter() - start), failure))
    return done


def report(title, times, errors):
    """Print a table, and return its worst 95th percentile."""
    print(f"\n{title:<24}{'count':>7}{'median':>9}{'p95':>9}  (ms)")
    summaries = {name: Latency.of(own) for name, own in times.items()}
    for name, one in summaries.items():
        print(f"{name:<24}{one.count:>7}{one.median:>9.0f}{one.p95:>9.0f}")
    print(f"Errors: {errors.total()}", *(f"  {count} x {error}" for error, count in errors.items()), sep="\n")
    return max(one.p95 for one in summaries.values())


def main():
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("store", type=Path)
    parser.add_argument("--rounds", type=int, default=20, help="times that each view is opened")
    parser.add_argument("--clients", type=int, default=16)
    parser.add_argument("--seconds", type=float, default=60)
    options = parser.parse_args()
    if not options.store.is_file() or not shutil.which("chromium"):
        parser.error("needs an existing store, and chromium on PATH")
    random.seed(0)
    with served(options.store) as link, client(link) as http:
        print(f"{get(http, '/status')['records']:,} records; {hardware()}")
        records = sample(http, options.rounds)
        furnish(http, records)
        view_times, view_errors = time_views(link, records, [one["name"] for one in get(http, "/names")] or ["Ada"])
        slowest = report("View", view_times, view_errors)
        with ThreadPoolExecutor(options.clients) as pool:
            runs = list(pool.map(lambda seed: keep_busy(link, records, options.seconds, seed), range(options.clients)))
    times, errors = defaultdict(list), Counter()
    for name, took, failure in (request for run in runs for request in run):
        times[name].append(took)
        errors.update([failure] if failure else [])
    report(f"{options.clients} clients, {options.seconds:.0f} s", times, errors)
    return int(slowest > BAR or bool(view_errors or errors))


if __name__ == "__main__":
    sys.exit(main())
