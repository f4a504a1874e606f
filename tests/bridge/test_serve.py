"""Running the proxy: its settings, TLS, workers, metrics, and its life and the engine's."""

import json
import socket
import ssl
import threading
from concurrent.futures import ThreadPoolExecutor

import pytest
import trustme
import urllib3
from click.testing import CliRunner
from prometheus_client.parser import text_string_to_metric_families

from snippetizer.cli import main
from tests.fixtures.proxy import free_port, serving

SEARCH = {"query": {"match": {"body": "ferry"}}, "ext": {"snippetizer": {}}}


def search(proxy, index, http=urllib3, **more):
    return http.request("POST", f"{proxy.url}/{index}/_search", json=SEARCH, retries=False, timeout=60, **more)


def metric(proxy, name, **labels):
    text = urllib3.request("GET", f"{proxy.url}/_snippetizer/metrics", headers={"Connection": "close"}).data.decode()
    samples = [sample for family in text_string_to_metric_families(text) for sample in family.samples]
    return sum(each.value for each in samples if each.name == name and labels.items() <= each.labels.items())


def test_a_flag_wins_over_a_variable_and_a_variable_over_the_file(engine_url, articles, tmp_path):
    file = tmp_path / "settings.toml"
    file.write_text(f'url = "{engine_url}"\nfields = ["title"]\nmethod = "abstractive"\nmax_chars = 20')
    env = {"SNIPPETIZER_SETTINGS": str(file), "SNIPPETIZER_FIELD": "body title", "SNIPPETIZER_METHOD": "auto"}
    with serving("--method", "extractive", env=env) as proxy:
        snippet = search(proxy, articles).json()["hits"]["hits"][0]["snippet"]
    assert (snippet["method"], snippet["fallback_reason"], snippet["truncated"]) == ("extractive", None, True)
    assert "ferry" in snippet["text"]


def test_metrics_add_up_across_workers(engine_url, articles):
    with serving("--url", engine_url, "--field", "body", "--method", "extractive", "--workers", 2) as proxy:
        with ThreadPoolExecutor(4) as pool:
            list(pool.map(lambda _: search(proxy, articles, headers={"Connection": "close"}), range(20)))
        for _ in range(5):
            assert metric(proxy, "snippetizer_requests_total", kind="search", status="200") == 20
            assert metric(proxy, "snippetizer_snippets_total", method="extractive") == 40
            assert metric(proxy, "snippetizer_search_seconds_count") == 20
    assert proxy.process.returncode == 0


def test_a_dead_engine_gives_502_and_service_returns_with_it(start_relay, articles):
    engine = start_relay()
    with serving("--url", engine.url, "--field", "body", "--method", "extractive") as proxy:
        assert search(proxy, articles).status == 200
        engine.server_close()
        response = search(proxy, articles, headers={"Authorization": "ApiKey hunter2"})
        assert (response.status, response.json()["status"]) == (502, 502)
        assert urllib3.request("GET", f"{proxy.url}/_snippetizer/health").status == 200
        assert metric(proxy, "snippetizer_failures_total", stage="engine") == 1
        start_relay(port=engine.server_port)
        assert search(proxy, articles).status == 200
        assert "engine: no answer" in proxy.log
        assert "hunter2" not in proxy.log
        assert "Traceback" not in proxy.log


def test_a_stop_finishes_the_search_in_hand(start_relay, articles):
    arrived, released = threading.Event(), threading.Event()
    engine = start_relay()
    with (
        serving("--url", engine.url, "--field", "body", "--method", "extractive") as proxy,
        ThreadPoolExecutor() as pool,
    ):
        engine.intercept = lambda request, forward: arrived.set() or (released.wait(30) and forward(request))
        pending = pool.submit(search, proxy, articles)
        assert arrived.wait(30)
        proxy.process.terminate()
        with pytest.raises(urllib3.exceptions.HTTPError):
            while True:
                urllib3.request("GET", f"{proxy.url}/_snippetizer/health", retries=False)
        released.set()
        assert "snippet" in pending.result().json()["hits"]["hits"][0]
        assert proxy.process.wait(30) == 0


def test_a_caller_that_hangs_up_ends_its_request_to_the_engine():
    with socket.create_server(("127.0.0.1", 0)) as engine:
        greeting = threading.Thread(target=lambda: engine.accept()[0].close())
        greeting.start()
        with serving("--url", f"http://127.0.0.1:{engine.getsockname()[1]}", "--method", "extractive") as proxy:
            greeting.join()
            with socket.create_connection(("127.0.0.1", int(proxy.url.rpartition(":")[2]))) as caller:
                caller.sendall(b"GET /_search HTTP/1.1\r\nHost: proxy\r\n\r\n")
                connection, _ = engine.accept()
            connection.settimeout(30)
            with connection, connection.makefile("rb") as stream:
                assert stream.read().startswith(b"GET /_search")  # it returns only when the proxy has closed


def test_tls_works_on_both_sides_and_the_engines_certificate_is_checked(engine_url, articles, tmp_path):
    authority = trustme.CA()
    authority.cert_pem.write_to_path(ca_file := tmp_path / "ca.pem")
    authority.issue_cert("127.0.0.1").private_key_and_cert_chain_pem.write_to_path(cert := tmp_path / "cert.pem")
    http = urllib3.PoolManager(ssl_context=ssl.create_default_context(cafile=ca_file))
    light = ("--method", "extractive", "--field", "body")
    with serving("--url", engine_url, "--tls-cert", cert, "--tls-key", cert, *light) as secure:
        assert search(secure, articles, http).status == 200
        with serving("--url", secure.url, "--ca-file", ca_file, *light) as trusting:
            assert "sails at nine" in json.dumps(search(trusting, articles).json()["hits"]["hits"][1]["snippet"])
        with serving("--url", secure.url, *light) as doubting:
            assert search(doubting, articles).status == 502
            assert "CertificateError" in doubting.log
        http.clear()


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        ([], "--url"),
        (["--url", "127.0.0.1:1"], "such as http://"),
        (["--url", "http://ann:hunter2@127.0.0.1:1"], "no credentials"),
        (["--url", "https://127.0.0.1:1", "--ca-file", "gone.pem"], "gone.pem"),
        (["--url", "http://127.0.0.1:1", "--tls-cert", "gone.pem"], "gone.pem"),
        (["--url", "http://127.0.0.1:1", "--model", "gone", "--workers", "2"], "gone"),
        (["--url", "http://127.0.0.1:1", "--workers", "0"], "workers"),
        (["--settings", "gone.toml"], "gone.toml"),
    ],
    ids=str,
)
def test_a_fault_at_the_start_is_one_clear_line(arguments, cause):
    result = CliRunner().invoke(main, ["serve", "--port", str(free_port()), *arguments])
    assert result.exit_code == 1
    (line,) = result.output.splitlines()
    assert cause in line
    assert "hunter2" not in line


def test_a_port_in_use_is_one_clear_line():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = str(taken.getsockname()[1])
        result = CliRunner().invoke(main, ["serve", "--url", "http://127.0.0.1:1", "--port", port])
    assert result.output.startswith(f"Error: Cannot listen on 127.0.0.1, port {port}: Address already in use")
