"""Running the explorer on this computer alone."""

import socket
import threading
import webbrowser
from collections.abc import Callable, Iterable
from contextlib import suppress

from insemb import progress
from insemb.errors import InsembError, require_extra
from insemb.storage import PathLike

DEFAULT_PORT = 8724


def _listen(host: str, port: int | None) -> socket.socket:
    try:
        listener = socket.create_server((host, DEFAULT_PORT if port is None else port))
    except (OSError, OverflowError) as error:
        if port is None:
            return _listen(host, 0)
        cause = str(getattr(error, "strerror", None) or error).partition(" (")[0].rstrip(".")
        raise InsembError(f"Cannot use port {port}: {cause}. Choose another with --port, or leave it out.") from error
    # asyncio leaves this off for a socket that it is handed, and then each answer waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _announce(address: str) -> None:
    progress.say(f"The explorer is at {address}. Stop it with Ctrl+C.")


def serve(
    *,
    severity: PathLike | Iterable[PathLike] = (),
    port: int | None = None,
    browser: bool = True,
    ready: Callable[[str], object] = _announce,
    home: PathLike | None = None,
) -> None:
    """Serve the explorer until Ctrl+C. `severity` names saved severity models, and `ready` is told the address.

    Without a `port` it takes 8724, or any free one if that is in use.
    """
    require_extra("web", "The explorer", "fastapi", "uvicorn")
    import uvicorn
    from threadpoolctl import threadpool_limits

    from insemb.web.app import create_app
    from insemb.web.guards import LOOPBACK

    app = create_app(severity=severity, home=home)
    config = uvicorn.Config(app, log_config=None, access_log=False, proxy_headers=False, ws="none", lifespan="off")
    # Each question has a thread. With several at once, the matrix library's own threads only fight over the cores.
    with _listen(LOOPBACK, port) as listener, threadpool_limits(1, "blas"), suppress(KeyboardInterrupt):
        address = f"http://{LOOPBACK}:{listener.getsockname()[1]}/"
        ready(address)
        if browser:  # Some browsers hold their caller until they are closed.
            threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
        # A notebook's own thread already runs an event loop, so the server has another.
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=[[listener]], daemon=True)
        thread.start()
        try:
            while thread.is_alive():
                thread.join(0.2)  # On Windows, Ctrl+C ends no endless wait.
        finally:
            server.should_exit = True
            thread.join(5)
