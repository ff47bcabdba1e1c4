import codecs

import pytest

import symcal


def test_the_report_says_how_the_loss_was_read_and_fits_a_screen(cli):
    found = cli("check", "(1 - z)_+")
    assert (found.status, found.err) == (0, "")
    for line in (
        "for a positive label max(0, 1 - t) for a negative label max(0, 1 + t)",
        "classification-calibrated yes",
        "one-versus-rest consistent no With 3 classes",
        "Bayes risk H(eta) 2*min(eta, 1 - eta)",
        "What the outputs mean probabilities No.",
    ):
        assert line in found.words
    lines = found.out.splitlines()
    assert len(lines) <= 30 and max(map(len, lines)) < 100 and found.out.isascii()


@pytest.mark.parametrize(
    ("arguments", "expected"),
    [
        (["-log(q)"], "strictly proper yes"),
        (["1 - t"], "Bayes risk H(eta) 1 if eta == 1/2 else -oo"),
        (["hinge"], ", where it is one point"),
        (["max(0, 1 - t) + c*t^2", "--param", "c>=0"], "for c >= 1/2: theta^2/(4*c)"),
        (["-log(p[y])", "--classes", "K"], "sum(-eta[k]*log(eta[k]) for k in classes)"),
        (["hinge", "--timeout", "1e-9"], "s ran out. one-versus-rest consistent undecided (as above)"),
        (["focal"], "A true 90% is reported as 69%"),
        (["-(1-q)^gamma*log(q)", "--param", "gamma>=0"], "calibrated for all gamma >= 0 proper only for gamma = 0"),
        (["exp(-a*t)", "--param", "a>=0", "--param", "a<1"], "classification-calibrated only for 0 < a < 1"),
        (["-w*log(q)", "--neg", "-v*log(1-q)", "--param", "w>0", "--param", "v>0"], "convex for all v > 0 and w > 0"),
        (["hinge", "--classes", "K"], "one-versus-rest consistent only for K = 2"),
        (["logistic", "--scores", "-2", "2", "--classes=K"], "one-versus-rest consistent only for K <= 8"),
        (["exp(-t)", "--scores", "-inf", "1"], "takes a score t with t <= 1"),
        (["--neg", "-t", "-t"], "positive label -t for a negative label -t"),
        (["-log(p[y])", "--classes", "4"], "takes probabilities p, for 4 classes"),
        (["crammer-singer", "--classes", "K"], "classification-calibrated only for K = 2"),
        (["log(q)"], "add --reward"),
        (["log(q)", "--reward"], "strictly proper yes"),
        (["-exp(t)/(1 + exp(t))^2", "--gradient"], "The second derivative is negative"),
        (["1 - t if t < 0 else exp(-t)/2"], "jumps from 1 to 1/2"),
        (["(z - y)^2", "--labels", "-1", "1"], "minimizer g(eta) 2*eta - 1"),
        (["logistic", "-v"], "excess error <= sqrt(2*regret)"),
        (["squared", "--probabilities", "0.1", "0.9"], "its theorem applies yes"),
        (["squared", "--eta", "0.6,0.3,0.1"], "optimal prediction (1/5, -2/5, -4/5)"),
        (["logistic", "--eta", "0.5,0.3,0.2"], "optimal prediction (0, -0.8473, -1.386)"),
        (["hinge", "--eta", "0.25,0.4,0.35"], "decoded class 1, which is not a likeliest one excess error 3/20"),
        (["hinge", "--eta", "0.25,0.4,0.35", "--ties", "2,1,3"], "decoded class 2, which is a likeliest one"),
        (["hinge", "--ties", "last"], "decoded class 3, which is not a likeliest one"),
        (["logistic", "--ties", "last"], "counterexample none"),
    ],
)
def test_options(cli, arguments, expected):
    found = cli("check", *arguments)
    assert found.status == 0, found.err
    assert expected in found.words and "internal error" not in found.words


@pytest.mark.parametrize("loss", ["hinge", "-log(q)", "-log(p[y])"])
def test_json_is_that_of_the_report(cli, loss):
    assert cli("check", loss, "--json").json == symcal.analyze(loss).to_dict()


