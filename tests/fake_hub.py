"""A loopback stand-in for the Hugging Face Hub: enough for commits, loading and streaming.

The Hub's clients read their settings on import, so run them in a subprocess with `hub.env(home)`.
"""

import base64
import hashlib
import json
import os
import re
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import PurePosixPath
from urllib.parse import parse_qs, unquote, urlsplit

TOKEN = "hf_stand_in"
REPO = r"datasets/([^/]+/[^/]+)"


class FakeHub:
    def __init__(self):
        self.repos = {}  # name -> {path: bytes}
        self.private = {}
        self.commits = []
        self.uploads = {}
        self.fail_commit_with = None
        self._server = ThreadingHTTPServer(("127.0.0.1", 0), _Handler)
        self._server.hub = self
        self.url = f"http://127.0.0.1:{self._server.server_port}"

    def __enter__(self):
        threading.Thread(target=self._server.serve_forever, args=(0.01,), daemon=True).start()
        return self

    def __exit__(self, *_):
        self._server.shutdown()
        self._server.server_close()

    def env(self, home, token=TOKEN):
        ours = {
            "HF_ENDPOINT": self.url,
            "HF_HOME": str(home),
            "HF_HUB_DISABLE_XET": "1",
            "HF_HUB_DISABLE_TELEMETRY": "1",
            "HF_UPDATE_DOWNLOAD_COUNTS": "0",
        }
        inherited = {key: value for key, value in os.environ.items() if not key.startswith("HF_")}
        return inherited | ours | ({"HF_TOKEN": token} if token else {})

    def head(self, repo):
        return hashlib.sha1(repr(sorted(self.repos[repo].items())).encode()).hexdigest()


def _entry(path, content):
    oid = hashlib.sha1(b"blob %d\0" % len(content) + content).hexdigest()
    entry = {"type": "file", "path": path, "size": len(content), "oid": oid}
    if path.endswith(".parquet"):
        sha = hashlib.sha256(content).hexdigest()
        entry["lfs"] = {"oid": sha, "size": len(content), "pointerSize": 130}
    return entry


class _Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def route(self):
        self.hub = self.server.hub
        url = urlsplit(self.path)
        self.query = parse_qs(url.query)
        self.body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
        routes = {
            r"/api/repos/create": self.create,
            r"/api/validate-yaml": lambda: self.send({}),
            r"/upload/(\w+)": self.upload,
            rf"/api/{REPO}/preupload/main": self.preupload,
            rf"/{REPO}\.git/info/lfs/objects/batch": self.lfs_batch,
            rf"/api/{REPO}/commit/main": self.commit,
            rf"/api/{REPO}(?:/revision/\w+)?": self.info,
            rf"/api/{REPO}/tree/\w+/?(.*)": self.tree,
            rf"/{REPO}/resolve/\w+/(.+)": self.resolve,
        }
        for pattern, handle in routes.items():
            if match := re.fullmatch(pattern, unquote(url.path)):
                if REPO in pattern and match[1] not in self.hub.repos:
                    return self.missing("RepoNotFound")
                return handle(*match.groups())
        return self.missing("EntryNotFound")

    do_GET = do_HEAD = do_POST = do_PUT = route

    def send(self, body, status=200, headers=()):
        body = body if isinstance(body, bytes) else json.dumps(body).encode()
        self.send_response(status)
        for name, value in {"Content-Length": len(body), **dict(headers)}.items():
            self.send_header(name, str(value))
        self.end_headers()
        if self.command != "HEAD":
            self.wfile.write(body)

    def missing(self, code):
        self.send({"error": code}, 404, {"X-Error-Code": code})

    def create(self):
        if self.headers.get("Authorization") != f"Bearer {TOKEN}":
            return self.send({"error": "Invalid credentials"}, 401)
        asked = json.loads(self.body)
        repo = f"{asked['organization']}/{asked['name']}"
        self.hub.repos.setdefault(repo, {".gitattributes": b"*.parquet filter=lfs\n"})
        self.hub.private[repo] = bool(asked.get("private") or asked.get("visibility") == "private")
        return self.send({"url": f"{self.hub.url}/datasets/{repo}"})

    def preupload(self, repo):
        files = [
            {
                "path": file["path"],
                "uploadMode": "lfs" if file["path"].endswith(".parquet") else "regular",
                "shouldIgnore": False,
            }
            for file in json.loads(self.body)["files"]
        ]
        self.send({"files": files})

    def lfs_batch(self, repo):
        objects = [
            wanted | {"actions": {"upload": {"href": f"{self.hub.url}/upload/{wanted['oid']}"}}}
            for wanted in json.loads(self.body)["objects"]
        ]
        self.send({"objects": objects})

    def upload(self, oid):
        self.hub.uploads[oid] = self.body
        self.send({})

    def commit(self, repo):
        header, *lines = map(json.loads, self.body.splitlines())
        stale = header["value"].get("parentCommit") not in (None, self.hub.head(repo))
        if stale or self.hub.fail_commit_with:
            return self.send({"error": "refused"}, self.hub.fail_commit_with or 412)
        files = self.hub.repos[repo]
        for line in lines:
            value = line["value"]
            if line["key"] == "deletedFile":
                del files[value["path"]]
            elif line["key"] == "lfsFile":
                files[value["path"]] = self.hub.uploads[value["oid"]]
            else:
                files[value["path"]] = base64.b64decode(value["content"])
        self.hub.commits.append(lines)
        head = self.hub.head(repo)
        url = f"{self.hub.url}/datasets/{repo}/commit/{head}"
        return self.send({"commitUrl": url, "commitOid": head})

    def info(self, repo):
        siblings = [{"rfilename": path} for path in self.hub.repos[repo]]
        private = self.hub.private.get(repo, False)
        self.send(
            {"id": repo, "sha": self.hub.head(repo), "private": private, "siblings": siblings}
        )

    def tree(self, repo, folder):
        files = self.hub.repos[repo]
        folders = {str(parent) for path in files for parent in PurePosixPath(path).parents[:-1]}
        if folder and folder not in folders:
            return self.missing("EntryNotFound")
        entries = [_entry(path, content) for path, content in files.items()]
        entries += [{"type": "directory", "path": path, "size": 0, "oid": "0"} for path in folders]
        deep = self.query.get("recursive", [""])[0].lower() == "true"
        reach = slice(None if deep else 1)
        under = PurePosixPath(folder)
        return self.send([e for e in entries if under in PurePosixPath(e["path"]).parents[reach]])

    def resolve(self, repo, path):
        content = self.hub.repos[repo].get(path)
        if content is None:
            return self.missing("EntryNotFound")
        headers = {
            "ETag": f'"{_entry(path, content)["oid"]}"',
            "X-Repo-Commit": self.hub.head(repo),
        }
        if wanted := re.fullmatch(r"bytes=(\d+)-(\d*)", self.headers.get("Range", "")):
            return self.send(
                content[int(wanted[1]) : int(wanted[2] or len(content)) + 1], 206, headers
            )
        return self.send(content, headers=headers)
