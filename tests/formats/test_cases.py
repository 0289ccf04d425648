"""Cases as people and spreadsheets save them."""

import csv
import gzip
import io

import numpy as np
import pandas as pd
import pytest
from openpyxl import Workbook

from bnparam_cli.formats.cases import read_cases
from bnparam_cli.formats.sheets import delimited, dialects, read_sheet
from bnparam_cli.formats.sheets.plain import split_plain
from bnparam_cli.model.cases import count
from bnparam_cli.model.errors import InputError
from bnparam_cli.model.network import Node, Structure

STRUCTURE = Structure(
    [
        Node("Part", ("#1", "très usé", "never seen")),
        Node("Load", ("1", "2", "2.5"), ("Part",)),
        Node("Fail", ("True", "False"), ("Load",)),
    ]
)
CLEAN = "Part,Load,Fail\n#1,1,False\ntrès usé,,True\n#1,2.5,True\n"
STATES = [[0, 1, 0], [0, -1, 2], [1, 0, 0]]


@pytest.fixture
def save(tmp_path):
    def save(text, name="cases.csv", encoding="utf-8"):
        (tmp_path / name).write_bytes(text.encode(encoding))
        return tmp_path / name

    return save


@pytest.fixture
def workbook(tmp_path):
    def workbook(*sheets, merged=None):
        book = Workbook()
        for rows in sheets:
            page = book.create_sheet()
            for row in rows:
                page.append(row)
        if merged:
            page.merge_cells(merged)
        book.save(tmp_path / "cases.xlsx")
        return tmp_path / "cases.xlsx"

    return workbook


def states(source, structure=STRUCTURE, **options):
    return read_cases([source], structure, **options).cases.states.tolist()


def one_node(*names):
    return Structure([Node("A", names)])


@pytest.mark.parametrize(
    "text",
    [
        CLEAN,
        CLEAN.rstrip(),
        CLEAN.replace(",", ";").replace("2.5", "2,5"),
        CLEAN.replace(",", "\t"),
        CLEAN.replace(",", " | "),
        CLEAN.replace(",", " , "),
        CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\n", "\r"),
        CLEAN.replace("\n", ",,\n"),
        CLEAN.replace("Fail", "Fail,,"),
        CLEAN.replace("\n", "\n\n,,\n"),
        CLEAN.upper(),
        CLEAN.replace("très usé", '"Très_usé"'),
        CLEAN.replace("très usé", "tre\u0300s\xa0use\u0301"),
        CLEAN.replace(",1,", ",1.0,"),
        *(CLEAN.replace(",,", f",{blank},") for blank in ["NA", "na", "?", "*", " "]),
        "sep=;\n" + CLEAN.replace(",", ";"),
        "Pump trials; March, 2026\nPart\n\n" + CLEAN,
        'Fail,"long\nnote",Load,Part\nFalse,"a,\nb",1,#1\nTrue,5" pipe,,très usé\nTrue,,2.5,#1\n',
    ],
)
def test_every_form_gives_the_clean_files_cases(save, text):
    assert states(save(text)) == STATES


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16", "cp1252"])
def test_encodings(save, encoding):
    assert states(save(CLEAN, "CASES.CSV", encoding)) == STATES


def test_utf8_is_never_taken_for_a_code_page(save):
    assert states(save("A\n" + "µ≥3\n" * 50), one_node("x", "µ≥3")) == [[1] * 50]


def test_gzip(tmp_path):
    (tmp_path / "cases.csv.gz").write_bytes(gzip.compress(CLEAN.encode()))
    assert states(tmp_path / "cases.csv.gz") == STATES


def test_a_state_that_never_occurs_keeps_its_place(save):
    assert count(STRUCTURE, read_cases([save(CLEAN)], STRUCTURE).cases)[:3].tolist() == [2, 1, 0]


def test_states_that_pandas_would_lose_are_matched_as_text(save):
    structure = one_node("None", "NA", "TRUE", "1", "?", "true", "1.0")
    text = "id,A\na,None\nb,NA\nc,TRUE\nd,1\ne,\nf,?\ng,*\nh,true\ni,1.0\n"
    assert states(save(text), structure) == [[0, 1, 2, 3, -1, 4, -1, 5, 6]]


