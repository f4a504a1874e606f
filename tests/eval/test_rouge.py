import random
import re
import shutil
import subprocess

import pytest
from rouge_metric import perl_cmd

from snippetizer.eval.rouge import NAMES, Score, rouge

WORDS = """the a ferry ferries was delayed delaying delays by storms storm Harbour harbours' pilot's pilots said on 3.5%
    2,400 well-known running runs ran, (closed) closing. U.S. café passengers “quoted” has is"""


def perl_scores(cases, folder):
    """Each case's scores from ROUGE-1.5.5, with the paper's options."""
    lines = []
    for number, (output, references) in enumerate(cases):
        files = [folder / f"{number}.{place}" for place in range(len(references) + 1)]
        for file, text in zip(files, [output, *references], strict=True):
            file.write_text(text, encoding="utf-8")
        lines.append(" ".join(file.name for file in files))
    (folder / "cases").write_text("\n".join(lines))
    shutil.copy(perl_cmd.ROUGE_SMART_COMMON_WORDS, folder)
    no_exceptions = 'tie %words, "DB_File", "WordNet-2.0.exc.db"'
    subprocess.run(["perl", "-MDB_File", "-e", no_exceptions], cwd=folder, check=True)
    options = ["-e", ".", "-c", "95", "-2", "4", "-U", "-n", "2", "-m", "-d", "-r", "10", "-z", "SPL", "cases"]
    printed = subprocess.run(["perl", perl_cmd.ROUGE_EXEC, *options], cwd=folder, check=True, capture_output=True)
    rows = re.findall(r"ROUGE-(\S+) Eval (\d+)\S* R:(\S+) P:(\S+) F:(\S+)", printed.stdout.decode())
    return {(int(case) - 1, f"rouge{name}"): [100 * float(x) for x in (p, r, f)] for name, case, r, p, f in rows}


def test_every_score_equals_the_perl_scripts(tmp_path):
    chance = random.Random(0)

    def sentence():
        return " ".join(chance.choices(WORDS.split(), k=chance.randint(1, 25)))

    cases = [(sentence(), [sentence() for _ in range(chance.randint(1, 3))]) for _ in range(150)]
    expected = perl_scores(cases, tmp_path)
    for number, (output, references) in enumerate(cases):
        for name, score in rouge(output, references).items():
            assert [score.precision, score.recall, score.f1] == pytest.approx(expected[number, name], abs=0.002)


def test_counts_are_pooled_over_references_and_not_taken_from_the_best():
    assert rouge("ferry delayed", ["ferries delayed", "storm closes the harbour"])["rouge1"] == pytest.approx(
        Score(precision=50, recall=100 * 2 / 6, f1=40)
    )


@pytest.mark.parametrize(("output", "references"), [("", ["ferry"]), ("ferry", [""]), ("ferry", []), ("…", ["…"])])
def test_no_words_score_zero(output, references):
    assert rouge(output, references) == dict.fromkeys(NAMES, Score(0, 0, 0))
