"""The request rate of a real build, beside a bare aiohttp loop on the same loopback server.

Both are timed by the server, from the first request to the last reply.
"""

import argparse
import asyncio
import tempfile
from pathlib import Path

import aiohttp

from benchmarks.workload import model_server, run_build, take_traffic, write_rows


async def bare_loop(base_url: str, requests: int, size: int, concurrency: int) -> None:
    prompt = "The depot stores 1234 crates".ljust(size, ".")
    body = {"model": "bench", "messages": [{"role": "user", "content": prompt}]}
    left = iter(range(requests))

    async def send_until_done(session: aiohttp.ClientSession) -> None:
        for _ in left:
            async with session.post(f"{base_url}/chat/completions", json=body) as response:
                await response.json()

    async with aiohttp.ClientSession(connector=aiohttp.TCPConnector(limit=0)) as session:
        await asyncio.gather(*(send_until_done(session) for _ in range(concurrency)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=12_000)
    parser.add_argument("--concurrency", type=int, nargs="+", default=[64, 256])
    parser.add_argument("--share", type=float, default=0.5, help="of rows that make a request")
    parser.add_argument("--delay", type=float, default=0.2, help="seconds that a reply takes")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder, model_server(arguments.delay) as base_url:
        rows = Path(folder, "rows.jsonl")
        write_rows(rows, arguments.rows)
        for concurrency in arguments.concurrency:
            model = {"base_url": base_url, "concurrency": concurrency}
            out = Path(tempfile.mkdtemp(dir=folder), "dataset")
            build = run_build(rows, out, model, arguments.rows, arguments.share)
            ours = take_traffic(base_url)
            requests, size = int(ours.requests), int(ours.request_bytes / ours.requests)
            asyncio.run(bare_loop(base_url, requests, size, concurrency))
            bare = take_traffic(base_url)
            print(
                f"concurrency {concurrency}: {ours.rate / bare.rate:.0%} of the bare loop "
                f"({ours.rate:.0f} against {bare.rate:.0f} requests/s; "
                f"ideal {concurrency / arguments.delay:.0f})\n"
                f"  {requests:,} requests of {size:,} bytes, {build.kept:,} rows kept, "
                f"{1000 * build.cpu_seconds / requests:.1f} ms of CPU a request, all included\n"
                f"  {ours.first_request - build.started:.1f} s before the first request, "
                f"{build.ended - ours.last_reply:.1f} s after the last reply",
                flush=True,
            )


if __name__ == "__main__":
    main()
