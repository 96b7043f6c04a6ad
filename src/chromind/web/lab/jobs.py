"""Long work in the background, which a page can follow and cancel."""

import asyncio
import logging
import secrets
import threading
from collections import defaultdict
from collections.abc import Callable, Iterable
from concurrent.futures import CancelledError, ThreadPoolExecutor
from typing import Any

from fastapi import APIRouter
from fastapi.responses import JSONResponse

from chromind.errors import ChromindError
from chromind.parallel import Progress
from chromind.tables import plain_data
from chromind.web.lab.messages import page_message

Work = Callable[[Progress], Iterable[object] | None]

_POLL_S = 0.15


class Job:
    """One piece of work. Its `status` is running, and then done, cancelled or failed.

    Whatever the work yields is kept in `parts`, for a page to show before the end.
    """

    def __init__(self, job_id: str, work: Work, thread: ThreadPoolExecutor) -> None:
        self.id = job_id
        self.state: dict[str, Any] = {"status": "running"}
        self.parts: list[Any] = []
        self.cancelled = threading.Event()
        self.future = thread.submit(self._run, work)

    def _report_progress(self, label: str, done: int, total: int) -> None:
        if self.cancelled.is_set():
            raise CancelledError
        self.state = {"status": "running", "label": label, "done": done, "total": total}

    def _run(self, work: Work) -> None:
        try:
            self._report_progress("", 0, 0)
            for part in work(self._report_progress) or ():
                self.parts.append(plain_data(part))
            self.state = {"status": "done"}
        except CancelledError:
            self.state = {"status": "cancelled"}
        except ChromindError as error:
            self.state = {"status": "failed", "detail": page_message(error)}
        except Exception:
            logging.getLogger(__name__).exception("This is a fault in Chromind. Please report it.")
            self.state = {"status": "failed"}


class Jobs:
    """Each page has one thread and one job. A new job cancels and replaces the one before."""

    def __init__(self) -> None:
        self._latest: dict[str, Job] = {}
        self._threads: dict[str, ThreadPoolExecutor] = defaultdict(lambda: ThreadPoolExecutor(1))
        self._starting = threading.Lock()

    def start(self, page: str, work: Work, job_id: str = "") -> dict[str, str]:
        with self._starting:
            self.cancel(page)
            job = self._latest[page] = Job(
                job_id or secrets.token_hex(8), work, self._threads[page]
            )
        return {"job": job.id}

    def cancel(self, page: str) -> None:
        if job := self._latest.get(page):
            job.cancelled.set()

    def running(self, page: str) -> str | None:
        job = self._latest.get(page)
        return job.id if job and not (job.future.done() or job.cancelled.is_set()) else None

    def find(self, job_id: str) -> Job | None:
        return next((job for job in list(self._latest.values()) if job.id == job_id), None)

    def close(self) -> None:
        for page in self._latest:
            self.cancel(page)
        for thread in self._threads.values():
            thread.shutdown()


def job_routes(find: Callable[[str], Job | None]) -> APIRouter:
    router = APIRouter(prefix="/jobs")

    @router.get("/{job_id}")
    async def follow(job_id: str, seen: int = 0) -> JSONResponse:
        """The state and the parts not yet seen, after a moment or as soon as the job ends."""
        job = find(job_id)
        if job is None:
            return JSONResponse({"status": "cancelled", "parts": []})
        if not job.future.done():
            await asyncio.wait([asyncio.wrap_future(job.future)], timeout=_POLL_S)
        return JSONResponse(job.state | {"parts": job.parts[seen:]})

    @router.delete("/{job_id}")
    async def cancel(job_id: str) -> None:
        if job := find(job_id):
            job.cancelled.set()

    return router