def test_json_has_the_claims_and_the_example(cli):
    found = cli("check", "hinge", "--json", "--eta", "1/4,2/5,7/20", "--claim", "psi = theta").json
    assert found["claims"]["psi = theta"]["holds"] is True
    assert (found["example"]["decoded"], found["example"]["excess"]) == (1, "3/20")


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        (["max(0, -t)"], 0),
        (["hinge", "--require", "calibrated,convex"], 0),
        (["hinge", "--require", "classification-calibrated", "--require", "ovr-consistent"], 1),
        (["hinge", "--require", "ovr_consistent", "--classes", "2"], 0),
        (["hinge", "--require", "calibrated", "--timeout", "1e-9"], 3),
        (["hinge", "--timeout", "1e-9"], 0),
        (["squared", "--claim", "minimizer = 2*eta - 1"], 0),
        (["squared", "--claim", "minimizer = eta"], 1),
    ],
)
def test_exit_status(cli, arguments, status):
    found = cli("check", *arguments, "--json")
    assert found.status == status and found.json["schema"] == 1
    assert bool(found.err) == bool(status)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["check", "log(t)"], "not real for t <= 0"),
        (["check", "hnge"], "did you mean hinge"),
        (["check", "exp(-a*t)"], "--param a=2"),
        (["check", "exp(-a*t)", "--param", "a=1", "--param", "a=2"], "given twice"),
        (["check", "9^9^9^9"], "large"),
        (["check", "max(0,", "1-t)"], "in quotes"),
        (["check"], "Missing argument"),
        (["check", "hinge", "--jsno"], "--json"),
        (["check", "hinge", "--scores", "1", "--json"], "--scores needs 2 values"),
        (["check", "hinge", "--scores", "2", "1"], "from low to high"),
        (["check", "hinge", "--classes", "1"], "from 2 up"),
        (["check", "hinge", "--timeout", "nan"], "positive number"),
        (["check", "hinge", "--require", "calibratd"], "did you mean calibrated"),
        (["check", "hinge", "--require", ""], "needs the name of a claim"),
        (["check", "hinge", "--require", "proper"], "takes a score"),
        (["check", "hinge", "--eta", "0.5,0.4"], "add up to 1"),
        (["check", "hinge", "--ties", "1,1,2"], "ties must be"),
        (["check", "hinge", "--claim", "2*eta"], "minimizer = 2*eta - 1"),
        (["check", "hinge", "--emit", "numpy"], "cannot be mapped back"),
        (["check", "absent.tex"], "no file absent.tex"),
        (["check", "absent.py:loss"], "no file absent.py"),
        (["check", "-", "--neg", "-"], "only one input"),
        (["derive", "hinge", "-o", "hinge.docx"], ".pdf"),
        (["derive", "hinge", "-o", "absent/hinge.tex"], "no folder"),
        (["table", "hinge", "--columns", "psy"], "psi"),
        (["table", "hinge", "--title", "Losses"], "add -o"),
        (["handout", "one-versus-rest"], "-o DIR"),
        (["compare", "hinge", "log(t)"], "in the second loss"),
        (["batch", "absent.txt"], "no file absent.txt"),
        (["list", "hnige"], "did you mean hinge"),
        (["chek", "hinge"], "Did you mean check"),
        ([], "Usage"),
    ],
)
def test_bad_input_gets_a_message_and_no_output(cli, arguments, cause):
    found = cli(*arguments)
    assert (found.status, found.out) == (2, "")
    assert cause in found.err and "Traceback" not in found.err


def test_a_loss_and_its_macros_come_from_files(cli, tmp_path):
    (tmp_path / "loss.tex").write_bytes(codecs.BOM_UTF16_LE + "\\ell(y, f) =\r\n \\pp{1 - y f}\r\n".encode("utf-16-le"))
    (tmp_path / "macros.sty").write_text("\\newcommand{\\pp}[1]{\\left[#1\\right]_+}")
    assert cli("check", "loss.tex", "--macros", "macros.sty", "--json").json["loss"]["pos"] == "Max(0, 1 - t)"


def test_a_file_does_not_shadow_a_name_or_a_variable(cli, tmp_path):
    for name in ("hinge", "t", "mine"):
        (tmp_path / name).write_text("exp(-t)")
    read = [cli("check", name, "--json").json["loss"]["pos"] for name in ("hinge", "t", "mine")]
    assert read == ["Max(0, 1 - t)", "t", "exp(-t)"]


def test_what_code_prints_stays_out_of_the_results(cli, tmp_path):
    (tmp_path / "losses.py").write_text("import os\nos.write(1, b'hi')\ndef cost(a, b):\n    return (1 - a * b) ** 2\n")
    found = cli("check", "losses.py:cost", "--label", "b", "--json")
    assert found.json["formulas"]["minimizer"] == "2*eta - 1"


def test_emitted_code_runs(cli):
    exec(cli("check", "exponential", "--emit", "numpy").out, names := {})
    assert names["to_probability"]([0.0, 1.0]) == pytest.approx([0.5, 0.880797078])


def test_control_characters_do_not_reach_the_terminal(cli):
    assert "\x1b" not in cli("check", "\x1b[2Jloss.tex").err
