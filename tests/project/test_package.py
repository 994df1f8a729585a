"""The Debian package and the tarball, each unpacked outside the checkout."""

import shutil
import subprocess

import pytest

from installed import record_print_and_view
from recording import BUILD, open_folder

FILES = [
    "bin/tokay",
    "include/tokay.h",
    "lib/libtokay.so",
    "lib/pkgconfig/tokay.pc",
    "lib/cmake/tokay/tokay-config.cmake",
    "share/man/man1/tokay-record.1",
    "share/bash-completion/completions/tokay",
    "share/zsh/vendor-completions/_tokay",
    "share/fish/vendor_completions.d/tokay.fish",
    "share/doc/tokay/LICENSE",
]


@pytest.fixture(scope="module")
def packages():
    if not shutil.which("dpkg-shlibdeps") or not (BUILD / "src" / "cli" / "share").is_dir():
        pytest.skip("this machine or this build makes no packages")
    for place in open_folder():
        subprocess.run(["cpack", "--config", BUILD / "CPackConfig.cmake", "-B", place], check=True)
        yield place


def check_prefix(prefix, folder):
    assert [name for name in FILES if not (prefix / name).exists()] == []
    record_print_and_view(prefix, folder)


def test_the_debian_package(packages, folder):
    (package,) = packages.glob("*.deb")
    depends = subprocess.check_output(["dpkg-deb", "--field", package, "Depends"], text=True)
    for library in (
        "libc6",
        "libdw",
        "libzstd",
        "libmicrohttpd",
        "libcurl",
        "libcapstone",
        "libdebuginfod",
    ):
        assert library in depends
    subprocess.run(["dpkg-deb", "--extract", package, folder / "root"], check=True, umask=0o022)
    check_prefix(folder / "root" / "usr", folder)


def test_the_tarball(packages, folder):
    (tarball,) = packages.glob("*.tar.gz")
    subprocess.run(["tar", "-xf", tarball, "-C", folder], check=True)
    (prefix,) = folder.glob("tokay-*")
    check_prefix(prefix.rename(folder / "elsewhere"), folder)