@pytest.mark.parametrize(
    ("names", "cell"), [(("low", "LOW"), "Low"), (("Na", "K"), "NA"), (("1", "1000"), "1.000")]
)
def test_an_ambiguous_cell_is_refused(save, names, cell):
    with pytest.raises(InputError, match="ambiguous"):
        states(save(f"A\n{cell}\n"), one_node(*names))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        (
            CLEAN + "\n#1,1,Ture\n",
            "cases.csv, line 6, column Fail: unknown state 'Ture'. Did you mean 'True'",
        ),
        (CLEAN + "#1,True\n", "line 5: the header has 3 cells, and this row has 2"),
        (CLEAN + "#1,2,5,True\n", "line 5: the header has 3 cells, and this row has 4"),
        (CLEAN + '#1,1,"True\n#1,1,True\n', "line 5.*quotation marks"),
        (CLEAN.replace("Fail", "Failed"), "no column for 'Fail'. If 'Failed' is that column.*hidden"),
        (CLEAN.replace("Fail", "load"), "columns 2 and 3 are both named 'Load'"),
        (CLEAN.partition("\n")[2], "no row names the columns Part, Load, Fail"),
        ("#1,2,True\n" + CLEAN, "line 1: this case stands above the header"),
        ("\n", "empty"),
        ("PK\3\4\0\0", "not text"),
    ],
)
def test_faults_are_named(save, text, cause):
    with pytest.raises(InputError, match=cause):
        states(save(text))


def test_files_that_cannot_be_read(save, tmp_path):
    for source, cause in [
        (tmp_path / "absent.csv", "absent.csv: cannot be read"),
        (save(CLEAN, "cases.xls"), "xls files are not supported"),
        (save(CLEAN, "cases.xlsx"), "not a readable workbook"),
        (np.zeros((2, 2)), "not a ndarray"),
    ]:
        with pytest.raises(InputError, match=cause):
            states(source)


def test_several_files_count_as_one(save):
    first, second = save(CLEAN), save("note;Fail;Load;Part\n\nx;True;2;#1\n", "more.csv")
    both = read_cases([first, save("Part,Load,Fail", "none.csv"), second], STRUCTURE)
    assert both.cases.states.tolist() == states(save(CLEAN + "#1,2,True\n", "all.csv"))
    assert both.ignored_columns == ("note",)
    assert [both.place(case) for case in (0, 2, 3)] == [(first, 2), (first, 4), (second, 3)]


def test_hidden_and_optional_nodes(save):
    without = save("Part,Fail\n#1,False\n", "without.csv")
    assert states(without, hidden=["Load"]) == states(without, optional=["Load"]) == [[0], [-1], [1]]
    assert states(save(CLEAN), optional=["Load"]) == STATES
    assert read_cases([save(CLEAN)], STRUCTURE, hidden=["Load"]).ignored_columns == ("Load",)
    with pytest.raises(InputError, match="Did you mean 'Load'"):
        states(without, hidden=["Lod"])


@pytest.mark.parametrize(
    ("separator", "cells", "expected"),
    [
        (",", ["1.125", "2", "0"], [1.125, 2, 0]),
        (";", ["0,5", "1,125", "1e2"], [0.5, 1.125, 100]),
        (";", ["0.5", "1.125"], [0.5, 1.125]),
        (";", ["1.200", "3"], "ambiguous"),
        ("\t", ["1,200", "0.5"], "ambiguous"),
        (",", ["1", ""], "line 3, column Weight: the cell is empty"),
        (",", ["-1"], "not between 0"),
        (",", ["nan"], "not a number"),
    ],
)
def test_weights(save, separator, cells, expected):
    path = save(f"A{separator}Weight\n" + "".join(f"a{separator}{cell}\n" for cell in cells))
    if isinstance(expected, str):
        with pytest.raises(InputError, match=expected):
            read_cases([path], one_node("a"), "weight")
    else:
        assert read_cases([path], one_node("a"), "weight").cases.weights.tolist() == expected


