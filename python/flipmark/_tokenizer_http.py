"""What the C code that opens a tokenizer borrows from Python's runtime."""

import http.client
import urllib.parse
import urllib.request


class _EveryAnswer(urllib.request.HTTPErrorProcessor):
    """Leaves redirects and refusals to the caller."""

    def http_response(
        self, request: urllib.request.Request, response: http.client.HTTPResponse
    ) -> http.client.HTTPResponse:
        return response

    https_response = http_response


def exchange(
    url: bytes, token: bytes | None, method: bytes, agent: str, patience: int, limit: int
) -> tuple[int, bytes, str, bytes]:
    """The status, headers, redirect and body of one answer. Any failure is an OSError."""
    try:
        address = urllib.parse.quote(url, safe="%/:?#[]@!$&'()*+,;=")
        request = urllib.request.Request(
            address, None, {"User-Agent": agent}, method=method.decode()
        )
        if token:
            request.add_header("Authorization", "Bearer " + token.decode())
        with urllib.request.build_opener(_EveryAnswer).open(request, timeout=patience) as answer:
            body = answer.read(limit + 1)
            if len(body) > limit or answer.length:
                raise OSError("the file is too large, or was cut short")
            lines = "".join(f"{name}: {value}\n" for name, value in answer.headers.items())
            location = answer.headers["Location"]
            redirect = urllib.parse.urljoin(address, location) if location else ""
            return answer.status, lines.encode(errors="replace"), redirect, body
    except (http.client.HTTPException, ValueError) as error:
        raise OSError(type(error).__name__) from None  # Its words could quote the token.
