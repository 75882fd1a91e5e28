"""Every use of the Docker SDK's private parts. `test_the_sdk_still_has_the_private_parts_that_we_use` guards them."""

from collections.abc import Callable
from typing import Any


def attached_connection(attached: Any) -> tuple[Any, Callable[[], None]]:
    """From the result of `attach_socket`: a socket that can be written to, and the function that closes it."""
    # For a Unix socket or plain TCP, the SDK returns a read-only wrapper.
    connection = getattr(attached, "_sock", attached)
    # The HTTP response holds the connection open, so closing the socket alone would not end the container's input.
    return connection, attached._response.close