ROWS = [["Part", "Load", "Fail"], ["#1", 1, False], [], ["très usé", None, True], ["#1", 2.5, "TRUE"]]


def test_a_workbook_with_notes_a_title_and_typed_cells(workbook):
    path = workbook([["Notes"], ["Part", "what wore out"]], [["Trials"], *ROWS], merged="A1:C1")
    read = read_cases([path], STRUCTURE)
    assert read.cases.states.tolist() == STATES
    assert read.place(1) == (path, 5)


def test_what_a_workbook_would_hide_is_refused(workbook):
    with pytest.raises(InputError, match="Sheet1, Sheet2 all hold"):
        states(workbook(ROWS, ROWS))
    with pytest.raises(InputError, match="A4:A5 are merged"):
        states(workbook(ROWS, merged="A4:A5"))
    with pytest.raises(InputError, match="line 6, column Load: unknown state '=B2'"):
        states(workbook([*ROWS, ["#1", "=B2", True]]))


@pytest.mark.parametrize("kind", [None, "category", object])
def test_dataframes(kind):
    frame = pd.read_csv(io.StringIO(CLEAN)).assign(id=[[], [], []], w=[1.125, 2, 3]).set_axis([7, 7, 3])
    frame = frame.astype(dict.fromkeys(STRUCTURE.names, kind)) if kind else frame
    read = read_cases([frame], STRUCTURE, "w")
    assert read.cases.states.tolist() == STATES
    assert read.cases.weights.tolist() == [1.125, 2, 3]
    assert read.ignored_columns == ("id",)


def test_a_dataframe_that_lost_a_state_is_refused():
    text, structure = "A\nNone\nMild\n", one_node("None", "Mild")
    with pytest.raises(InputError, match="keep_default_na=False"):
        states(pd.read_csv(io.StringIO(text)), structure)
    assert states(pd.read_csv(io.StringIO(text), keep_default_na=False), structure) == [[0, 1]]


def test_a_sheet_gives_rows_with_their_lines(save):
    sheet = read_sheet(save("Title\nRMS;label;x\n\n0,5; ball ;1\n"), ["rms", "label"])
    assert list(sheet.rows()) == [(4, {"rms": "0,5", "label": "ball"})]
    assert sheet.other_columns == ["x"]


def test_the_fast_path_reads_what_the_csv_module_does_or_declines():
    rng, cells = (
        np.random.default_rng(1),
        ["a", "ab", "", " a ", "é", '"a"', ' "a"', 'a"b', '""', '"a,b"', '"', "\n"],
    )
    accepted = 0
    for _ in range(2000):
        block = "".join(",".join(rng.choice(cells, rng.choice([2, 2, 2, 1, 3]))) + "\n" for _ in range(2))
        if (chunk := split_plain(block, ",", 2, 1)) is not None:
            accepted += 1
            rows = [[chunk.texts[code] for code in row] for row in chunk.codes.T]
            assert rows == list(csv.reader(io.StringIO(block), skipinitialspace=True, strict=True))
    assert accepted > 100
    numbers = split_plain("01,1.0\n1,1e0\n", ",", 2, 1)
    assert [numbers.texts[code] for code in numbers.codes.T.ravel()] == ["01", "1.0", "1", "1e0"]


def test_the_fast_path_tells_apart_long_cells_that_share_a_key():
    signs = [bin(place).count("1") % 2 for place in range(1024)]  # Thue-Morse, which defeats any such key
    cells = ["".join(pair[sign] for sign in signs) for pair in ("ab", "ba", "ab")]
    chunk = split_plain("\n".join(cells), ",", 1, 1)
    assert [chunk.texts[code] for code in chunk.codes[0]] == cells


