"""A small index that the bridge's tests share, and one loaded model."""

import functools

import pytest

from snippetizer import rewrite

ARTICLES = {
    "ferry": {
        "title": "Crossings",
        "status": "open",
        "body": "The harbour is quiet in winter. The night ferry sails at nine. "
        "Dogs travel free & bicycles cost two pounds.",
    },
    "fares": {
        "title": "Fares",
        "status": "open",
        "body": "Tickets are sold at the pier. A ferry ticket costs six pounds.",
    },
    "trains": {
        "title": "Trains",
        "status": "closed",
        "body": "The last train leaves at ten. It stops at every station.",
    },
}


@pytest.fixture(scope="session")
def articles(make_index):
    return make_index(ARTICLES)


@pytest.fixture(scope="session")
def load_writer():
    return functools.cache(rewrite.load_writer)


@pytest.fixture(autouse=True)
def one_model(monkeypatch, load_writer):
    """Each new wrapper would load it again, which takes longer than most tests. Caches of drafts stay apart."""
    monkeypatch.setattr(rewrite, "load_writer", load_writer)
