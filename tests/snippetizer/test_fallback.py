import pytest

from snippetizer import Snippetizer


@pytest.mark.parametrize(
    ("query", "text", "expected"),
    [
        (
            "port",
            "The port opened on Monday morning, bringing four hundred jobs to the town and its villages.",
            "The port opened on Monday morning…",
        ),
        (
            "cranes",
            "The port opened on Monday after years of delay and dispute, but its cranes are still at sea.",
            "…but its cranes are still at sea.",
        ),
        (
            "Lee",
            "Ann Lee, who has run the port since the great storm of 1990, has resigned from the board.",
            "Ann Lee… has resigned from the board.",
        ),
        (
            "port",
            "The port is losing money on every ship that it unloads in the winter months, critics say.",
            "The port is losing money on every ship… critics say.",
        ),
        (
            "ferry",
            "The ferry sails at nine from the pier beside the old fish market if the wind drops.",
            "The ferry sails at nine from the pier… if the wind drops.",
        ),
        (
            "crew",
            "Fortunately, the strike by the crew, led by the cook, ended before the first holiday ferry was due.",
            "Fortunately, the strike by the crew, led by the cook…",
        ),
        (
            "pier",
            "Nearly 100 were hurt on the day, and the town has since built a new pier of stone.",
            "…and the town has since built a new pier of stone.",
        ),
        (
            "pier",
            'The old pier and the sheds behind it will be pulled down "as soon as we can," Ann Lee said.',
            "The old pier and the sheds behind… Ann Lee said.",
        ),
        (
            "Lee",
            "Ann Lee, 22, was held at the pier on Monday night, according to the harbour police.",
            "Ann Lee, 22, was held… according to the harbour police.",
        ),
    ],
)
def test_a_cut_leaves_a_readable_true_stretch(query, text, expected):
    [snippet] = Snippetizer(method="extractive", max_chars=60).snippets(query, [text])
    assert (snippet.text, snippet.truncated) == (expected, True)
    pieces = [piece.strip() for piece in expected.split("…") if piece]
    assert [text[span.start : span.end] for span in snippet.evidence] == pieces


@pytest.mark.parametrize(
    ("query", "text", "negation"),
    [
        ("フェリー", "夜のフェリーは" + "風の強い日や波の高い日や" * 6 + "には出ません。", "出ません"),
        ("渡轮", "乘客不得" + "在风大浪高的夜里" * 8 + "乘坐渡轮。", "不"),
        ("Fähre", "Es stimmt nicht, dass " + "im Winter und im Herbst " * 3 + "die Fähre fährt.", "nicht"),
    ],
)
def test_a_cut_keeps_the_negation_of_another_language(query, text, negation):
    [snippet] = Snippetizer(method="extractive", max_chars=60).snippets(query, [text])
    assert query in snippet.text
    assert negation in snippet.text


def test_a_cut_does_not_give_one_statement_the_condition_of_another():
    def cut(text):
        return Snippetizer(method="extractive", max_chars=80).snippets("crew", [text])[0].text

    assert cut("The crew get free meals on board, while the office staff get theirs only if they work late.") == (
        "The crew get free meals on board…"
    )
    assert "not sign" in cut(
        "After the crew asked for a vote, the owner of the line would not sign the new contract unless it was changed."
    )
