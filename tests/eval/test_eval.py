import pytest

from snippetizer import Headliner, Snippetizer

TEXT = "The ferry sails at noon. The bridge opens in May."
PAIRS = [
    {"doc": "d", "query": "ferry", "text": TEXT, "references": ["Ferry sails at noon"], "answers": ["noon"]},
    {"doc": "d", "query": "bridge", "text": TEXT, "references": ["Bridge opens in May"], "answers": ["June"]},
]


def test_scores_are_those_worked_out_by_hand(figures, rows):
    scores = figures("eval", "--pairs", rows("pairs.jsonl", PAIRS), "--method", "extractive")
    assert (scores["pairs"], scores["documents"]) == (2, 1)
    values = {name: estimate["value"] for name, estimate in scores["metrics"].items()}
    assert values["rouge1"] == pytest.approx(100 * 8 / 9)
    assert (values["answer_rate"], values["contains_query"], values["words"], values["from_model"]) == (50, 100, 5, 0)


def test_offset_queries_score_low_only_for_a_method_that_uses_the_query(figures, rows):
    def offset(pairs):
        found = figures("eval", "--pairs", rows("pairs.jsonl", pairs), "--method", "first-query-sentence")
        return found["offset_queries"]["rouge1"]

    alone = {"doc": "alone", "query": "tide", "text": "The tide is out.", "references": ["Nothing alike"]}
    used = offset([*PAIRS, alone])
    assert (used["a"], used["b"]) == (pytest.approx(100 * 8 / 9), 0)
    assert offset([pair | {"query": "zeppelin"} for pair in PAIRS])["difference"] == 0


def test_the_signature_changes_with_the_data_and_the_settings(figures, rows):
    def signatures(pairs, *options):
        found = figures("eval", "--pairs", rows("pairs.jsonl", pairs), "--method", "extractive", *options)
        return found["signature"], found["arm"]["signature"]

    data, arm = signatures(PAIRS)
    assert signatures(PAIRS) == (data, arm)
    assert signatures([PAIRS[0], PAIRS[1] | {"references": ["Another"]}])[0] != data
    assert signatures(PAIRS, "--max-chars", 80)[1] != arm


def test_every_snippet_of_auto_is_the_models_or_has_a_reason(figures, demo):
    scores = figures("eval", "--pairs", demo / "pairs.jsonl")
    from_model = scores["metrics"]["from_model"]["value"] / 100 * scores["pairs"]
    assert from_model > 0
    assert from_model + sum(scores["arm"]["fallback_reasons"].values()) == pytest.approx(scores["pairs"])
    assert f"model:{Snippetizer().model_id}" in scores["arm"]["signature"]


def test_the_table_names_its_figures(command, rows):
    printed = command("eval", "--pairs", rows("pairs.jsonl", PAIRS)).stdout
    for part in ("ROUGE-SU4", "Offset queries", "Fallbacks: fits 2", "too few documents"):
        assert part in printed


def test_a_headline_model_is_scored_beside_the_leads_first_ten_words(figures, command, rows):
    lead = "Harbour Bank raised its main interest rate on Thursday to curb inflation, and warned of more rises."
    (written,) = Headliner().headlines([lead])
    file = rows("headlines.jsonl", [{"lead": lead, "headline": written}])
    assert figures("eval", "--headlines", file)["metrics"]["rouge1"]["b"] == 100
    file = rows("headlines.jsonl", [{"lead": lead, "headline": "Harbour Bank raised its main"}])
    scores = figures("eval", "--headlines", file)
    assert (scores["precision"]["rouge1"]["a"], scores["recall"]["rouge1"]["a"]) == (50, 100)
    assert "ROUGE-L recall" in command("eval", "--headlines", file).stdout


def test_a_bad_row_is_named(command, rows):
    assert "line 2" in command("eval", "--pairs", rows("pairs.jsonl", [PAIRS[0], {"text": TEXT}]), code=1).stderr
    assert "line 1: no headline" in command("eval", "--headlines", rows("h.jsonl", [{"lead": TEXT}]), code=1).stderr