def messy_file(rng):
    def pick(usual, *others, chance=0.1):
        return others[rng.integers(len(others))] if rng.random() < chance else usual

    separator, end = pick(",", ";", "\t", "|", ", ", chance=0.3), pick("\n", "\r\n", "\r")
    header = pick(["Part", "Load", "Fail"], ["Fail", "Part", "Load"], ["Part"], chance=0.3)
    header = header + pick([], ["note"], [""], ["NumCases"], chance=0.3)
    odd = (
        "",
        " ",
        "NA",
        "TRUE",
        " 1",
        "2.50",
        '"1"',
        ' "True"',
        '""',
        '"a,b"',
        '"',
        "'2'",
        "Total",
        "# c",
        "\0",
    )
    usual = {node.name: node.states for node in STRUCTURE.nodes}
    rows = [[pick(name, name.upper(), f'"{name}"', f" {name}", chance=0.05) for name in header]]
    for _ in range(rng.integers(6)):
        row = [pick(rng.choice(usual.get(name, ["1", "3"])), *odd, chance=0.06) for name in header]
        rows.append(pick(row, [], [""] * len(row), row[1:], [*row, ""], ["7", *row], header, ["// a note"]))
    lines = pick([], ["A title"], [""], ["# Part,Load,Fail"]) + [separator.join(row) for row in rows]
    return pick("", "\ufeff") + end.join(lines) + pick(end, "")


def test_shortcuts_change_neither_cases_nor_errors(save, monkeypatch):
    def outcome(path, structure, blank_rows):
        try:
            read = read_cases([path], structure, optional=["Load", "Fail"], blank_rows=blank_rows)
        except InputError as error:
            return str(error)
        numbers = read.cases.states, read.cases.weights, read.lines
        return read.structure.nodes, read.ignored_columns, [each.tolist() for each in numbers]

    rng, errors = np.random.default_rng(1), 0
    structures = (
        STRUCTURE,
        Structure(Node.open(name) for name in STRUCTURE.names),
        Structure(STRUCTURE.nodes[:1]),
    )
    for turn in range(1500):
        job = save(messy_file(rng)), structures[turn % 3], turn % 2 == 0
        monkeypatch.setattr(delimited.plain, "SHORTEST", 0)
        quick = outcome(*job)
        with monkeypatch.context() as patch:
            patch.setattr(delimited.plain, "is_worthwhile", lambda _: False)
            patch.setattr(dialects, "_tidy_header", lambda *_: None)
            assert outcome(*job) == quick, job[0].read_bytes()
        errors += isinstance(quick, str)
    assert 300 < errors < 1000


@pytest.mark.parametrize("block", [16, 50, 333])
def test_blocks_change_neither_cases_nor_lines(save, monkeypatch, block):
    rows = (
        ["#1,1,False,"] * 40 + ["", '#1,2,True,"a\nb\nc"', ",,,", "très usé,2,,x"] * 9 + ["#1,1,True,"] * 40
    )
    path = save("Part,Load,Fail,note\r\n" + "\r\n".join(rows), encoding="cp1252")
    whole = read_cases([path], STRUCTURE)
    monkeypatch.setattr(delimited, "BLOCK", block)
    monkeypatch.setattr(delimited.plain, "SHORTEST", 0)
    parts = read_cases([path], STRUCTURE)
    assert len(parts.cases) == 98
    assert parts.cases.states.tolist() == whole.cases.states.tolist()
    assert parts.lines.tolist() == whole.lines.tolist()


def test_a_closing_row_of_totals_is_no_case(save, workbook):
    age = Node("Age", ("low", "high"), from_cases="cuts")
    rows = [["Kind", "Age"], ["a", 30], ["b", 50], ["Total", 80]]
    text = "\n".join(f"{kind},{years}" for kind, years in rows)
    for path in save(text + "\n,\n"), workbook(rows):
        for nodes in [age], [age, Node("Kind", ("?",), from_cases="states")]:
            with pytest.raises(InputError, match=r"line 4.*'Total', seems to sum up"):
                read_cases([path], Structure(nodes))
    assert len(read_cases([save(text)], Structure([age, Node("Kind", ("a", "b", "total"))])).cases) == 3
    assert len(read_cases([save(text.replace("b,", "Total,"))], Structure([age])).cases) == 3
