import gzip
import socket
import threading
import time
from itertools import pairwise

import pytest
from local_server import LocalServer
from newsroom import HTML, feed, page, story

from insemb import InsembError, news
from insemb.sources.press import crawler, guard


def collect(newsroom, *links, **options):
    newsroom.files["/feed"] = feed(*((f"Story {link}", link, time.time()) for link in links))
    return news.collect(sources=news.Sources([f"{newsroom.url}/feed"], **options))


def test_which_addresses_are_public():
    private = "10.1.2.3 127.0.0.1 169.254.1.1 100.64.0.1 0.0.0.0 224.0.0.1"
    private += " ::1 fe80::1 fd00::1 ::ffff:10.0.0.1 64:ff9b::a00:1 2002:a00:1::"
    assert not any(map(guard.is_public, private.split()))
    assert all(map(guard.is_public, ["93.184.216.34", "2a00:1450::1", "64:ff9b::5db8:d822"]))
    assert all(map(guard.is_internal_name, ["intranet", "wiki.corp", "a.localhost.", "10.0.0.0x1"]))
    assert not guard.is_internal_name("www.nu.nl")


def test_no_link_or_redirect_leads_to_a_private_host_that_was_not_named(newsroom, server):
    server.files["/a"] = lambda _: (200, HTML, page("Inside", story(1)))
    inside = f"http://localhost:{server.server_port}/a"
    newsroom.files["/hop"] = lambda _: (302, {"Location": inside}, b"")
    newsroom.files["/file"] = lambda _: (302, {"Location": f"ftp://127.0.0.1:{server.server_port}/a"}, b"")
    links = inside, f"{newsroom.url}/hop", f"{newsroom.url}/file"
    assert collect(newsroom, *links).unread == {guard.PRIVATE: 2, "it is no web address": 1}
    assert not server.requests
    assert collect(newsroom, *links, hosts=["localhost"]).pages == 2


def test_the_proxy_may_be_private_and_what_lies_behind_it_may_not(newsroom, server, monkeypatch):
    resolve = socket.getaddrinfo

    def only_loopback(host, *arguments, **options):
        if host != "127.0.0.1":
            raise socket.gaierror("unknown name")
        return resolve(host, *arguments, **options)

    monkeypatch.setattr(socket, "getaddrinfo", only_loopback)
    monkeypatch.setenv("http_proxy", server.url)
    server.files["http://paper.example/a"] = lambda _: (200, HTML, page("Outside", story(1)))
    result = collect(newsroom, "http://paper.example/a", "http://intranet/a")
    assert (result.pages, result.unread) == (1, {guard.PRIVATE: 1})
    assert all("paper.example" in path for _, path, _ in server.requests)


def test_robots_txt_sets_what_is_read_and_how_fast(newsroom):
    moments = []
    newsroom.files["/robots.txt"] = b"User-agent: *\nCrawl-delay: 0.15\nDisallow: /*/paid\n"
    newsroom.files["/hop"] = lambda _: (301, {"Location": "/b/paid"}, b"")
    for name in "123":
        newsroom.files[f"/{name}"] = lambda _: (moments.append(time.monotonic()) or 200, HTML, page("T", story(1)))
    result = collect(newsroom, *(f"{newsroom.url}/{path}" for path in ("1", "2", "3", "a/paid", "hop")))
    assert result.unread == {"robots.txt forbids it": 2} and not [p for p in newsroom.fetched("/") if "paid" in p]
    assert len(newsroom.fetched("/robots.txt")) == 1
    assert len(moments) == 3 and min(b - a for a, b in pairwise(moments)) >= 0.15


def test_a_host_whose_robots_txt_fails_is_left_alone(newsroom, server):
    server.faults["/robots.txt"] = [{"status": 503}] * 9
    assert collect(newsroom, f"{server.url}/a").unread == {"HTTP 503": 1}
    assert {path for _, path, _ in server.requests} == {"/robots.txt"}


def test_a_long_retry_after_holds_for_the_whole_host(newsroom, server):
    server.faults["/a"] = [{"status": 429, "headers": {"Retry-After": 3000}}]
    assert not collect(newsroom, f"{server.url}/a", f"{server.url}/b").pages
    assert [path for _, path, _ in server.requests] == ["/robots.txt", "/a"]


def test_hosts_are_read_at_once(newsroom):
    meeting = threading.Barrier(2, timeout=20)
    with LocalServer() as other:
        for site in (newsroom, other):
            site.files["/a"] = lambda _: (200, HTML, page("T", story(meeting.wait())))
        assert collect(newsroom, f"{newsroom.url}/a", f"{other.url}/a").pages == 2


def test_size_is_capped_packed_or_not(newsroom):
    huge = b" " * (crawler.PAGE_BYTES + 1)
    zipped = HTML | {"Content-Encoding": "gzip"}
    newsroom.files["/big"] = huge
    newsroom.files["/packed"] = lambda _: (200, zipped, gzip.compress(huge))
    newsroom.files["/fine"] = lambda _: (200, zipped, gzip.compress(page("T", story(1))))
    newsroom.files["/loop"] = lambda _: (302, {"Location": "/loop"}, b"")
    result = collect(newsroom, *(f"{newsroom.url}/{path}" for path in ("big", "packed", "fine", "loop")))
    assert (result.pages, result.unread) == (1, {"it is over 5 MB": 2, "it redirects in a circle": 1})


@pytest.mark.parametrize("start", [b"HTTP/1.0 200 OK\r\nX-Slow: ", b"HTTP/1.0 200 OK\r\n\r\n"])
def test_time_is_capped_for_a_reply_that_trickles(start):
    def trickle():
        with listener.accept()[0] as connection, pytest.raises(OSError):
            connection.sendall(start)
            for _ in range(1000):
                connection.sendall(b"x")
                time.sleep(0.01)

    with socket.create_server(("127.0.0.1", 0)) as listener:
        (thread := threading.Thread(target=trickle)).start()
        with pytest.raises(InsembError, match=r"took over 0\.2 s"):
            guard.get(f"http://127.0.0.1:{listener.getsockname()[1]}/", {"127.0.0.1"}, 1 << 20, 0.2)
        thread.join()
