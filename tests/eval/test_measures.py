import math

import pytest

from snippetizer import Document, Span
from snippetizer.eval.arms import Run
from snippetizer.eval.cases import Case, Output
from snippetizer.eval.entailment import Judge
from snippetizer.eval.measures import Measurer
from snippetizer.eval.sources import source

LONG = "The night ferry, which had waited for the tide since noon, did not sail from Skerry Point on Friday."
TEXT = f"Storms closed the harbour. Nobody was hurt. {LONG} Tickets cost £40. Refunds take a week."


def measure(output, query="night ferry", judge=None, **known):
    case = Case("1", "doc", query, Document(TEXT), **known)
    values = Measurer([case], 60, judge).measure(Run("arm", "", [output])).values
    return {name: value for name, (value,) in values.items() if not math.isnan(value)}


@pytest.mark.parametrize(
    ("text", "not_verbatim"),
    [
        ("The night ferry did not sail.", 100),
        ("Did not sail from Skerry Point, on Friday…", 0),
        ("Ferry, which ha", 100),
    ],
)
def test_a_rewrite_is_verbatim_when_its_words_are_one_stretch_of_the_source(text, not_verbatim):
    values = measure(Output(text, "abstractive"))
    assert (values["from_model"], values["from_model_when_long"], values["not_verbatim"]) == (100, 100, not_verbatim)


def test_a_sentence_that_fits_is_not_held_against_the_model():
    values = measure(Output("Tickets cost £40.", "extractive", fallback_reason="fits"), query="tickets")
    assert values["from_model"] == 0
    assert not {"from_model_when_long", "from_model_unless_fits", "not_verbatim"} & set(values)


def test_a_refused_draft_is_held_against_it():
    values = measure(Output("The night ferry…", "extractive", fallback_reason="check"))
    assert (values["from_model_when_long"], values["from_model_unless_fits"]) == (0, 0)


def test_an_output_of_unknown_origin_has_no_share_and_no_latency():
    assert not {"from_model", "latency_ms"} & set(measure(Output("The night ferry…", None)))


def test_coverage_counts_only_the_query_words_that_the_document_has():
    values = measure(Output("Ferries did not sail.", None), query="Did the ferry or the zeppelin sail on Friday?")
    assert values["query_coverage"] == pytest.approx(100 * 2 / 3)
    assert "contains_query" not in values


@pytest.mark.parametrize(("text", "found"), [("It left SKERRY\n Point.", 100), ("It left Skerry.", 0), ("", 0)])
def test_an_answer_is_found_whatever_its_case_and_spacing(text, found):
    assert measure(Output(text, None), answers=["", "the moon", "Skerry Point"])["answer_rate"] == found


def test_the_judge_tells_a_true_rewrite_from_one_that_lost_its_not():
    judge = Judge()
    true, false = (f"The night ferry {verb} from Skerry Point on Friday." for verb in ("did not sail", "sailed"))
    assert measure(Output(true, "abstractive"), judge=judge)["entailed"] == 100
    assert measure(Output(false, "abstractive"), judge=judge)["entailed"] == 0
    assert "entailed" not in measure(Output(true, "extractive"), judge=judge)


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("…on Friday. Tickets cost", f"{LONG} Tickets cost £40."),
        ("On Friday no ferry could sail", LONG),
        ("", ""),
    ],
)
def test_the_source_of_another_systems_snippet_is_found_by_its_words(text, expected):
    assert source(Case("1", "doc", "ferry", Document(TEXT)), [Output(text, None)]) == expected


def test_a_readers_source_has_the_sentence_before_each_and_shows_its_gaps():
    case = Case("1", "doc", "ferry", Document(["Storms came.", "One fell. Two fell. Three fell."]))
    outputs = [Output("Last", None, evidence=case.ranges([Span(1, 20, 25)])), Output("Storms came.", None)]
    assert source(case, outputs, context=True) == "Storms came.\n[…]\nTwo fell. Three fell."
