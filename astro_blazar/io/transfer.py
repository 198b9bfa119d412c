"""One HTTP request, bounded in time and size, and repeated while there is hope."""

import os
import time
from contextlib import suppress
from urllib.parse import urlsplit

import requests
import tenacity
from urllib3.exceptions import InvalidHeader, MaxRetryError
from urllib3.util import Retry

from astro_blazar.errors import DownloadError, InputError

ATTEMPTS = 4
FIRST_BACKOFF_SECONDS = 0.5
MAX_WAIT_SECONDS = 120
MAX_REPLY_BYTES = 128 * 2**20
# The whole reply may take this many time-outs, so that a trickle cannot go on for ever.
TIMEOUTS_PER_REPLY = 10
UNREACHABLE_SECONDS = 30
_RETRY_STATUS = (408, 429, 500, 502, 503, 504)
_unreachable_until: dict[str, float] = {}


class _Passing(DownloadError):
    """A failure that a later attempt may not meet."""

    retry_after = 0.0


def get(url: str) -> bytes:
    """The body of ``url``, or a `DownloadError`."""
    host = urlsplit(url).netloc
    # With no network, a watchlist should not sit through the retries once for every source.
    if time.monotonic() < _unreachable_until.get(host, 0):
        raise DownloadError(f"cannot reach {host}")
    retrying = tenacity.Retrying(
        retry=tenacity.retry_if_exception_type(_Passing),
        stop=tenacity.stop_after_attempt(ATTEMPTS),
        wait=_wait,
        reraise=True,
    )
    try:
        return retrying(_attempt, url, host)
    except _Passing as error:
        if _never_connected(error.__cause__):
            _unreachable_until[host] = time.monotonic() + UNREACHABLE_SECONDS
        raise DownloadError(f"{error}, in {ATTEMPTS} attempts") from error


def _wait(state: tenacity.RetryCallState) -> float:
    asked = getattr(state.outcome and state.outcome.exception(), "retry_after", 0.0)
    return max(asked, tenacity.wait_exponential(FIRST_BACKOFF_SECONDS)(state))


def _never_connected(error: BaseException | None) -> bool:
    return isinstance(error, requests.ConnectionError) and isinstance(error.args[0], MaxRetryError)


def _timeout() -> float:
    text = os.environ.get("ASTRO_BLAZAR_TIMEOUT", "60")
    with suppress(ValueError):
        if 0 < float(text) < 1e6:
            return float(text)
    raise InputError(f"ASTRO_BLAZAR_TIMEOUT must be a number of seconds, not {text!r}")


def _attempt(url: str, host: str) -> bytes:
    timeout = _timeout()
    deadline = time.monotonic() + TIMEOUTS_PER_REPLY * timeout
    body = bytearray()
    try:
        headers = {"User-Agent": "astro_blazar"}
        with requests.get(url, headers=headers, stream=True, timeout=timeout) as response:
            _check_status(response, host)
            for chunk in response.iter_content(2**12):
                body += chunk
                if len(body) > MAX_REPLY_BYTES:
                    raise DownloadError(f"{host} sent over {MAX_REPLY_BYTES // 2**20} MiB")
                if time.monotonic() > deadline:
                    raise DownloadError(f"{host} sends too slowly")
    except (requests.ConnectionError, requests.exceptions.ChunkedEncodingError) as error:
        cause = "cannot reach" if _never_connected(error) else "lost the connection to"
        raise _Passing(f"{cause} {host}") from error
    except requests.Timeout as error:
        raise _Passing(f"{host} did not answer within {timeout:g} s") from error
    except requests.RequestException as error:
        raise DownloadError(f"cannot download from {host or url}: {error}") from error
    return bytes(body)


def _check_status(response: requests.Response, host: str) -> None:
    if response.ok:
        return
    message = f"{host} answered HTTP {response.status_code} {response.reason}"
    if response.status_code not in _RETRY_STATUS:
        raise DownloadError(message)
    failure = _Passing(message)
    with suppress(InvalidHeader):
        failure.retry_after = Retry().parse_retry_after(response.headers.get("Retry-After", "0"))
    if failure.retry_after > MAX_WAIT_SECONDS:
        raise DownloadError(f"{message}, and asks to wait {failure.retry_after:.0f} s")
    raise failure
