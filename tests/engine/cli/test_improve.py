import pytest

from gui.launch import launch


def test_every_result_and_export_is_of_the_improved_study(run, cubic, capsys):
    result = run(cubic, "--degree 1 --improve --out better.fitlens")
    diagnosis, printed = result["diagnosis"], capsys.readouterr().out
    improvement = diagnosis["improvement"]
    assert (improvement["verdict_before"], diagnosis["verdict"]) == ("high_bias", "good_fit")
    assert result["model"]["settings"]["degree"] == 3
    assert diagnosis["errors"]["val"] == improvement["steps"][-1]["error"]
    assert improvement["steps"][0]["text"] in printed
    budget = [each for each in diagnosis["budget"].values() if each is not None]
    assert sum(budget) == pytest.approx(diagnosis["errors"]["val"])
    reopened = run("better.fitlens", "--only diagnosis")["diagnosis"]
    assert (reopened["errors"], reopened["improvement"]) == (diagnosis["errors"], None)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ("--errors train=0.1 val=0.2 --improve", "needs a model that Fitlens trains"),
        ("--model blend --degree 2", "no setting “degree”. It has none"),
    ],
)
def test_what_cannot_be_improved_or_set_is_refused(run, cubic, capsys, options, message):
    assert launch(["run", str(cubic), *options.split()]) == 2
    assert message in capsys.readouterr().err
