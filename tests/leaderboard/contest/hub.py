"""A stand-in for GitHub: local repositories, an API and Pages on loopback, and a runner of workflows."""

import json
import os
import re
import shlex
import shutil
import subprocess
import tarfile
import tomllib
from collections import defaultdict
from contextlib import chdir
from datetime import datetime, timedelta
from http.server import BaseHTTPRequestHandler
from unittest.mock import patch
from urllib.parse import parse_qsl, urlsplit

import yaml

from tests.support import Outcome, leaderboard, write

START = datetime.fromisoformat("2024-05-01T12:00:00Z")  # it closes on day 28, and is revealed on day 30


def git(folder, *arguments):
    done = subprocess.run(["git", *map(str, arguments)], cwd=folder, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return done.stdout.strip()


class Api(BaseHTTPRequestHandler):
    def do_GET(self):
        address = urlsplit(self.path)
        self.answer(self.server.hub.get(address.path.removeprefix("/repos/org/task/"), address.query))

    def do_POST(self):
        body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
        allowed = self.headers["Authorization"] == "Bearer t"
        self.answer(
            self.server.hub.post(self.path.removeprefix("/repos/org/task/"), body) if allowed else None
        )

    def answer(self, value):
        self.send_response(404 if value is None else 200)
        self.end_headers()
        self.wfile.write(value if isinstance(value, bytes) else json.dumps(value).encode())

    def log_message(self, *arguments):
        pass


class Hub:
    """It has the habits that the workflows must cope with. Its runs expire, and Pages takes a commit once."""

    def __init__(self, root, url):
        self.root, self.url, self.now, self.count = root, url, START, 0
        self.office, self.origin = root / "office", root / "origin.git"
        self.pulls, self.runs, self.merged, self.statuses, self.deployed = [], [], {}, {}, {}
        self.unindexed, self.unlisted, self.down, self.pages_stuck = False, False, False, False

    def open(self):
        assert leaderboard("init", self.office, "--maintainer", "org", "--install", "qrcd-eval").code == 0
        write(self.root / "bin/sleep", "#!/bin/sh\n").chmod(0o755)
        git(self.root, "init", "--bare", "-b", "main", self.origin)
        git(self.office, "init", "-b", "main")
        self.commit(self.office, "Start", "org")
        git(self.office, "push", self.origin, "main")

    def on_day(self, day):
        self.now = START + timedelta(days=day)

    def protect_main(self):
        refuse = (
            '#!/bin/sh\n! git log -1 --format=%an "$3" | grep -q actions || [ "$1" != refs/heads/main ]\n'
        )
        write(self.origin / "hooks/update", refuse).chmod(0o755)

    # The API

    def get(self, path, query):
        query = dict(parse_qsl(query))
        size = int(query.get("per_page", 30))
        page = slice((int(query.get("page", 1)) - 1) * size, int(query.get("page", 1)) * size)
        if self.down:
            return None
        if found := re.fullmatch("commits/(.*)/pulls", path):
            return [self.merged[found[1]]] if found[1] in self.merged and not self.unindexed else []
        if path == "pulls":
            wanted = [r for r in self.pulls if bool(r["merged_at"]) == (query["state"] == "closed")]
            return [] if self.unlisted else wanted[page]
        if path == "actions/runs":
            since = max(datetime.fromisoformat(query["created"][2:]), self.now - timedelta(days=90))
            kept = [run for run in self.runs if datetime.fromisoformat(run["created_at"]) >= since]
            return {
                "workflow_runs": [run for run in kept if run["head_branch"] == query["branch"]][::-1][page]
            }
        return {"/token": {"value": "oidc"}, "/site/standings.json": self.served("standings.json")}.get(path)

    def post(self, path, body):
        if path.startswith("statuses/"):
            self.statuses[path.removeprefix("statuses/")] = body["state"]
        elif path == "pages/deployments" and (body["oidc_token"], body["artifact_id"]) == ("oidc", 7):
            git(self.origin, "cat-file", "commit", body["pages_build_version"])
            self.publish(body["pages_build_version"])
        else:
            return None
        return {}

    def publish(self, commit):
        if not self.pages_stuck:
            with tarfile.open(self.temp / "artifact.tar") as site:
                files = {file.name[2:]: site.extractfile(file).read() for file in site if file.isfile()}
            self.deployed.setdefault(commit, files)

    @property
    def site(self):
        return [{}, *self.deployed.values()][-1]

    def served(self, name):
        return self.site.get(name)

    # Repositories and pull requests

    def fresh(self, name):
        self.count += 1
        return self.root / f"{name}{self.count}"

    def clone(self):
        git(self.root, "clone", self.origin, folder := self.fresh("clone"))
        return folder

    def acting(self, author, committer=None, time=START):
        """A team can claim any time for its commits."""
        people = {"AUTHOR": author, "COMMITTER": committer or author}
        names = {f"GIT_{role}_NAME": name for role, name in people.items()}
        emails = {f"GIT_{role}_EMAIL": f"{name}@example.org" for role, name in people.items()}
        return patch.dict(os.environ, names | emails, GIT_COMMITTER_DATE=time.isoformat())

    def commit(self, folder, message, *who):
        git(folder, "add", "--all")
        with self.acting(*who):
            git(folder, "commit", "--allow-empty", "-m", message)

    def add(self, fork, team, run, system):
        with chdir(fork):
            path, date = write(self.fresh("run").with_suffix(".json"), run), self.now.date()
            done = leaderboard("add", path, "--team", team, "--system", system, "--date", date, "--replace")
        assert (done.code, "late entry" in done.err) == (0, self.now > START + timedelta(days=28)), done.err

    def propose(self, account, team, run, tamper=lambda fork: None, system="one"):
        fork = self.clone()
        self.add(fork, team, run, system)
        tamper(fork)
        self.commit(fork, "Enter", account)
        request = {"number": self.count, "user": {"login": account}, "created_at": self.now.isoformat()}
        request |= {"head": {"ref": "main", "repo": {"id": self.count}}, "merged_at": None, "fork": str(fork)}
        self.pulls.append(request)
        self.push(request)
        return request

    def push(self, request):
        head = request["head"]
        head["sha"] = git(request["fork"], "rev-parse", "HEAD")
        git(request["fork"], "push", "--force", "origin", f"HEAD:refs/pull/{request['number']}/head")
        run = {"head_sha": head["sha"], "head_branch": head["ref"], "head_repository": head["repo"]}
        self.runs.append(run | {"created_at": self.now.isoformat()})

    def update_branch(self, request, how="--no-rebase"):
        with self.acting(request["user"]["login"], "github", self.now):
            git(request["fork"], "pull", how, "--no-edit", "origin", "main")
        self.push(request)

    def merge(self, request, *, squash=False):
        folder = self.clone()
        git(folder, "fetch", "origin", f"pull/{request['number']}/head")
        with self.acting("org"):
            git(folder, "merge", *(["--squash"] if squash else ["--no-ff", "--no-commit"]), "FETCH_HEAD")
        self.commit(folder, "Merge", request["user"]["login"] if squash else "org", "github", self.now)
        git(folder, "push")
        request |= {"merged_at": self.now.isoformat(), "merge_commit_sha": git(folder, "rev-parse", "HEAD")}
        self.merged[request["merge_commit_sha"]] = request

    def register(self, folder=None):
        """What `accept --github` makes of main: the accounts, the days of entry, and its warnings."""
        with chdir(folder := folder or self.clone()):
            done = leaderboard("accept", "--github")
        assert done.code == 0, done.err
        register = tomllib.loads((folder / "register.toml").read_text("utf-8"))
        days = {run["team"]: (run["entered"] - START).days for run in register["runs"]}
        return register["teams"], days, done.err

    # Workflows

    def check(self, request):
        done = self.workflow("submissions.yml", {"workflow_run": {"head_sha": request["head"]["sha"]}})
        assert self.statuses[request["head"]["sha"]] == ("failure" if done.code else "success")
        return done

    def deploy(self):
        """The final board as Pages serves it."""
        done = self.workflow("pages.yml")
        assert done.code == 0, done
        self.log = done.out
        return json.loads(self.served("standings.json"))["boards"][0]

    def workflow(self, name, event=None, cause="push"):
        """Runs main's steps. The result is that of the first to fail, or else the last, with all output."""
        workspace, self.temp = self.clone(), self.fresh("temp")
        self.temp.mkdir()
        context = {"github": {"token": "t", "event": event}, "runner": {"temp": self.temp}, "job": {}}
        context["steps"] = defaultdict(
            lambda: {"outputs": {"artifact-id": 7, "page_url": f"{self.url}/site/"}}
        )

        def filled(text):
            return re.sub(r"\$\{\{ ([\w.-]+).*? }}", lambda found: str(lookup(context, found[1])), text)

        (job,) = yaml.safe_load((workspace / ".github/workflows" / name).read_bytes())["jobs"].values()
        env = {
            "GITHUB_WORKSPACE": str(workspace),
            "RUNNER_TEMP": str(self.temp),
            "GITHUB_RUN_ID": self.temp.name,
        }
        env |= {"ACTIONS_ID_TOKEN_REQUEST_URL": f"{self.url}/token", "ACTIONS_ID_TOKEN_REQUEST_TOKEN": "r"}
        env |= {"GITHUB_SERVER_URL": "https://example.org", "PATH": f"{self.root}/bin:{os.environ['PATH']}"}
        env["GITHUB_EVENT_NAME"] = cause
        done = Outcome(0, "", "")
        for step in job["steps"]:
            context["job"]["status"] = "failure" if done.code else "success"
            if done.code and step.get("if") != "always()":
                continue
            if step.get("with", {}).get("path") == "secret":
                shutil.copytree(self.office / "secret", workspace / "secret")
            if "deploy-pages" in step.get("uses", ""):
                self.publish(git(workspace, "rev-parse", "HEAD"))
            if not step.get("run", "pip install").startswith("pip install"):
                own = {key: filled(value) for key, value in (job["env"] | step.get("env", {})).items()}
                with (
                    patch.dict(os.environ, env | own),
                    chdir(filled(step.get("working-directory", str(workspace)))),
                ):
                    outcome = command(step["run"])
                done = done if done.code else outcome._replace(out=done.out + outcome.out)
        return done


def lookup(value, dotted):
    for key in dotted.split("."):
        value = value[key]
    return value


def command(text):
    """`leaderboard` runs in this process, which is quicker and lets the test set its clock."""
    if text.startswith("leaderboard "):
        return leaderboard(*map(os.path.expandvars, shlex.split(text)[1:]))
    done = subprocess.run(["bash", "-e", "-c", text], capture_output=True, text=True)
    return Outcome(done.returncode, done.stdout, done.stderr)
