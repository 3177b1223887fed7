import gzip

import pytest

from insemb.errors import InsembError
from insemb.sources.noaa import download_years

TABLE = gzip.compress(b"EVENT_ID,EVENT_TYPE\n1,Hail\n")


def publish(server, *revisions, body=TABLE):
    names = [f"StormEvents_details-ftp_v1.0_{revision}.csv.gz" for revision in revisions]
    others = [name.replace("details", "fatalities") for name in names]
    server.files["/"] = "".join(f'<a href="{name}">{name}</a>' for name in names + others).encode()
    server.files.update({f"/{name}": body for name in names})
    return names


def test_the_latest_revision_is_downloaded_once(server, home):
    new, _, other = publish(server, "d2019_c20240117", "d2019_c20190617", "d2020_c20240101")
    server.faults[f"/{new}"] = [{"status": 503}, {"cut": 10}]
    paths = download_years([2020, 2019], mirror=server.url)
    assert paths == [home / "downloads" / "noaa" / name for name in (other, new)]
    assert paths[1].read_bytes() == TABLE
    server.requests.clear()
    assert download_years([2019], mirror=server.url) == paths[1:]
    assert [path for _, path, _ in server.requests] == ["/"]


def test_files_already_here_serve_when_the_server_does_not(server):
    publish(server, "d2019_c20190617")
    earlier = download_years([2019], mirror=server.url)
    publish(server, "d2019_c20240117", body=b"<html>Blocked</html>")
    assert download_years([2019], mirror=server.url) == earlier
    server.faults["/"] = [{"status": 503}] * 6
    assert download_years([2019], mirror=server.url) == earlier
    with pytest.raises(InsembError, match="HTTP 503"):
        download_years([2019, 2020], mirror=server.url)


@pytest.mark.parametrize("body", [b"<html>Blocked</html>", TABLE[:-4], b""])
def test_a_broken_file_is_not_kept(server, home, body):
    publish(server, "d2019_c20190617", body=body)
    with pytest.raises(InsembError, match="the reply is no"):
        download_years([2019], mirror=server.url)
    assert not list(home.rglob("*.gz*"))


def test_a_year_that_is_not_listed(server):
    publish(server, "d2019_c20190617", "d2020_c20240101")
    with pytest.raises(InsembError, match=r"no Storm Events for 1900. Choose from 2019 to 2020"):
        download_years([1900], mirror=server.url)
