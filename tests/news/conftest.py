import pytest
from newsroom import Newsroom

from insemb.sources.press import crawler, searches


@pytest.fixture(autouse=True)
def newsroom(monkeypatch):
    """Stands in for both search services, so that no test can reach the real ones."""
    with Newsroom() as running:
        monkeypatch.setenv("INSEMB_GDELT_URL", f"{running.url}/gdelt")
        monkeypatch.setenv("INSEMB_RSS_URL", f"{running.url}/rss/search")
        monkeypatch.setenv("no_proxy", "127.0.0.1,localhost")
        monkeypatch.setattr(crawler, "PAUSE", 0)
        for service in searches.SERVICES.values():
            monkeypatch.setattr(service, "pause", 0)
        yield running
