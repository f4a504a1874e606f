"""The real Searchkit, from npm, as the application."""

import json
import shutil
import subprocess
from pathlib import Path

DOCUMENTS = {
    "ferry": {
        "title": "Ferry times",
        "kind": "travel",
        "text": "Book early. The night ferry sails at nine. Dogs go free.",
    },
    "fares": {"title": "Ferry fares", "kind": "prices", "text": "A return costs six pounds."},
}


def test_searchkit_gets_snippets_with_only_its_host_changed(engine_url, make_index, start_proxy, tmp_path):
    application = shutil.copytree(Path(__file__).with_name("searchkit"), tmp_path / "application")
    subprocess.run(
        ["npm", "install", "--ignore-scripts", "--no-audit", "--prefer-offline"], cwd=application, check=True
    )
    index = make_index(DOCUMENTS)

    def search(host):
        printed = subprocess.check_output(["node", application / "search.cjs", host, index, "night ferry"])
        (result,) = json.loads(printed)["results"]
        del result["processingTimeMS"]
        return [hit.pop("_snippetResult").get("text", {}).get("value") for hit in result["hits"]], result

    fragments, before = search(engine_url)
    snippets, after = search(start_proxy("--url", engine_url).url)
    assert snippets[0].replace("</mark> <mark>", " ") == "The <mark>night ferry</mark> sails at nine."
    assert snippets[0] != fragments[0]
    assert (fragments[1], snippets[1]) == (None, "A return costs six pounds.")  # it matched on its title alone
    assert after == before
    assert after["facets"]["kind"]
