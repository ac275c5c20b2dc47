import time
from concurrent.futures import ThreadPoolExecutor

from genel.storage.store import Store


def test_of_several_that_find_a_cache_cold_one_builds_it_and_the_others_wait(tmp_path):
    builds = []

    def build(files):
        builds.append(files)
        time.sleep(0.1)
        (files / "table").write_text("rows")

    with ThreadPoolExecutor(3) as pool:
        opened = list(pool.map(Store("cache", 1, "").open_or_build, [tmp_path / "cache"] * 3, [build] * 3))
    assert [files for _, files in opened] == builds * 3
